import { oneLine } from '../../base/wording.ts';
import { tellingLines } from '../../exec/shell/telling.ts';
import { listPaths } from '../../journal/describe-attempts.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { Attempt, CheckRun } from '../../protocol/index.ts';
import { type Candidate, hasChanges } from './candidate.ts';
import { checkInCopy } from './check-in-copy.ts';
import type { Run } from './run.ts';

const LINE_CHARS = 200;

/** The count of tests and the first failure, if the output has those. */
function gistOf({ passed, output }: CheckRun): string {
  const telling = tellingLines(output.split('\n'), passed ? 1 : 2, !passed).join(' ');
  return oneLine(telling, LINE_CHARS) || (passed ? 'The check passed.' : 'The check failed.');
}

/** What stayed in an attempt's copy may be why the check passed there. */
function whyFailed(check: CheckRun, { leftBehind, changesManifest }: Candidate): string {
  const missing = [...leftBehind, ...(changesManifest ? ['what it installed'] : [])];
  return missing.length ? `Without ${listPaths(missing)}: ${gistOf(check)}` : gistOf(check);
}

async function judge(run: Run, command: string, candidate: Candidate): Promise<Partial<Attempt>> {
  const { changes, earlierTests: putBack, changesCode } = candidate;
  const check = await checkInCopy(run, command, changes);
  if (!check.passed) return { check, state: 'failed', line: whyFailed(check, candidate) };
  if (!putBack.length) return { check, state: 'passed', line: gistOf(check) };

  const files = putBack.map(({ path }) => path);
  const earlierTests = { ...(await checkInCopy(run, command, changes, putBack)), files };
  if (earlierTests.passed) return { check, earlierTests, state: 'passed', line: gistOf(check) };
  const line = `With ${listPaths(files)} put back: ${gistOf(earlierTests)}`;
  return { check, earlierTests, state: changesCode ? 'passed' : 'failed', line };
}

/** Checks each patch as it stands, and then with the earlier tests put back. A duplicate is not checked again. */
export class Verifier {
  readonly #run: Run;
  readonly #begun: { candidate: Candidate; ended: Promise<void> }[] = [];

  constructor(run: Run) {
    this.#run = run;
  }

  /** One for each distinct patch, by number. */
  get candidates(): Candidate[] {
    const all = this.#begun.map(({ candidate }) => candidate);
    return all.filter(({ number }) => !this.#run.board.get(number).sameAs).sort((a, b) => a.number - b.number);
  }

  /** It puts the outcome on the board, and never throws. */
  verify(candidate: Candidate): Promise<void> {
    const { board, signal } = this.#run;
    const ended = this.#outcomeOf(candidate)
      .catch((error) => ({ state: 'unfinished' as const, line: signal.aborted ? 'Interrupted.' : messageOf(error) }))
      .then((outcome) => board.update(candidate.number, outcome));
    this.#begun.push({ candidate, ended });
    return ended;
  }

  async #outcomeOf(candidate: Candidate): Promise<Partial<Attempt>> {
    const { board, request } = this.#run;
    for (const earlier of this.#begun.filter((each) => each.candidate.key === candidate.key)) {
      await earlier.ended;
      const { number, changes } = earlier.candidate;
      // Blanks can be all that a linter has against a patch.
      const isAsGood = board.get(number).state === 'passed' || hasChanges(changes, candidate.changes);
      if (isAsGood) return { state: 'duplicate', sameAs: number, line: `The same as attempt ${number}.` };
    }
    return request.verify ? judge(this.#run, request.verify, candidate) : { state: 'passed' };
  }
}
