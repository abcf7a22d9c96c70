import * as z from 'zod';
import { Image } from './content.ts';
import type { Entry, Event, Result } from './events.ts';
import type { Fault } from './failure.ts';
import type { Mode, Profile } from './names.ts';
import { AgentOptions } from './options.ts';

const message = {
  text: z.string().regex(/\S/, 'the message is empty'),
  images: z.array(Image).optional(),
  /** Files, folders or images to send along. */
  attach: z.array(z.string()).optional(),
};

export const Command = z.discriminatedUnion('type', [
  z.object({ type: z.literal('open'), options: AgentOptions }),
  z.object({ type: z.literal('prompt'), ...message }),
  z.object({ type: z.literal('steer'), ...message }),
  z.object({ type: z.literal('interrupt') }),
  z.object({ type: z.literal('approve'), callId: z.string(), allow: z.boolean(), reason: z.string().optional() }),
  z.object({ type: z.literal('run_command'), command: z.string() }),
  z.object({ type: z.literal('set_model'), provider: z.string().optional(), model: z.string().optional() }),
  z.object({ type: z.literal('info') }),
  z.object({ type: z.literal('models') }),
  z.object({ type: z.literal('entries') }),
  z.object({ type: z.literal('context') }),
  z.object({ type: z.literal('jobs'), stop: z.int().optional() }),
  z.object({ type: z.literal('complete_path'), query: z.string().max(300) }),
  z.object({ type: z.literal('close') }),
]);
export type Command = z.infer<typeof Command>;
export type CommandOf<Type extends Command['type']> = Extract<Command, { type: Type }>;

export interface SessionInfo {
  sessionId: string;
  cwd: string;
  /** The journal's file. */
  path: string;
  branch?: string;
  provider: string;
  model: string;
  contextWindow?: number;
  mode: Mode;
  profile: Profile;
  /** What the user should know about the configuration or the resumed session. */
  warnings: string[];
}

export interface ModelChoice {
  provider: string;
  model: string;
  /** Dollars per million tokens. */
  price?: { input: number; output: number };
}

/** What each command is answered with. */
export interface Answers {
  open: SessionInfo;
  prompt: Result;
  /** True once the message is part of the turn; false if the turn ended first. */
  steer: boolean;
  interrupt: undefined;
  approve: undefined;
  run_command: undefined;
  set_model: SessionInfo;
  info: SessionInfo;
  models: ModelChoice[];
  /** What the journal holds so far. */
  entries: Entry[];
  /** The characters that each part of the next request takes. */
  context: Record<string, number>;
  jobs: { id: number; command: string; status: string; tail: string }[];
  complete_path: string[];
  close: undefined;
}

export interface HostMessage {
  id: number;
  command: Command;
}

export type CoreMessage =
  { events: Event[] } | { id: number; answer: Answers[keyof Answers] } | { id: number; error: string; fault?: Fault };
