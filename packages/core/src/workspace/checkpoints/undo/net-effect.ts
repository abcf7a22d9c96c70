// A turn can change things and still leave nothing to take back: it removes its own scratch file, or only fetches.
import { addTo } from '../../../base/lists.ts';
import { sameIndex } from '../git/index-file.ts';
import { nameIn, roleOf } from '../git/layout.ts';
import { isIncidental } from '../label.ts';
import { lengthOf } from '../store/refs.ts';
import type { Store } from '../store/store.ts';
import { type Change, same, type Version } from '../version.ts';

const sizeOf = (version: Version | undefined) => (version?.type === 'file' ? lengthOf(version.ref) : 0);

/** Whether each step took up where the one before it left off, and the last ended where the first began. */
function cameFullCircle(steps: Change[], store: Store): boolean {
  return steps.every(({ path, gitDir, before }, index) => {
    const previous = steps.at(index - 1)?.after;
    return gitDir && nameIn(gitDir, path) === 'index' ? sameIndex(store, previous, before) : same(previous, before);
  });
}

/** What git notes in passing: a longer reflog, and where a fetch or a push has found the remote's branches. */
function isBookkeeping({ path, gitDir, before, after }: Change, changedPaths: Set<string>): boolean {
  if (!gitDir) return false;
  const name = nameIn(gitDir, path);
  const role = roleOf(gitDir, path);
  if (name === 'ORIG_HEAD') return true;
  if (role === 'reflog') return sizeOf(after) > sizeOf(before);
  return name.startsWith('refs/remotes/') && after !== undefined && changedPaths.has(`${gitDir}/logs/${name}`);
}

/** `changes` are those of a turn's steps, in order. */
export function hasNetEffect(changes: Change[], store: Store): boolean {
  const stepsByPath = new Map<string, Change[]>();
  for (const change of changes) addTo(stepsByPath, change.path, change);
  const changedPaths = new Set(stepsByPath.keys());
  const counts = (change: Change) => !isIncidental(change) && !isBookkeeping(change, changedPaths);
  return [...stepsByPath.values()].some((steps) => steps.some(counts) && !cameFullCircle(steps, store));
}
