import type { Result } from './events.ts';
import { NO_TOTALS } from './totals.ts';

/** Bad options or configuration: something for the user to put right before trying again. */
export class UsageError extends Error {
  override name = 'UsageError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The result of a run that ended outside the loop. */
export function bareResult(status: Result['status'], text: string, sessionId: string | null = null): Result {
  return { type: 'result', status, text, sessionId, steps: 0, ...NO_TOTALS, denied: [] };
}
