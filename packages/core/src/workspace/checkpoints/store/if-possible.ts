/** For housekeeping, whose failure on a full disk or in a closed folder must not keep a step from being recorded. */
export function ifPossible(work: () => void): void {
  try {
    work();
  } catch {
    // It is tried again the next time.
  }
}
