// Linked worktrees share one folder of git's, so work in another of them shows up in this one's walks.
import { isUnder, isUnderAny } from '../../../base/paths.ts';
import type { GitPlaces } from '../snapshot.ts';
import type { Tree } from '../tree.ts';
import type { Change } from '../version.ts';
import { roleOf } from './layout.ts';
import type { Refs } from './refs.ts';

interface Surroundings {
  tree: Tree;
  refs: Refs;
  /** The root and the added folders. */
  folders: readonly string[];
  /** Whether the agent has made this path in this turn. */
  isNew(path: string): boolean;
}

/** Gives a test for the changes that belong to another worktree: to its HEAD, its index and the branch that it is on. */
export function otherWorktreeTest({ gitDir, commonDir }: GitPlaces, around: Surroundings): (change: Change) => boolean {
  const { tree, refs, folders, isNew } = around;
  const linked = [...(tree.get(`${commonDir}/worktrees`)?.children?.keys() ?? [])];
  // The main worktree has no such file, and its repository lies in it.
  const placeOf = (folder: string) => (folder === commonDir ? folder : (refs.text(`${folder}/gitdir`) ?? ''));
  const isInWorkspace = (folder: string) => isUnderAny(placeOf(folder), folders);
  const others = [commonDir, ...linked.map((name) => `${commonDir}/worktrees/${name}`)].filter(
    (folder) => folder !== gitDir && !isNew(folder) && !isInWorkspace(folder),
  );
  const branches = others.flatMap((folder) => refs.branch(folder) ?? []).filter((name) => name !== refs.branch(gitDir));
  const theirFiles = new Set([
    ...branches.flatMap((name) => [`${commonDir}/${name}`, `${commonDir}/logs/${name}`]),
    ...others.map((folder) => `${folder}/logs/HEAD`),
  ]);
  // A bare repository can hold the files of its worktrees too.
  const tops = others.flatMap((folder) => refs.text(`${folder}/gitdir`)?.replace(/\/\.git\n?$/, '') ?? []);
  const isInTheirTree = ({ path }: Change) => tops.some((top) => isUnder(path, top));
  const isTheirCheckout = ({ path, gitDir: folder = '' }: Change) =>
    others.includes(folder) && roleOf(folder, path) === 'checkout';
  // What has been deleted comes back whoever deleted it, and `git gc` here deletes the files of their branches too.
  return (change) =>
    change.after !== undefined && (theirFiles.has(change.path) || isTheirCheckout(change) || isInTheirTree(change));
}
