import type { Patch } from './answers.ts';
import type { AttemptProgress } from './events.ts';
import type { Totals } from './totals.ts';

/** One of several attempts at a task, as it stands. */
export interface Attempt extends AttemptProgress, Totals {
  sessionId?: string;
  patch?: Patch;
  answer?: string;
}
