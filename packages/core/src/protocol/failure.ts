import type { Result } from './events.ts';
import { NO_TOTALS } from './totals.ts';

/** A frontend can offer to put the particular ones right. */
export type Fault = 'usage' | 'no_key' | 'untrusted' | 'no_session' | 'locked';

/** Bad options or configuration: something for the user to put right before trying again. */
export class UsageError extends Error {
  override name = 'UsageError';
  readonly fault: Fault;

  constructor(message: string, fault: Fault = 'usage') {
    super(message);
    this.fault = fault;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The result of a run that ended outside the loop. */
export function bareResult(status: Result['status'], text: string, sessionId: string | null = null): Result {
  return { type: 'result', status, text, sessionId, steps: 0, ...NO_TOTALS, denied: [] };
}
