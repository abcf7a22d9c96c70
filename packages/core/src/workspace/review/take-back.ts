// Works out what must change on disk to take back a file's change, or one hunk of it.
import { UsageError } from '../../protocol/failure.ts';
import { type NetChange, textOf } from '../checkpoints/account.ts';
import type { Checkpoints } from '../checkpoints/checkpoints.ts';
import { startingFromDisk } from '../checkpoints/undo/overwrite.ts';
import { type Change, isUnkept, same, type Version } from '../checkpoints/version.ts';
import { linesOf, toText } from '../edit/bytes.ts';
import { hunksOf } from '../edit/diff.ts';

/** The lines of one side of a hunk, with their endings. */
function sideOf(hunk: string, sign: '+' | '-'): string[] {
  const lines = hunk.split('\n').slice(1);
  return lines.flatMap((line, index) => {
    if (line[0] !== sign && line[0] !== ' ') return [];
    const endsFile = lines[index + 1]?.startsWith('\\');
    return line.slice(1) + (endsFile ? '' : '\n');
  });
}

/** Undefined if the hunk's lines are neither where it says, nor in exactly one other place. */
function withoutHunk(content: string, hunk: string): string | undefined {
  const lines = linesOf(content);
  const added = sideOf(hunk, '+');
  const standsAt = (start: number) => added.every((line, offset) => lines[start + offset] === line);
  const stated = Number(/\+(\d+)/.exec(hunk)?.[1]) - 1;
  const [start, another] = standsAt(stated) ? [stated] : [...lines.keys()].filter(standsAt);
  if (start === undefined || another !== undefined || !added.length) return undefined;
  return [...lines.slice(0, start), ...sideOf(hunk, '-'), ...lines.slice(start + added.length)].join('');
}

function changedSince(path: string): UsageError {
  return new UsageError(`Nothing was reverted, since ${path} has changed there in the meantime.`);
}

/** `shownHunk` is as `diff` gave it. Later changes elsewhere in the file stay. */
export function planTakingBack({ store, workspace }: Checkpoints, change: NetChange, shownHunk?: string): Change[] {
  const { path, from, before, after, beforeText } = change;
  const [{ before: current } = {}] = startingFromDisk(store, workspace.root, [change]);
  if ([before, after, current].some(isUnkept) || (before?.type === 'file' && !store.adopt(before.ref))) {
    throw new UsageError(`${path} cannot be reverted, since Tarn has no copy of it.`);
  }

  const oldText = beforeText ?? textOf(store, before);
  const newText = textOf(store, after);
  const hunks = oldText === undefined || newText === undefined ? [] : hunksOf(oldText, newText);
  const isShown = (hunk: string) => workspace.redact(toText(hunk)) === shownHunk;
  const chosen = shownHunk === undefined ? hunks : hunks.filter(isShown);
  if (shownHunk !== undefined && !chosen.length) throw changedSince(path);

  // The only hunk of a file that was made, deleted or emptied is the whole of its change.
  const isWholeFile = shownHunk === undefined || before?.type !== 'file' || after?.type !== 'file' || !newText;
  if (isWholeFile && change.mixed) {
    throw new UsageError(
      `Nothing was reverted, since that would also remove edits to ${path} that the agent did not make. Revert one turn or step instead.`,
    );
  }
  const fileWith = (content: string, mode: number): Version => ({
    type: 'file',
    mode,
    ref: store.put(Buffer.from(content, 'latin1')),
  });
  let target = before?.type === 'file' && beforeText !== undefined ? fileWith(beforeText, before.mode) : before;
  if (!isWholeFile || !same(current, after)) {
    if (current?.type !== 'file' || before?.type !== 'file' || !chosen.length) throw changedSince(path);
    let content = textOf(store, current);
    for (const hunk of chosen.toReversed()) content = content === undefined ? content : withoutHunk(content, hunk);
    if (content === undefined) throw changedSince(path);
    const hasNewMode = after?.type === 'file' && after.mode !== before.mode;
    const mode = isWholeFile && hasNewMode ? before.mode : current.mode;
    target = fileWith(content, mode);
  }
  if (!from || !isWholeFile) return [{ path, before: current, after: target }];

  const [atOldPath] = startingFromDisk(store, workspace.root, [{ path: from, after: target }]);
  if (!atOldPath || atOldPath.before) throw changedSince(from);
  return [{ path, before: current }, atOldPath];
}
