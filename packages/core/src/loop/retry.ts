import { within } from '../base/within.ts';
import { ProviderError } from '../providers/errors.ts';
import type { Turn } from './turn.ts';

const LONGEST_BACKOFF_MS = 30_000;
const LONGEST_WAIT_MS = 10 * 60_000;
const UNREACHABLE_RETRIES = 2;

function delayBefore(attempt: number, maxRetries: number, error: ProviderError): number {
  if (attempt > maxRetries && attempt > 1) throw new Error(`Gave up after ${attempt} attempts. ${error.message}`);
  if (attempt > maxRetries) throw error;
  const backoff = Math.min(LONGEST_BACKOFF_MS, 500 * 2 ** (attempt - 1)) * (1 - Math.random() / 4);
  const delayMs = Math.ceil(error.retryAfterMs ?? backoff);
  if (delayMs <= LONGEST_WAIT_MS) return delayMs;
  throw new Error(`${error.message}\nThe provider asks for a wait of ${Math.round(delayMs / 60_000)} minutes.`);
}

/** Retries what can heal, visibly. Undefined if the turn is interrupted between attempts. */
export async function withRetries<T>(
  { model, context, record, heldUntil }: Turn,
  request: () => Promise<T>,
): Promise<T | undefined> {
  for (let attempt = 1; !context.signal.aborted; attempt++) {
    while (heldUntil() > Date.now() && !context.signal.aborted)
      await within(heldUntil() - Date.now(), undefined, context.signal);
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof ProviderError) || (error.kind !== 'transient' && error.kind !== 'unreachable'))
        throw error;
      const maxRetries = Math.min(model.maxRetries, error.kind === 'unreachable' ? UNREACHABLE_RETRIES : Infinity);
      const delayMs = delayBefore(attempt, maxRetries, error);
      record({
        type: 'retry',
        attempt,
        maxRetries,
        delayMs,
        reason: error.message.split('\n')[0] ?? '',
        rateLimited: /^HTTP 429|rate.?limit/i.test(error.message) || undefined,
      });
      await within(delayMs, undefined, context.signal);
    }
  }
  return undefined;
}
