import { type Candidate, hasChanges } from './candidate.ts';
import { checkInCopy } from './check-in-copy.ts';
import type { Run } from './run.ts';

/** Each author's tests cost one check for every contender, so the table would otherwise grow with the square. */
export const MOST_TEST_AUTHORS = 8;

/** Runs the check on each contender's code with the tests that each other author wrote. */
export async function runOthersTests(run: Run, contenders: Candidate[], authors: Candidate[]): Promise<void> {
  const { verify: command } = run.request;
  if (!command) return;
  const passes = async (contender: Candidate, author: Candidate) => {
    if (hasChanges(contender.ownTests, author.ownTests)) return true;
    const { passed } = await run.limit(() => checkInCopy(run, command, contender.changes, author.ownTests));
    return passed;
  };
  await allOrFirstError(
    contenders.map(async (contender) => {
      const others = authors.filter((author) => author !== contender);
      if (!others.length) return;
      run.board.update(contender.number, { state: 'verifying' });
      try {
        const cells = others.map(async (author) => ({ of: author.number, passed: await passes(contender, author) }));
        run.board.update(contender.number, { state: 'passed', othersTests: await allOrFirstError(cells) });
      } catch (error) {
        run.board.update(contender.number, { state: 'passed' });
        throw error;
      }
    }),
  );
}

/** Unlike `Promise.all`, it leaves no work running behind the turn when one part fails. */
async function allOrFirstError<T>(parts: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(parts);
  return Promise.all(parts);
}
