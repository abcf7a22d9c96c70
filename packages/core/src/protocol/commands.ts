import * as z from 'zod';
import { Image } from './content.ts';
import type { Event, Result } from './events.ts';
import type { Mode, Profile } from './names.ts';
import { AgentOptions } from './options.ts';

const message = {
  text: z.string().regex(/\S/, 'the message is empty'),
  images: z.array(Image).optional(),
};

export const Command = z.discriminatedUnion('type', [
  z.object({ type: z.literal('open'), options: AgentOptions }),
  z.object({ type: z.literal('prompt'), ...message }),
  z.object({ type: z.literal('steer'), ...message }),
  z.object({ type: z.literal('interrupt') }),
  z.object({ type: z.literal('approve'), callId: z.string(), allow: z.boolean(), reason: z.string().optional() }),
  z.object({ type: z.literal('close') }),
]);
export type Command = z.infer<typeof Command>;
export type CommandOf<Type extends Command['type']> = Extract<Command, { type: Type }>;

export interface SessionInfo {
  sessionId: string;
  cwd: string;
  provider: string;
  model: string;
  mode: Mode;
  profile: Profile;
  /** What the user should know about the configuration or the resumed session. */
  warnings: string[];
}

/** What each command is answered with. */
export interface Answers {
  open: SessionInfo;
  prompt: Result;
  /** True once the message is part of the turn; false if the turn ended first. */
  steer: boolean;
  interrupt: undefined;
  approve: undefined;
  close: undefined;
}

export interface HostMessage {
  id: number;
  command: Command;
}

export type CoreMessage =
  { events: Event[] } | { id: number; answer: Answers[keyof Answers] } | { id: number; error: string; usage: boolean };
