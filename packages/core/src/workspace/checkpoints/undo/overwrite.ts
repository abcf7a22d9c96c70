import { outerFirst } from '../paths.ts';
import type { Store } from '../store/store.ts';
import { type Change, same } from '../version.ts';
import { applyChanges, type Failure } from './apply.ts';
import { withDisk } from './disk.ts';

/** These changes, each with what stands at its path now in place of its `before`. */
export function startingFromDisk(store: Store, root: string, changes: Change[]): Change[] {
  const ordered = changes.toSorted((a, b) => outerFirst(a.path, b.path));
  const paths = ordered.map(({ path }) => path);
  return withDisk(store, root, paths, (disk) =>
    ordered.map(({ path, before, after }) => ({ path, before: disk.look(path, [before, after]), after })),
  );
}

/** Makes each path what its `after` says, whatever stands there. Only for a copy, since nothing is recorded. */
export function overwrite(store: Store, root: string, changes: Change[]): Failure[] {
  const needed = startingFromDisk(store, root, changes).filter(({ before, after }) => !same(before, after));
  return applyChanges(store, root, needed);
}
