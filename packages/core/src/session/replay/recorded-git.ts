// Gives a copy's repositories the refs and index that they had when a recording began, so that its commits come out the same.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { isUnder } from '../../base/paths.ts';
import { nameIn, roleOf } from '../../workspace/checkpoints/git/layout.ts';
import { Refs } from '../../workspace/checkpoints/git/refs.ts';
import { onDisk, statOf } from '../../workspace/checkpoints/paths.ts';
import type { GitPlaces, Snapshot } from '../../workspace/checkpoints/snapshot.ts';
import type { Store } from '../../workspace/checkpoints/store/store.ts';
import type { Tree } from '../../workspace/checkpoints/tree.ts';

/** Files by their names in a repository's folder, each with the reference of its content. */
export type GitState = [name: string, ref: string][];

const REPLACED = [
  'refs',
  'packed-refs',
  'index',
  'logs',
  'MERGE_HEAD',
  'CHERRY_PICK_HEAD',
  'rebase-merge',
  'rebase-apply',
];

function stateIn(tree: Tree, { gitDir, commonDir }: GitPlaces): GitState {
  const filesOf = (folder: string, isWanted: (path: string) => boolean): GitState =>
    [...tree.entries(folder)].flatMap(([path, { version }]) =>
      version.type === 'file' && isWanted(path) ? [[nameIn(folder, path), version.ref]] : [],
    );
  const isShared = (path: string) =>
    ['ref', 'packed-refs'].includes(roleOf(commonDir, path)) || nameIn(commonDir, path) === 'logs/refs/stash';
  return [...filesOf(commonDir, isShared), ...filesOf(gitDir, (path) => roleOf(gitDir, path) === 'checkout')];
}

/** Only ever for a copy. */
export function writeGitState(store: Store, state: GitState, gitDir: string): void {
  if (!state.length || !statOf(gitDir)?.isDirectory()) return;
  for (const name of REPLACED) rmSync(`${gitDir}/${name}`, { recursive: true, force: true });
  mkdirSync(`${gitDir}/refs`);
  for (const [name, ref] of state) {
    mkdirSync(onDisk(dirname(`${gitDir}/${name}`)), { recursive: true });
    writeFileSync(onDisk(`${gitDir}/${name}`), store.get(ref) ?? '');
  }
}

/** `copy.gitDir` is the folder of the copy's own repository. Each submodule of a copy has its folder in place of a link. */
export function restoreGitState(
  store: Store,
  { tree, repository }: Snapshot,
  recordedRoot: string,
  copy: { root: string; gitDir?: string },
): void {
  if (repository && copy.gitDir) writeGitState(store, stateIn(tree, repository), copy.gitDir);
  const files = new Refs(store, (path) => tree.get(path)?.version);
  for (const [path] of tree.entries('.')) {
    if (!path.endsWith('/.git')) continue;
    const linked = /^gitdir: (.*)/.exec(files.text(path) ?? '')?.[1];
    const absolute = resolve(recordedRoot, dirname(path), linked ?? '.git');
    const gitDir = isUnder(absolute, recordedRoot) ? relative(recordedRoot, absolute) : absolute;
    writeGitState(store, stateIn(tree, { gitDir, commonDir: gitDir }), `${copy.root}/${path}`);
  }
}
