// Brings changes that were made in a copy into the user's folder: all of them, or none.
import { dirname, join, resolve } from 'node:path';
import type { Checkpoints } from '../../workspace/checkpoints/checkpoints.ts';
import { ancestorsOf, statOf } from '../../workspace/checkpoints/paths.ts';
import { applyChanges, type Failure } from '../../workspace/checkpoints/undo/apply.ts';
import { startingFromDisk } from '../../workspace/checkpoints/undo/overwrite.ts';
import { type Change, same, type Version } from '../../workspace/checkpoints/version.ts';

export interface Application {
  /** The changes, each starting from what stands in the folder now. */
  changes: Change[];
  /** The paths that someone else has changed since the copy was made. */
  conflicts: string[];
}

/** A folder that could not be removed holds files of the user's, and is no reason to fail. */
export function failuresThatMatter(failures: Failure[], changes: Change[]): Failure[] {
  const removals = changes.filter(({ before, after }) => before?.type === 'folder' && !after);
  const removedFolders = new Set(removals.map(({ path }) => path));
  return failures.filter(({ path }) => !removedFolders.has(path));
}

/** A copy opens its folders to their owner, and spells out a link that leads out of the project. */
function isAsCopied(absolute: string, now: Version | undefined, inCopy: Version | undefined): boolean {
  if (now?.type === 'folder' && inCopy?.type === 'folder') return true;
  if (now?.type !== 'link' || inCopy?.type !== 'link') return same(now, inCopy);
  return resolve(dirname(absolute), now.target) === resolve(dirname(absolute), inCopy.target);
}

/** Changes nothing yet. */
export async function planApplication(checkpoints: Checkpoints, patch: Change[]): Promise<Application> {
  const { store, workspace } = checkpoints;
  await checkpoints.catchUp();
  const inCopy = new Map(patch.map(({ path, before }) => [path, before]));
  const isDone = ({ path, before, after }: Change) =>
    same(before, after) || (!inCopy.get(path) && before?.type === 'folder' && after?.type === 'folder');
  const changes = startingFromDisk(store, workspace.root, patch).filter((change) => !isDone(change));

  const paths = new Set(changes.map(({ path }) => path));
  /** Whether a link or a file stands where one of its folders should, and the patch does not replace that. */
  function isBlocked(path: string): boolean {
    for (const folder of [...ancestorsOf(path)].reverse()) {
      if (paths.has(folder)) return false;
      if (statOf(join(workspace.root, folder))?.isDirectory() === false) return true;
    }
    return false;
  }
  const conflicts = changes.filter(
    ({ path, before }) => !isAsCopied(join(workspace.root, path), before, inCopy.get(path)) || isBlocked(path),
  );
  return { changes, conflicts: conflicts.map(({ path }) => path) };
}

/** Records the changes as the agent's, and makes them. If one cannot be made, it takes the others back and throws. */
export function applyPatch({ store, workspace, writer }: Checkpoints, changes: Change[]): void {
  writer.recordEdits(changes);
  const [failure] = failuresThatMatter(applyChanges(store, workspace.root, changes), changes);
  if (!failure) return;
  const reversed = changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
  writer.recordEdits(reversed);
  const made = startingFromDisk(store, workspace.root, reversed).filter(({ before, after }) => !same(before, after));
  applyChanges(store, workspace.root, made);
  throw new Error(`The patch was not applied, since ${failure.path} cannot be written: ${failure.reason}.`);
}
