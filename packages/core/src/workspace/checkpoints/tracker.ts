import { existsSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { TrackedPaths } from '../../base/ask-git.ts';
import { findRepository } from '../../base/git.ts';
import { outermost, realPath } from '../../base/paths.ts';
import { within } from '../../base/within.ts';
import type { Workspace } from '../workspace.ts';
import { Coverage, type CoverageFacts } from './coverage.ts';
import { labelled, relabelled } from './label.ts';
import type { Limits } from './limits.ts';
import { Lookout } from './lookout.ts';
import { PrunedError } from './operation.ts';
import { absolutePath, isOutside, outerFirst, statOf } from './paths.ts';
import { type GitPlaces, loadSnapshot, type Snapshot, saveSnapshot } from './snapshot.ts';
import { readNote, writeNote } from './store/notes.ts';
import { placeOf } from './store/refs.ts';
import type { Store } from './store/store.ts';
import { Tree } from './tree.ts';
import { type Change, same, type Version } from './version.ts';
import { type WalkOptions, walkTree } from './walk-tree.ts';

/** Storing a file cannot be paused, and a larger one would hold up the model's reply. It waits for the first step. */
const LARGEST_DRAFTED = 16 * 2 ** 20;

type SnapshotOptions = Pick<WalkOptions, 'signal' | 'onReading' | 'largestRead'>;
type TrackerOptions = Pick<CoverageFacts, 'limits' | 'git' | 'ownFolders' | 'regeneratedTest'>;

/** A snapshot that is taken before any step needs it. It counts only once it has been brought up to date. */
interface Draft {
  /** Undefined if it has failed. */
  ready: Promise<Snapshot | undefined>;
  stop: AbortController;
}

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

function refsIn(tree: Tree | undefined, folder?: string): string[] {
  return [...(tree?.entries(folder) ?? [])].flatMap(([, { version }]) => (version.type === 'file' ? version.ref : []));
}

/** Keeps the tree of one session's workspace, and finds what has changed in it. */
export class Tracker {
  readonly limits: Limits;
  /** Undefined until the first snapshot. */
  tree: Tree | undefined;
  /** Set from the moment at which a snapshot is begun. */
  lookout: Lookout | undefined;
  repository: GitPlaces | undefined;
  /** The folders with an entry that the last walk could not look at. */
  blind: string[] = [];
  walkEnded = 0;
  readonly #workspace: Workspace;
  readonly #store: Store;
  readonly #options: TrackerOptions;
  readonly #tracked: TrackedPaths;
  /** The snapshot that the tree began as, or the draft of it. */
  #saved: Snapshot | undefined;
  #objectsUnchecked = false;
  #draft: Draft | undefined;

  constructor(workspace: Workspace, store: Store, options: TrackerOptions) {
    this.limits = options.limits;
    this.#workspace = workspace;
    this.#store = store;
    this.#options = options;
    this.#tracked = new TrackedPaths(options.git);
  }

  /** About how long the next walk takes. */
  get walkMs(): number {
    return this.lookout?.walkMs ?? 0;
  }

  /** Does the work of the first snapshot before it is needed. If that fails, `takeSnapshot` tries again. */
  async draftSnapshot(): Promise<void> {
    const stop = new AbortController();
    const ready = this.#readAll({ signal: stop.signal, largestRead: LARGEST_DRAFTED }).catch(() => undefined);
    this.#draft = { ready, stop };
    await ready;
  }

  /**
   * Reads what has changed since any session's last snapshot. Gives the new one's reference. A draft is used only after
   * a look at all files that began after `since`, a moment of `performance.now()`.
   */
  async takeSnapshot(options: SnapshotOptions = {}, since = performance.now()): Promise<string> {
    const snapshot = (await this.#finishDraft(options, since)) ?? (await this.#readAll(options));
    this.tree = snapshot.tree;
    return snapshot.chain.at(-1) ?? '';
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
    this.#draft?.stop.abort();
    this.#draft = undefined;
    this.lookout?.close();
    this.lookout = undefined;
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
      this.lookout?.revisit(path);
      if (after?.type === 'file') this.#store.adopt(after.ref);
    }
  }

  /** The absolute paths in the tree that name this very file. */
  linksTo({ ino, dev }: Stats): string[] {
    const alike = this.tree?.pathsWithInodes(new Set([ino])) ?? [];
    return alike.map((path) => absolutePath(this.#workspace.root, path)).filter((path) => statOf(path)?.dev === dev);
  }

  /** What it takes to bring back any of git's objects. */
  objectRefs(): string[] {
    const coverage = this.#coverage();
    const folders = [...(this.tree?.folders() ?? [])].filter((path) => coverage.holdsOnlyObjects(path));
    return [...(this.#saved?.chain ?? []), ...folders.flatMap((folder) => refsIn(this.tree, folder))];
  }

  packsInUse(): Set<string> {
    const refs = [...(this.#saved?.chain ?? []), ...refsIn(this.tree ?? this.#saved?.tree)];
    return new Set(refs.map((ref) => placeOf(ref).pack));
  }

  #coverage(): Coverage {
    const { commonDir, gitDir } = this.repository ?? {};
    const gitRoots = commonDir && gitDir ? [commonDir, gitDir] : [];
    const { root, added } = this.#workspace;
    return new Coverage({ ...this.#options, root, added, tracked: this.#tracked, gitRoots });
  }

  async #readAll(options: SnapshotOptions): Promise<Snapshot> {
    const repository = repositoryOf(this.#workspace);
    const roots = rootsOf(this.#workspace, repository);
    const latest = readNote(this.#store.folder, 'latest');
    const earlier = latest === undefined ? undefined : loadSnapshot(this.#store, latest, roots);
    const snapshot = { tree: new Tree(roots), chain: [], rowCount: 0, ...earlier, repository };
    this.repository = repository;
    this.lookout?.close();
    this.lookout = new Lookout(this.#workspace.root, snapshot.tree);
    const addedBefore = this.#store.added;
    try {
      await this.#walk(snapshot.tree, this.#coverage(), { ...options, reconsiders: true });
    } catch (error) {
      // The next snapshot then goes on from here, and does not store the same files again.
      if (options.signal?.aborted && this.#store.added > addedBefore && !this.tree) this.#save(snapshot);
      throw error;
    }
    return this.#save(snapshot);
  }

  /** Undefined if there is no draft, or it is of no use. */
  async #finishDraft(options: SnapshotOptions, since: number): Promise<Snapshot | undefined> {
    const { signal } = options;
    const draft = this.#draft;
    if (!draft) return undefined;
    // An interrupt ends the wait, and leaves the draft for the next turn.
    await within(Number.POSITIVE_INFINITY, draft.ready, signal);
    signal?.throwIfAborted();
    this.#draft = undefined;
    const snapshot = await draft.ready;
    if (!snapshot || !isDeepStrictEqual(snapshot.repository, repositoryOf(this.#workspace))) return undefined;
    await this.lookout?.sweepSince(since);
    await this.#walk(snapshot.tree, this.#coverage(), { ...options, reconsiders: true });
    return this.#save(snapshot);
  }

  #save(walked: Snapshot): Snapshot {
    const snapshot = saveSnapshot(this.#store, walked);
    const ref = snapshot.chain.at(-1) ?? '';
    const isOriginal = this.#workspace.origin === this.#workspace.root;
    if (isOriginal && ref !== walked.chain.at(-1)) writeNote(this.#store.folder, 'latest', ref);
    this.#saved = snapshot;
    return snapshot;
  }

  async #walk(tree: Tree, coverage: Coverage, options: WalkOptions): Promise<Change[]> {
    const { lookout } = this;
    const changes: Change[] = [];
    let guide = await lookout?.guide();
    try {
      do {
        const walked = await walkTree(tree, this.#store, coverage, { ...options, guide });
        for (const change of walked.changes) changes.push(change);
        this.blind = walked.blind;
        this.#objectsUnchecked ||= walked.passedOver;
        guide = lookout?.learn(walked);
      } while (guide);
    } catch (error) {
      // The events that it had not followed yet are gone.
      lookout?.close();
      throw error;
    }
    this.walkEnded = Date.now();
    return changes;
  }
}
