// The messages that pass between the host's thread and the core's.
import type { Answers, Command } from './commands.ts';
import type { Event } from './events.ts';
import type { Fault } from './failure.ts';

export interface HostMessage {
  id: number;
  command: Command;
}

export type CoreMessage =
  { events: Event[] } | { id: number; answer: Answers[keyof Answers] } | { id: number; error: string; fault?: Fault };
