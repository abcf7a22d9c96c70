import type { Board } from './board.ts';
import type { Candidate } from './candidate.ts';

export interface Contest {
  /** Those of the best rank that any attempt has reached. */
  contenders: Candidate[];
  /** Whether one of them can win only if the selector accepts what it did to the tests. */
  needsAcceptance: boolean;
}

/** Even lines that are only added can switch a test off, so a patch that does nothing else is in doubt too. */
function isInDoubt(board: Board, candidate: Candidate): boolean {
  const changesOnlyTests = candidate.earlierTests.length > 0 && !candidate.changesCode;
  return changesOnlyTests || board.get(candidate.number).earlierTests?.passed === false;
}

/** The earlier tests that the user must be told of if this one wins. */
export function changedTestsOf(board: Board, candidate: Candidate): string[] {
  return isInDoubt(board, candidate) ? candidate.earlierTests.map(({ path }) => path) : candidate.weakenedTests;
}

/** Sorts those that passed by what they did to the earlier tests. */
export function contestAmong(board: Board, passed: Candidate[]): Contest {
  const sound = passed.filter((candidate) => !isInDoubt(board, candidate));
  if (!sound.length) return { contenders: passed, needsAcceptance: true };
  const leavingTestsWhole = sound.filter(({ weakenedTests }) => !weakenedTests.length);
  return { contenders: leavingTestsWhole.length ? leavingTestsWhole : sound, needsAcceptance: false };
}

/** The order that decides a tie: a change to code, then more of the others' tests passed, then the shorter patch. */
export function bestFirst(board: Board, candidates: Candidate[]): Candidate[] {
  const testsFailed = ({ number }: Candidate) =>
    board.get(number).othersTests?.filter(({ passed }) => !passed).length ?? 0;
  return candidates.toSorted(
    (a, b) =>
      Number(b.changesCode) - Number(a.changesCode) || testsFailed(a) - testsFailed(b) || a.patchBytes - b.patchBytes,
  );
}
