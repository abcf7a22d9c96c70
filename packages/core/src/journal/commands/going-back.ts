// Commands that go back, in the files or in the conversation.

import { count, oneLine } from '../../base/wording.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { CommandOf, FileChange, UndoReport } from '../../protocol/index.ts';
import { describeUndo } from '../describe.ts';
import { Past } from '../view/past.ts';
import type { Frontend, Option } from './frontend.ts';

type Reversal = Pick<CommandOf<'undo'>, 'redo' | 'from' | 'paths'>;

type Answer = Pick<CommandOf<'undo'>, 'force' | 'paths'>;

const WAYS_BACK = [
  { label: 'Code and conversation', value: { code: true, conversation: true } },
  { label: 'Only the conversation', value: { code: false, conversation: true } },
  { label: 'Only the code', value: { code: true, conversation: false } },
];

/** All that the undo would touch, git's own state included, apart from these files. */
function pathsWithout({ restored, conflicts, git }: UndoReport, leftOut: FileChange[]): string[] {
  const kept = restored.filter((file) => !leftOut.includes(file));
  const files = kept.flatMap(({ path, from }) => (from ? [path, from] : path));
  const isLeftOut = (path: string) => leftOut.some((file) => file.path === path || file.path.startsWith(`${path}/`));
  const paths = [...files, ...conflicts.filter((path) => !isLeftOut(path)), ...git.map(({ gitDir }) => gitDir)];
  // An undo with no paths is an undo of everything.
  if (!paths.length) throw new UsageError('Every file was left out, so nothing was changed.');
  return [...new Set(paths)];
}

/** Shows what would change, and does it if the user agrees. Undefined if the user backs out. */
async function reverseFiles(frontend: Frontend, reversal: Reversal): Promise<UndoReport | undefined> {
  const preview = await frontend.send({ type: 'undo', ...reversal, preview: true });
  const { conflicts, lost, pushed, restored } = preview;
  const [title = '', ...lines] = describeUndo(preview, reversal.redo, true);
  const plainly: Option<Answer> = { label: 'Yes', value: { force: false } };
  const byForce = {
    label: `Yes, and overwrite the other changes in ${count(conflicts.length, 'file')}`,
    value: { force: true },
  };
  const answer = await frontend.confirm({
    title,
    text: lines.join('\n') || 'No file would change.',
    warns: conflicts.length + lost.length + pushed.length > 0,
    changes: restored.filter(({ diff }) => diff),
    options: conflicts.length ? [plainly, byForce] : [plainly],
    files: restored,
    without: (value, leftOut) => ({ ...value, paths: pathsWithout(preview, leftOut) }),
  });
  if (!answer) return undefined;
  return frontend.send({ type: 'undo', ...reversal, ...answer });
}

function sayUndone(frontend: Frontend, report: UndoReport): void {
  frontend.say([...describeUndo(report), '  /redo takes this back.'].join('\n'));
}

/** Quotes keep a path with spaces together. A leading @ is what completes a path in the composer. */
function pathsIn(typed: string): string[] {
  const words = typed.matchAll(/@?(?:"([^"]+)"|'([^']+)'|(\S+))/g);
  return Array.from(words, ([, doubleQuoted, singleQuoted, plain]) => doubleQuoted ?? singleQuoted ?? plain ?? '');
}

export async function undo(frontend: Frontend, typed: string): Promise<void> {
  const report = await reverseFiles(frontend, { paths: pathsIn(typed) });
  if (report) sayUndone(frontend, report);
}

export async function redo(frontend: Frontend, typed: string): Promise<void> {
  const report = await reverseFiles(frontend, { redo: true, paths: pathsIn(typed) });
  if (report) frontend.say(describeUndo(report, true).join('\n'));
}

export async function rewind(frontend: Frontend): Promise<void> {
  const past = new Past();
  for (const entry of await frontend.send({ type: 'entries' })) past.add(entry);
  if (!past.prompts.length) throw new UsageError('There is nothing to go back to yet.');

  const prompt = await frontend.choose({
    title: 'Go back to before which prompt?',
    options: past.prompts.toReversed().map((each) => ({ label: each.text, value: each })),
    search: true,
  });
  if (!prompt) return;

  const changedCode = past.steps.timeline.toReverse({ from: prompt.id }).length > 0;
  const way = changedCode
    ? await frontend.choose({ title: 'What should go back?', options: WAYS_BACK })
    : { code: false, conversation: true };
  if (!way) return;

  const report = way.code ? await reverseFiles(frontend, { from: prompt.id }) : undefined;
  if (way.code && !report) return;
  if (way.conversation) {
    await frontend.send({ type: 'rewind', to: prompt.id });
    frontend.say(`The conversation is back to before "${oneLine(prompt.text, 60)}".`);
    frontend.offerDraft(prompt.text);
  }
  // This comes last, since a frontend draws the conversation afresh after a rewind.
  if (report) sayUndone(frontend, report);
}
