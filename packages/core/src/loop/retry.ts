import { within } from '../base/within.ts';
import { type FailureKind, ProviderError } from '../providers/errors.ts';
import type { Turn } from './turn.ts';

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
const LONGEST_WAIT_MS = 10 * 60_000;

/** The kinds of failure that can heal, each with the most retries that it is worth. */
const RETRIES: Partial<Record<FailureKind, number>> = {
  transient: Number.POSITIVE_INFINITY,
  bad_call: 3,
  unfinished: 2,
  unreachable: 2,
};

/** Throws if the wait is too long to sit through. */
function delayBefore(attempt: number, error: ProviderError): number {
  if (error.kind === 'bad_call') return 0;
  const backoff = Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (attempt - 1));
  const jittered = backoff * (1 - Math.random() / 4);
  const delayMs = Math.ceil(error.facts.retryAfterMs ?? jittered);
  if (delayMs <= LONGEST_WAIT_MS) return delayMs;
  throw new Error(`${error.message}\nThe provider asks for a wait of ${Math.round(delayMs / 60_000)} minutes.`);
}

/**
 * Retries what can heal, visibly. `request` is told what went wrong the time before.
 * Undefined if the turn is interrupted between attempts.
 */
export async function withRetries<T>(
  { model, context, record, heldUntil }: Turn,
  request: (lastFailure?: ProviderError) => Promise<T>,
): Promise<T | undefined> {
  const { signal } = context;
  let lastFailure: ProviderError | undefined;
  let retriesOfThisKind = 0;
  for (let attempt = 1; !signal.aborted; attempt++) {
    while (heldUntil() > Date.now() && !signal.aborted) await within(heldUntil() - Date.now(), undefined, signal);
    try {
      return await request(lastFailure);
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      const { spent } = error.facts;
      if (spent) record({ type: 'side_call', purpose: 'discarded', model: model.model, ...spent });
      const worthwhile = RETRIES[error.kind];
      if (!worthwhile || !model.maxRetries) throw error;
      // A run of rate limits must not use up the few retries of another kind.
      if (error.kind !== lastFailure?.kind) retriesOfThisKind = 0;
      const maxRetries = Math.min(model.maxRetries, attempt - 1 - retriesOfThisKind + worthwhile);
      if (attempt > maxRetries) throw new Error(`Gave up after ${attempt} attempts. ${error.message}`);
      lastFailure = error;
      retriesOfThisKind++;

      const delayMs = delayBefore(attempt, error);
      const [reason = ''] = error.message.split('\n');
      const rateLimited = error.facts.rateLimited || undefined;
      record({ type: 'retry', attempt, maxRetries, delayMs, reason, rateLimited });
      await within(delayMs, undefined, signal);
    }
  }
  return undefined;
}
