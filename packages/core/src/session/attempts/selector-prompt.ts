import { clip } from '../../base/wording.ts';
import { describe, type NetChange } from '../../workspace/checkpoints/account.ts';
import type { Candidate } from './candidate.ts';
import { changedTestsOf } from './rank.ts';
import type { Run } from './run.ts';

/** For all the patches together. */
const PATCH_CHARS = 120_000;
const OUTPUT_CHARS = 1500;
/** The answer that accepts no patch. */
export const NONE = 0;

const CHOOSE =
  'Read the code that they touch, and choose the one that solves the whole task at its cause with the least risk to anything else.';
const ACCEPT = `Each patch changes tests that were there before. That is right only where the task asks for the very behaviour that those tests forbade, or for that change to the tests. Read the code and the tests. Choose a patch only if it solves the task and the task justifies each of its changes to the tests. If a patch loosens, skips or deletes a test in order to pass, it is wrong. Answer ${NONE} if no patch deserves to be applied.`;

function diffOf({ store }: Run, change: NetChange): string {
  const { path, from, status, binary, diff } = describe(store, change);
  const heading = `${path} (${status}${from ? ` from ${from}` : ''}${binary ? ', not shown' : ''})`;
  return `${heading}\n${diff}`.trimEnd();
}

/** The changes to earlier tests come first, so that a long patch cannot push them out of sight. */
function patchSection(run: Run, candidate: Candidate, room: number): string {
  const changedTests = changedTestsOf(run.board, candidate);
  const isChangedTest = ({ path, from = path }: NetChange) => changedTests.includes(from);
  const ordered = candidate.shown.toSorted((a, b) => Number(isChangedTest(b)) - Number(isChangedTest(a)));
  let diffs = '';
  for (const change of ordered) if (diffs.length <= room) diffs += `${diffOf(run, change)}\n`;

  const { earlierTests } = run.board.get(candidate.number);
  const lines = [`<patch number="${candidate.number}">`];
  if (changedTests.length) lines.push(`It changes these earlier tests: ${changedTests.join(', ')}.`);
  if (earlierTests?.passed === false) {
    lines.push(
      `With them as they were, the check fails:\n${earlierTests.output.slice(-OUTPUT_CHARS).toWellFormed()}\n`,
    );
  }
  return [...lines, clip(diffs.trimEnd(), room), '</patch>'].join('\n');
}

function testTable({ board }: Run, contenders: Candidate[]): string[] {
  const rows = contenders.flatMap(({ number }) =>
    (board.get(number).othersTests ?? []).map(({ of, passed }) => {
      const doubt = board.get(of).check?.passed ? '' : `, with which attempt ${of} fails too`;
      return `Patch ${number} ${passed ? 'passes' : 'FAILS'} with the tests of attempt ${of}${doubt}.`;
    }),
  );
  if (!rows.length) return [];
  const meaning =
    "The check was also run on each patch with the tests that the other attempts wrote. A failure can show a gap in the patch, or a test that depends on its author's own design.";
  return [`${meaning}\n${rows.join('\n')}`];
}

export function selectorPrompt(run: Run, contenders: Candidate[], needsAcceptance: boolean): string {
  const { task, verify } = run.request;
  const situation = 'The patches below were written for one task. None has been applied to this folder.';
  const checked = verify ? [`Each passes \`${verify}\`.`] : [];
  return [
    [situation, ...checked, needsAcceptance ? ACCEPT : CHOOSE].join(' '),
    `<task>\n${task}\n</task>`,
    ...contenders.map((candidate) => patchSection(run, candidate, Math.floor(PATCH_CHARS / contenders.length))),
    ...testTable(run, contenders),
  ].join('\n\n');
}
