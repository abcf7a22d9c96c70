import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { realPath } from '../../base/paths.ts';
import { saveFile, swapIn } from '../../base/save-file.ts';
import { messageOf } from '../../protocol/failure.ts';
import { restoreRepository } from './git-copy.ts';
import type { Store } from './store.ts';
import { type Change, isKept, statOf } from './version.ts';

export interface Failure {
  path: string;
  /** `pruned` if the content is no longer in the store. */
  kind: 'pruned' | 'disk';
  reason: string;
}

class PrunedError extends Error {}

/** False if a link now stands in place of one of its folders: the path then names some other file. */
export function isDirect(path: string): boolean {
  try {
    return realPath(dirname(path)) === dirname(path);
  } catch {
    return false;
  }
}

/** A folder that the owner may not write to is opened for the moment. */
function inFolder(path: string, work: () => void): void {
  const mode = statOf(dirname(path))?.mode ?? 0o700;
  const closed = (mode & 0o700) !== 0o700;
  if (closed) fs.chmodSync(dirname(path), mode | 0o700);
  try {
    work();
  } finally {
    if (closed) fs.chmodSync(dirname(path), mode);
  }
}

function create(store: Store, path: string, { after, shared, rescued, damaged }: Change): void {
  if (!isDirect(path)) throw new Error('a link or a file stands in place of its folder');
  fs.mkdirSync(dirname(path), { recursive: true });
  if (rescued) restoreRepository(rescued, path, damaged);
  if (after?.type === 'link') fs.symlinkSync(after.target, path);
  if (after?.type === 'folder') fs.mkdirSync(path, { recursive: true });
  if (after?.type === 'file') {
    const bytes = store.get(after.ref);
    if (!bytes) throw new PrunedError('its content is no longer in the store');
    if (shared) saveFile(path, bytes);
    else
      swapIn(path, bytes, {
        ...(process.getuid?.() === 0 && (statOf(path) ?? statOf(dirname(path)))),
        mode: after.mode,
      });
  }
  if (after?.type === 'folder') fs.chmodSync(path, after.mode);
}

/** Makes each path under `root` what its change says. Gives those that it could not, with the reason. */
export function applyChanges(store: Store, root: string, changes: Change[]): Failure[] {
  const failures: Failure[] = [];
  const attempt = (change: Change, work: (path: string) => void) => {
    const path = resolve(root, change.path);
    try {
      if (!failures.some((failure) => failure.path === change.path)) inFolder(path, () => work(path));
    } catch (error) {
      const full = (error as NodeJS.ErrnoException).code === 'ENOTEMPTY';
      const kind = error instanceof PrunedError ? 'pruned' : 'disk';
      failures.push({ path: change.path, kind, reason: full ? 'other files are in it' : messageOf(error) });
    }
  };
  const outerFirst = changes.toSorted((a, b) => a.path.length - b.path.length);
  for (const change of outerFirst.filter(({ from }) => from)) {
    attempt(change, (path) => {
      create(store, path, change);
      fs.renameSync(resolve(root, change.from ?? ''), path);
    });
  }
  for (const change of outerFirst.toReversed()) {
    const { before, after } = change;
    const replaced =
      before?.type === 'folder' ? after?.type === 'folder' : before?.type !== 'link' && after?.type === 'file';
    // Never recursively: a folder goes only if all that was in it has gone.
    if (before && isKept(before) && !replaced) attempt(change, before.type === 'folder' ? fs.rmdirSync : fs.unlinkSync);
  }
  for (const change of outerFirst)
    if (change.after || change.rescued) attempt(change, (path) => create(store, path, change));
  return failures;
}
