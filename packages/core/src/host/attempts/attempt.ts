import type { Patch } from '../../protocol/answers.ts';
import type { AttemptProgress } from '../../protocol/events.ts';
import type { Totals } from '../../protocol/totals.ts';

/** One of several attempts at a task, as it stands. */
export interface Attempt extends AttemptProgress, Totals {
  sessionId?: string;
  patch?: Patch;
  answer?: string;
}
