import type { Board } from './board.ts';
import type { Candidate } from './candidate.ts';

export interface Contest {
  /** Those of the best rank that any attempt has reached. */
  contenders: Candidate[];
  /** Whether one of them can win only if the selector accepts what it did to the tests. */
  needsAcceptance: boolean;
}

const breaksEarlierTests = (board: Board, { number }: Candidate) => board.get(number).earlierTests?.passed === false;

/** The earlier tests that the user must be told of if this one wins. */
export function changedTestsOf(board: Board, candidate: Candidate): string[] {
  return breaksEarlierTests(board, candidate) ? candidate.earlierTests.map(({ path }) => path) : candidate.cutTests;
}

/** Sorts those that passed by what they did to the earlier tests. */
export function contestAmong(board: Board, passed: Candidate[]): Contest {
  const keepers = passed.filter((candidate) => !breaksEarlierTests(board, candidate));
  const leavingTestsWhole = keepers.filter(({ cutTests }) => !cutTests.length);
  if (leavingTestsWhole.length) return { contenders: leavingTestsWhole, needsAcceptance: false };
  const changingCodeToo = keepers.filter(({ changesCode }) => changesCode);
  if (changingCodeToo.length) return { contenders: changingCodeToo, needsAcceptance: false };
  return { contenders: passed, needsAcceptance: true };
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
