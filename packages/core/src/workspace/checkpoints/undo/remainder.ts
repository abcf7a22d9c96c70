import { rmSync } from 'node:fs';
import type { Operation } from '../operation.ts';
import { absolutePath, onDisk, outerFirst, statOf } from '../paths.ts';
import { type Change, isUnkept, same } from '../version.ts';
import { stagingPath } from './apply.ts';
import type { Disk } from './disk.ts';

interface Remainder {
  /** What has been done already. */
  done: Change[];
  /** What has not, each with what stands there now. */
  toDo: Change[];
  /** What someone has changed in the meantime. */
  conflicts: string[];
}

/** How far an undo got before it was cut short. */
export function remainderOf({ changes }: Operation, root: string, disk: Disk, isForced: (path: string) => boolean) {
  const remainder: Remainder = { done: [], toDo: [], conflicts: [] };
  for (const change of changes.toSorted((a, b) => outerFirst(a.path, b.path))) {
    const { path, before, after } = change;
    const current = disk.look(path, [before, after]);
    const isHalfWritten = statOf(stagingPath(absolutePath(root, path))) !== undefined;
    // It has been taken away, and what replaces it has not come yet.
    const isBetween = !current && !(before?.type === 'file' && after?.type === 'file');
    // A folder's mode is set last, and a move from another disk gives it a new id.
    const isUnsettledFolder = current?.type === 'folder' && [before?.type, after?.type].includes('folder');
    if (same(current, after) || (isUnkept(after) && !before && current)) remainder.done.push(change);
    else if (same(current, before) || isHalfWritten || isBetween || isUnsettledFolder)
      remainder.toDo.push({ ...change, before: current });
    else if (isForced(path)) remainder.toDo.push({ ...change, before: current, forced: true });
    else remainder.conflicts.push(path);
  }
  return remainder;
}

/** Removes what an undo that was cut short left half written, beside those of its files that are whole. */
export function removeStaging(root: string, changes: Change[]): void {
  for (const { path } of changes) {
    const staging = stagingPath(absolutePath(root, path));
    if (statOf(staging)) rmSync(onDisk(staging), { recursive: true, force: true });
  }
}
