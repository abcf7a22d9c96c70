import { findRepository } from '../../base/git.ts';
import { realPath } from '../../base/paths.ts';
import type { Coverage } from './coverage.ts';
import { listIndex } from './git/index-file.ts';
import { absolutePath, ancestorsOf } from './paths.ts';
import type { Store } from './store/store.ts';
import type { Change } from './version.ts';

function trackedBefore(changes: Change[], store: Store, { root, git }: Coverage): Set<string> {
  const repository = findRepository(root);
  if (!repository) return new Set();
  const indexPath = `${realPath(repository.gitDir)}/index`;
  const index = changes.find(({ path }) => path.endsWith('/index') && absolutePath(root, path) === indexPath);
  const names = listIndex(store, git, repository.gitDir, index?.before, ['-z']).split('\0');
  const withFolders = names.filter(Boolean).flatMap((name) => [name, ...ancestorsOf(name)]);
  return new Set(withFolders.map((name) => `${repository.top}/${name}`));
}

/**
 * Gives a test for the files and folders that git tracked before these changes altered its index. After `git rm`, only the earlier
 * index shows that a file which matches an ignore rule was part of the project.
 */
export function trackedBeforeTest(changes: Change[], store: Store, coverage: Coverage): (path: string) => boolean {
  let tracked: Set<string> | undefined;
  return (path) => {
    tracked ??= trackedBefore(changes, store, coverage);
    return tracked.has(absolutePath(coverage.root, path));
  };
}
