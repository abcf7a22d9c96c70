import type { Patch } from './answers.ts';
import type { Totals } from './totals.ts';

/** One of several attempts at a task, as it stands. */
export interface Attempt extends Totals {
  number: number;
  model: string;
  state: 'waiting' | 'running' | 'verifying' | 'unfinished' | 'empty' | 'duplicate' | 'failed' | 'passed' | 'chosen';
  /** Its latest Lakeview line, or why it was dropped. */
  line: string;
  steps: number;
  sessionId?: string;
  patch?: Patch;
  answer?: string;
}
