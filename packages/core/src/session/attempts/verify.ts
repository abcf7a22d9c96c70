import { listPaths } from '../../journal/describe-attempts.ts';
import type { Attempt, CheckRun } from '../../protocol/index.ts';
import { same } from '../../workspace/checkpoints/version.ts';
import type { Candidate } from './candidate.ts';
import { checkInCopy } from './check-in-copy.ts';
import type { Run } from './run.ts';

/** Each author's tests cost one check for every contender, so the table would otherwise grow with the square. */
export const MOST_TEST_AUTHORS = 8;
const LINE_CHARS = 300;

const endOf = ({ output }: CheckRun) => output.slice(-LINE_CHARS).toWellFormed().trim() || 'The check failed.';

async function judge(run: Run, command: string, candidate: Candidate): Promise<Partial<Attempt>> {
  const { changes, earlierTests: putBack, changesCode, remarks } = candidate;
  const check = await checkInCopy(run, command, changes);
  // What stayed behind in its copy may be why the check passed there.
  if (!check.passed) return { check, state: 'failed', line: [...remarks, endOf(check)].join(' ') };
  if (!putBack.length) return { check, state: 'passed' };

  const files = putBack.map(({ path }) => path);
  const earlierTests = { ...(await checkInCopy(run, command, changes, putBack)), files };
  if (earlierTests.passed) return { check, earlierTests, state: 'passed' };
  const line = `With ${listPaths(files)} put back: ${endOf(earlierTests)}`;
  return { check, earlierTests, state: changesCode ? 'passed' : 'failed', line };
}

/** Checks a patch as it stands, and then with the earlier tests put back. */
export async function verify(run: Run, candidate: Candidate): Promise<void> {
  const { verify: command } = run.request;
  run.board.update(candidate.number, command ? await judge(run, command, candidate) : { state: 'passed' });
}

function hasTestsOf(candidate: Candidate, author: Candidate): boolean {
  return author.ownTests.every(({ path, after }) =>
    candidate.ownTests.some((own) => own.path === path && same(own.after, after)),
  );
}

/** Runs the check on each contender's code with the tests that each other author wrote. */
export async function runOthersTests(run: Run, contenders: Candidate[], authors: Candidate[]): Promise<void> {
  const { verify: command } = run.request;
  if (!command) return;
  const passes = async (contender: Candidate, author: Candidate) => {
    if (hasTestsOf(contender, author)) return true;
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
