// What the files of a repository are for. See gitrepository-layout(5).
import { dirname } from 'node:path';
import { ancestorsOf, isWithin } from '../paths.ts';

const OBJECT_FOLDER = /\/objects\/([\da-f]{2}|pack)$|\/lfs\/objects\/[\da-f]{2}\/[\da-f]{2}$/;
const LOCK = /\/(index|\w*HEAD|config|packed-refs|shallow|gc\.\w+|(refs|logs|objects|reftable)\/.*)\.lock$/;
const LINKED_WORKTREE = /\/worktrees\/[^/]+$/;

/**
 * - `object`: named by its content. Anything may come to need it, so undo brings it back and never takes it away.
 * - `checkout`: HEAD, the index and an open merge, rebase or the like. They make sense only together.
 * - `incidental`: what git rewrites in passing.
 */
export type Role = 'object' | 'ref' | 'packed-refs' | 'reflog' | 'checkout' | 'incidental' | 'other';

const ROLES: [Role, RegExp][] = [
  ['object', /^objects\/([\da-f]{2}\/[\da-f]{38,62}|pack\/pack-[\da-f]+\.(pack|idx|rev|bitmap|mtimes|promisor))$/],
  ['object', /^lfs\/objects\/[\da-f]{2}\/[\da-f]{2}\/[\da-f]{64}$|^sharedindex\.[\da-f]+$/],
  ['ref', /^refs\//],
  ['packed-refs', /^packed-refs$/],
  ['reflog', /^logs\//],
  ['incidental', /^(ORIG_HEAD|FETCH_HEAD|AUTO_MERGE|\w+_EDITMSG|gc\.(log|pid)|info\/refs)$/],
  ['incidental', /^(objects\/(?!info\/alternates$)|lfs\/|rr-cache\/|fsmonitor)/],
  ['checkout', /^(HEAD|index|\w+_HEAD|MERGE_\w+|SQUASH_MSG|BISECT_\w+)$/],
  ['checkout', /^(rebase-merge|rebase-apply|sequencer|reftable)(\/|$)/],
];

/** A file's path from its repository's folder. */
export const nameIn = (gitDir: string, path: string): string => path.slice(gitDir.length + 1);

export function roleOf(gitDir: string, path: string): Role {
  const name = nameIn(gitDir, path);
  return ROLES.find(([, pattern]) => pattern.test(name))?.[0] ?? 'other';
}

export const isLock = (path: string): boolean => path.endsWith('.lock') && LOCK.test(path);

export const isObjectFolder = (path: string): boolean => OBJECT_FOLDER.test(path);

/** The folder with the objects and branches, which a linked worktree shares with the others. */
export const commonDirOf = (gitDir: string): string =>
  LINKED_WORKTREE.test(gitDir) ? dirname(dirname(gitDir)) : gitDir;

/** The outermost folder of git's that holds a path: one of `known`, or one called `.git`. */
export function gitRootOf(path: string, known: string[]): string | undefined {
  return known.find((root) => isWithin(path, root)) ?? /^(.*?\/)??\.git(?=\/|$)/s.exec(path)?.[0];
}

/** The folder of the repository that a path belongs to. Those of submodules and linked worktrees lie within another. */
export function gitDirOf(path: string, root: string, exists: (path: string) => boolean): string {
  for (const folder of [path, ...ancestorsOf(path)]) {
    if (folder === root) break;
    if (exists(`${folder}/HEAD`) && (exists(`${folder}/objects`) || exists(`${folder}/commondir`))) return folder;
  }
  return root;
}
