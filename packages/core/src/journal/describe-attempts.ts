import { dollars, oneLine } from '../base/wording.ts';
import type { Attempt, AttemptRun, CheckRun } from '../protocol/index.ts';

const LISTED_PATHS = 10;
const OUTPUT_CHARS = 1000;

/** The first few, and how many more there are. */
export function listPaths(paths: string[]): string {
  const listed = paths.slice(0, LISTED_PATHS).join(', ');
  return paths.length > LISTED_PATHS ? `${listed} and ${paths.length - LISTED_PATHS} more` : listed;
}

/** One row of a table of attempts. */
export function describeAttempt(
  attempt: Pick<Attempt, 'number' | 'state' | 'steps' | 'costUsd' | 'model' | 'line'>,
): string {
  const number = String(attempt.number).padStart(2);
  const steps = `${String(attempt.steps).padStart(3)} steps`;
  const cost = dollars(attempt.costUsd).padStart(8);
  return `${number} ${attempt.state.padEnd(10)} ${steps} ${cost}  ${attempt.model}  ${oneLine(attempt.line, 200)}`;
}

function describeLastCheck({ passed, output }: CheckRun): string {
  if (passed) return 'The check passes in your folder.';
  const advice =
    'The check fails in your folder, though it passed in a copy. The patch is still applied: `tarn undo` or /undo takes it back.';
  return `${advice}\n${output.slice(-OUTPUT_CHARS)}`.trim();
}

/** What became of a run, a sentence or two to a line. Empty until it has ended. */
export function describeVerdict({ attempts, end }: Pick<AttemptRun, 'attempts' | 'end'>): string[] {
  if (!end) return [];
  const { winner, reason, applied, conflicts, changedTests, remarks, check } = end;
  const competing = attempts
    .filter(({ state }) => state === 'passed' || state === 'chosen')
    .map(({ number }) => number);
  // A duplicate shares the fate of the attempt that it repeats.
  const passed = attempts.filter(({ number, sameAs = number }) => competing.includes(sameAs)).length;
  const lines: string[] = [];
  if (applied) {
    const outcome = attempts.some((attempt) => attempt.check) ? 'passed' : 'made a patch, which no command checked';
    lines.push(`That was attempt ${winner} of ${attempts.length}; ${passed} ${outcome}.`);
  } else if (conflicts.length) {
    lines.push(`Attempt ${winner} was not applied, since these have changed meanwhile: ${listPaths(conflicts)}.`);
  } else {
    lines.push(
      attempts.length === 1 ? 'The attempt was not applied.' : `None of the ${attempts.length} attempts was applied.`,
    );
  }
  if (reason) lines.push(`The selector said: ${oneLine(reason, 500)}`);
  if (changedTests.length) {
    lines.push(`It changes existing tests, or how they run: ${listPaths(changedTests)}. Check that you want that.`);
  }
  lines.push(...remarks);
  if (check) lines.push(describeLastCheck(check));
  const patchFile = attempts.find((attempt) => attempt.patchFile)?.patchFile;
  if (patchFile) lines.push(`The patches are in ${patchFile.slice(0, patchFile.lastIndexOf('/'))}`);
  return lines;
}
