import type { Coverage } from './coverage.ts';
import { sameIndex } from './git/index-file.ts';
import { gitDirOf, gitRootOf, nameIn, roleOf } from './git/layout.ts';
import type { Store } from './store/store.ts';
import { trackedBeforeTest } from './tracked-before.ts';
import type { Tree } from './tree.ts';
import { type Change, isFolder, isMadeByTools } from './version.ts';

/** Says of each change whether it is to one of git's own files, or to an ignored one. A refresh of the index is dropped. */
export function labelled(changes: Change[], store: Store, coverage: Coverage, tree: Tree | undefined): Change[] {
  const changedPaths = new Set(changes.map(({ path }) => path));
  const existsOrDid = (path: string) => changedPaths.has(path) || tree?.get(path) !== undefined;
  const wasTracked = trackedBeforeTest(changes, store, coverage);
  const isIgnored = ({ path, before, after }: Change) => {
    if (isMadeByTools(after ?? before)) return true;
    return coverage.ignores(path, isFolder(after ?? before)) && !(before && wasTracked(path));
  };
  return changes.flatMap((change) => {
    const { path, before, after } = change;
    const gitRoot = gitRootOf(path, coverage.gitRoots);
    if (!gitRoot) return isIgnored(change) ? { ...change, ignored: true } : change;
    const gitDir = gitDirOf(path, gitRoot, existsOrDid);
    const isRefresh = nameIn(gitDir, path) === 'index' && sameIndex(store, before, after);
    return isRefresh ? [] : { ...change, gitDir };
  });
}

/** A step's labels go stale when a later step edits `.gitignore` or runs `git add -f`. This gives them as they are now. */
export function relabelled(steps: Change[][], store: Store, coverage: Coverage): Change[][] {
  const all = steps.flat();
  const lastChanges = new Map(all.map((change) => [change.path, change]));
  const wasTracked = trackedBeforeTest(all, store, coverage);
  const isIgnored = ({ path, after, ignored }: Change) => {
    if (isMadeByTools(after)) return true;
    // Rules that came after a file was deleted say nothing about it.
    const matchesRules = after ? coverage.ignores(path, isFolder(after)) : ignored;
    return matchesRules && !wasTracked(path);
  };
  const ignoredPaths = new Set(
    [...lastChanges.values()].filter((change) => !change.gitDir && isIgnored(change)).map(({ path }) => path),
  );
  return steps.map((changes) =>
    changes.map((change) => ({ ...change, ignored: ignoredPaths.has(change.path) || undefined })),
  );
}

/** What a fetch, a push, a test run or an editor leaves behind. A turn that did nothing else is not one to undo. */
export function isIncidental({ path, gitDir, before, after }: Change): boolean {
  if (!gitDir) return before ? before.type === 'skipped' && before.reason === 'bytecode' : isMadeByTools(after);
  const name = nameIn(gitDir, path);
  const role = roleOf(gitDir, path);
  if (name === 'FETCH_HEAD') return true;
  return !before && (role === 'object' || role === 'incidental' || after?.type === 'folder');
}
