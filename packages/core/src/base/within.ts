/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Waits for `promise`, but no longer than `ms` and not past `signal`. True if the promise won. */
export function within(ms: number, promise: Promise<unknown> | undefined, signal?: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (won: boolean) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', lose);
      resolve(won);
    };
    const lose = () => finish(false);
    const timer = setTimeout(lose, signal?.aborted ? 0 : Math.min(ms, LONGEST_TIMER_MS));
    signal?.addEventListener('abort', lose);
    promise?.then(() => finish(true));
  });
}
