import { existsSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { TrackedPaths } from '../../base/ask-git.ts';
import { findRepository } from '../../base/git.ts';
import { outermost, realPath } from '../../base/paths.ts';
import type { Workspace } from '../workspace.ts';
import { Coverage, type CoverageFacts } from './coverage.ts';
import { labelled, relabelled } from './label.ts';
import type { Limits } from './limits.ts';
import { PrunedError } from './operation.ts';
import { absolutePath, isOutside, outerFirst, statOf } from './paths.ts';
import { type GitPlaces, loadSnapshot, saveSnapshot } from './snapshot.ts';
import { readNote, writeNote } from './store/notes.ts';
import { placeOf } from './store/refs.ts';
import type { Store } from './store/store.ts';
import { Tree } from './tree.ts';
import { type Change, same, type Version } from './version.ts';
import { type WalkOptions, walkTree } from './walk-tree.ts';

const ENTRIES_PER_MS = 300;

type TrackerOptions = Pick<CoverageFacts, 'limits' | 'git' | 'ownFolders' | 'regeneratedTest'>;

function repositoryOf(workspace: Workspace): GitPlaces | undefined {
  const found = findRepository(workspace.root);
  if (!found || !existsSync(`${found.gitDir}/HEAD`)) return undefined;
  const inTree = (folder: string) => workspace.display(realPath(folder));
  return { gitDir: inTree(found.gitDir), commonDir: inTree(found.commonDir) };
}

/** From a subfolder or a linked worktree, commands can write to a repository that lies outside the workspace. */
function rootsOf(workspace: Workspace, repository: GitPlaces | undefined): string[] {
  const gitFolders = repository ? [repository.commonDir, repository.gitDir] : [];
  return ['.', ...outermost([...workspace.added, ...gitFolders.filter(isOutside)])];
}

/** Keeps the tree of one session's workspace, and finds what has changed in it. */
export class Tracker {
  readonly limits: Limits;
  /** Undefined until the first snapshot. */
  tree: Tree | undefined;
  repository: GitPlaces | undefined;
  /** The folders with an entry that the last walk could not look at. */
  blind: string[] = [];
  walkEnded = 0;
  readonly #workspace: Workspace;
  readonly #store: Store;
  readonly #options: TrackerOptions;
  readonly #tracked: TrackedPaths;
  /** The references of the snapshot that the tree began as. */
  #chain: string[] = [];
  #objectsUnchecked = false;

  constructor(workspace: Workspace, store: Store, options: TrackerOptions) {
    this.limits = options.limits;
    this.#workspace = workspace;
    this.#store = store;
    this.#options = options;
    this.#tracked = new TrackedPaths(options.git);
  }

  /** About how long a walk takes. It goes by the tree's size, so that a busy machine does not change what Tarn does. */
  get walkMs(): number {
    return (this.tree?.size ?? 0) / ENTRIES_PER_MS;
  }

  /** Reads what has changed since any session's last snapshot. Gives the new one's reference. */
  async takeSnapshot(signal?: AbortSignal, onReading?: WalkOptions['onReading']): Promise<string> {
    const repository = repositoryOf(this.#workspace);
    const roots = rootsOf(this.#workspace, repository);
    const latest = readNote(this.#store.folder, 'latest');
    const earlier = latest === undefined ? undefined : loadSnapshot(this.#store, latest, roots);
    const snapshot = { tree: new Tree(roots), chain: [], rowCount: 0, ...earlier, repository };
    this.repository = repository;
    await this.#walk(snapshot.tree, this.#coverage(), { reconsiders: true, signal, onReading });
    this.#chain = saveSnapshot(this.#store, snapshot);
    const ref = this.#chain.at(-1) ?? '';
    const isOriginal = this.#workspace.origin === this.#workspace.root;
    if (isOriginal && ref !== latest) writeNote(this.#store.folder, 'latest', ref);
    this.tree = snapshot.tree;
    return ref;
  }

  /** Goes on from an earlier process's snapshot and the changes that it recorded since. Undefined if they are pruned. */
  async resume(ref: string, changesSince: () => Change[][]): Promise<Change[] | undefined> {
    const snapshot = loadSnapshot(this.#store, ref);
    if (!snapshot) return undefined;
    this.#store.open();
    this.tree = snapshot.tree;
    this.repository = snapshot.repository;
    try {
      for (const changes of changesSince()) this.noteAll(changes);
    } catch (error) {
      this.forget();
      if (error instanceof PrunedError) return undefined;
      throw error;
    }
    const changes = await this.walk(false);
    // Format 1 did not record the root's mode.
    return changes.filter(({ path }) => path !== '.');
  }

  forget(): void {
    this.tree = undefined;
  }

  /** What has changed since the last walk. */
  async walk(quick = true): Promise<Change[]> {
    if (!this.tree) return [];
    const coverage = this.#coverage();
    const changes = await this.#walk(this.tree, coverage, { quick });
    return labelled(changes, this.#store, coverage, this.tree);
  }

  /** Finds the git objects that have been written to in place, which a quick walk passes over. */
  async checkObjects(): Promise<Change[]> {
    if (!this.tree || !this.#objectsUnchecked) return [];
    this.#objectsUnchecked = false;
    const coverage = this.#coverage();
    const only = [...this.tree.folders()].filter((path) => coverage.holdsOnlyObjects(path));
    const { changes } = await walkTree(this.tree, this.#store, coverage, { only });
    return labelled(changes, this.#store, coverage, this.tree);
  }

  label(changes: Change[]): Change[] {
    return labelled(changes, this.#store, this.#coverage(), this.tree);
  }

  relabel(steps: Change[][]): Change[][] {
    return relabelled(steps, this.#store, this.#coverage());
  }

  /** Takes in a version that was read apart from a walk. Gives the change, if walks cover that path. */
  note(path: string, version: Version | undefined): Change[] {
    const before = this.tree?.get(path)?.version;
    if (!this.tree?.covers(path) || before?.type === 'skipped' || same(before, version)) return [];
    const changes = [{ path, before, after: version }];
    this.noteAll(changes);
    return this.label(changes);
  }

  /** For changes that no walk has found, and that the next must not find again. */
  noteAll(changes: Change[]): void {
    const { tree } = this;
    if (!tree) return;
    for (const { path, after } of changes.toSorted((a, b) => outerFirst(a.path, b.path))) {
      if (after) tree.set(path, after, undefined, statOf(absolutePath(this.#workspace.root, path))?.ino);
      else tree.remove(path);
      tree.distrust(dirname(path));
      if (after?.type === 'file') this.#store.adopt(after.ref);
    }
  }

  /** The absolute paths in the tree that name this very file. */
  linksTo({ ino, dev }: Stats): string[] {
    const alike = [...(this.tree?.entries() ?? [])].filter(([, { inode }]) => inode === ino);
    return alike.map(([path]) => absolutePath(this.#workspace.root, path)).filter((path) => statOf(path)?.dev === dev);
  }

  /** What it takes to bring back any of git's objects. */
  objectRefs(): string[] {
    const coverage = this.#coverage();
    const folders = [...(this.tree?.folders() ?? [])].filter((path) => coverage.holdsOnlyObjects(path));
    return [...this.#chain, ...folders.flatMap((folder) => this.#refsUnder(folder))];
  }

  packsInUse(): Set<string> {
    return new Set([...this.#chain, ...this.#refsUnder()].map((ref) => placeOf(ref).pack));
  }

  #refsUnder(folder?: string): string[] {
    return [...(this.tree?.entries(folder) ?? [])].flatMap(([, { version }]) =>
      version.type === 'file' ? version.ref : [],
    );
  }

  #coverage(): Coverage {
    const { commonDir, gitDir } = this.repository ?? {};
    const gitRoots = commonDir && gitDir ? [commonDir, gitDir] : [];
    const { root, added } = this.#workspace;
    return new Coverage({ ...this.#options, root, added, tracked: this.#tracked, gitRoots });
  }

  async #walk(tree: Tree, coverage: Coverage, options: WalkOptions): Promise<Change[]> {
    const { changes, blind, passedOver } = await walkTree(tree, this.#store, coverage, options);
    this.blind = blind;
    this.#objectsUnchecked ||= passedOver;
    this.walkEnded = Date.now();
    return changes;
  }
}
