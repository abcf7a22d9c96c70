import type { Coverage } from './coverage.ts';
import { sameIndex } from './git/index-file.ts';
import { gitDirOf, gitRootOf, nameIn, roleOf } from './git/layout.ts';
import type { Store } from './store/store.ts';
import type { Tree } from './tree.ts';
import { type Change, isFolder, isMadeByTools } from './version.ts';

/** Says of each change whether it is to one of git's own files, or to an ignored one. A refresh of the index is dropped. */
export function labelled(changes: Change[], store: Store, coverage: Coverage, tree: Tree | undefined): Change[] {
  const changedPaths = new Set(changes.map(({ path }) => path));
  const existsOrDid = (path: string) => changedPaths.has(path) || tree?.get(path) !== undefined;
  return changes.flatMap((change) => {
    const { path, before, after } = change;
    const gitRoot = gitRootOf(path, coverage.gitRoots);
    if (!gitRoot) {
      const ignored = isMadeByTools(after ?? before) || coverage.ignores(path, isFolder(after ?? before));
      return ignored ? { ...change, ignored } : change;
    }
    const gitDir = gitDirOf(path, gitRoot, existsOrDid);
    const isRefresh = nameIn(gitDir, path) === 'index' && sameIndex(store, before, after);
    return isRefresh ? [] : { ...change, gitDir };
  });
}

/** What a fetch, a push, a test run or an editor leaves behind. A turn that did nothing else is not one to undo. */
export function isIncidental({ path, gitDir, before, after }: Change): boolean {
  if (!gitDir) return before ? before.type === 'skipped' && before.reason === 'bytecode' : isMadeByTools(after);
  const name = nameIn(gitDir, path);
  const role = roleOf(gitDir, path);
  if (name === 'FETCH_HEAD') return true;
  return !before && (role === 'object' || role === 'incidental' || after?.type === 'folder');
}
