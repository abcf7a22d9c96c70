import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../protocol/failure.ts';
import type { Entry, EventOf } from '../../protocol/index.ts';
import type { Checkpoints } from '../../workspace/checkpoints/checkpoints.ts';
import { gitRootOf } from '../../workspace/checkpoints/git/layout.ts';
import { PrunedError } from '../../workspace/checkpoints/operation.ts';
import { ancestorsOf, isOutside, onDisk, statOf } from '../../workspace/checkpoints/paths.ts';
import { loadSnapshot, type Snapshot } from '../../workspace/checkpoints/snapshot.ts';
import { hashOf } from '../../workspace/checkpoints/store/refs.ts';
import type { Tree } from '../../workspace/checkpoints/tree.ts';
import { overwrite } from '../../workspace/checkpoints/undo/overwrite.ts';
import { type Change, isFolder, isUnkept, same, type Version } from '../../workspace/checkpoints/version.ts';
import { ignoreTest } from '../../workspace/walk.ts';
import { type GitState, restoreGitState, writeGitState } from './recorded-git.ts';

const PRUNED = "This session's starting snapshot has been pruned from the store, so it cannot be replayed.";
const INSTALLATION = /(^|\/)(node_modules|\.?v?env)$/;

const isKeptInside = ({ path, gitDir, before, after }: Change) =>
  !isOutside(path) && !gitDir && !isUnkept(before) && !isUnkept(after);

/** The moves of what has no content in the store. */
function unkeptMoves(changes: Change[]): { from: string; to: string }[] {
  const left = new Map(changes.flatMap(({ path, before }) => (isUnkept(before) ? [[before.id, path]] : [])));
  return changes.flatMap(({ path: to, after }) => {
    const from = isUnkept(after) ? left.get(after.id) : undefined;
    return from && !isOutside(from) && !isOutside(to) ? { from, to } : [];
  });
}

/** What makes `now` into `then`. It leaves what the recording did not keep, and repositories that both have. */
function differences(now: Tree, then: Tree): Change[] {
  const paths = new Set([now, then].flatMap((tree) => Array.from(tree.entries('.'), ([path]) => path)));
  return [...paths].flatMap((path) => {
    const before = now.get(path)?.version;
    const after = then.get(path)?.version;
    if (path === '.' || same(before, after)) return [];
    const gitRoot = gitRootOf(path, []);
    const isInBoth = gitRoot !== undefined && now.get(gitRoot) && then.get(gitRoot);
    const isUnknown = [path, ...ancestorsOf(path)].some((each) => then.unkept.has(each));
    return isInBoth || isUnknown ? [] : { path, before, after };
  });
}

/** The files of a recording: brings the copy to each state that they had, and says what a step changed. */
export class RecordedFiles {
  readonly #checkpoints: Checkpoints;
  readonly #root: string;
  readonly #gitDir: string | undefined;
  readonly #entries: Entry[];
  /** For each call, the references of what it changed. */
  readonly #refsByCall = new Map<string, string[]>();
  /** What changed the files apart from the agent's steps, in order, and has yet to be done to the copy. */
  readonly #outside: (Entry & EventOf<'snapshot' | 'checkpoint'>)[] = [];

  constructor(checkpoints: Checkpoints, entries: Entry[], gitDir: string | undefined) {
    this.#checkpoints = checkpoints;
    this.#root = checkpoints.workspace.root;
    this.#gitDir = gitDir;
    this.#entries = entries;
    const endedCalls = new Set(entries.flatMap((entry) => (entry.type === 'tool_result' ? entry.callId : [])));
    for (const entry of entries) {
      const isOfStep = entry.type === 'checkpoint' && (entry.by === 'agent' || entry.by === 'attempt');
      if (isOfStep && entry.callId && endedCalls.has(entry.callId)) {
        this.#refsByCall.set(entry.callId, [...this.refsOf(entry.callId), entry.ref]);
      } else if (entry.type === 'checkpoint' || entry.type === 'snapshot') {
        this.#outside.push(entry);
      }
    }
  }

  refsOf(callId: string): string[] {
    return this.#refsByCall.get(callId) ?? [];
  }

  /** Makes the copy what the workspace was at the first snapshot, git's refs included. */
  async goToStart(recordedRoot: string): Promise<void> {
    const [first] = this.#outside;
    if (first?.type !== 'snapshot') return;
    const { store } = this.#checkpoints;
    const snapshot = this.#snapshot(first.ref);
    for (const entry of this.#entries.toReversed()) {
      if (entry.type !== 'checkpoint') continue;
      for (const { from, to } of unkeptMoves(this.#changes(entry.ref))) this.#move(to, from);
    }
    this.#outside.shift();
    await this.#restore(snapshot);
    restoreGitState(store, snapshot, recordedRoot, { root: this.#root, gitDir: this.#gitDir });
    // Format 1 kept git's state apart from the snapshot.
    if (first.git && this.#gitDir) writeGitState(store, store.getJson<GitState>(first.git) ?? [], this.#gitDir);
  }

  /** Does to the copy what the user did up to the entry with this id. */
  async catchUpTo(id: number): Promise<void> {
    const later = this.#outside.findIndex((entry) => entry.id > id);
    for (const entry of this.#outside.splice(0, later < 0 ? this.#outside.length : later)) {
      if (entry.type === 'checkpoint') this.#apply(entry.ref);
      else await this.#restore(this.#snapshot(entry.ref));
    }
  }

  /** Makes the changes of a call that is not run again. */
  applyChangesOf(callId: string): void {
    for (const ref of this.refsOf(callId)) this.#apply(ref);
  }

  /** Changes as text that is the same whenever they are. Ignored files are logs and caches, which differ from run to run. */
  describe(refs: string[]): string {
    const changes = refs.flatMap((ref) => this.#changes(ref));
    const parents = new Set(changes.map(({ path }) => dirname(path)));
    const isIgnored = ignoreTest(this.#root);
    const counts = ({ path, before, after }: Change) =>
      isFolder(after ?? before) ? !parents.has(path) && !isIgnored(`${path}/`) : !isIgnored(path);
    return changes
      .filter((change) => isKeptInside(change) && counts(change))
      .map(({ path, after }) => `${path}: ${this.#describeVersion(after)}\n`)
      .sort()
      .join('');
  }

  #describeVersion(version: Version | undefined): string {
    if (!version) return 'deleted';
    if (version.type === 'link') return `link to ${version.target}`;
    if (version.type !== 'file') return version.type;
    const bytes = this.#checkpoints.store.get(version.ref);
    const content = bytes && !bytes.includes(0) ? bytes.toString() : hashOf(version.ref);
    return `${version.mode & 0o100 ? 'executable' : 'file'}\n${content}`;
  }

  async #restore({ tree }: Snapshot): Promise<void> {
    const { tracker } = this.#checkpoints;
    this.#checkpoints.openStore();
    await tracker.takeSnapshot();
    const changes = tracker.tree ? differences(tracker.tree, tree) : [];
    // The replay's own record starts from the state that it is about to be given.
    tracker.forget();
    // What is not kept and has appeared since goes too, but for installations, which a replay could not make again.
    for (const { path, before, after } of changes) {
      if (isUnkept(before) && (after || !INSTALLATION.test(path)))
        rmSync(onDisk(join(this.#root, path)), { recursive: true, force: true });
    }
    this.#overwrite(changes.filter(({ before, after }) => after || !isUnkept(before)));
  }

  #apply(ref: string): void {
    const changes = this.#changes(ref);
    for (const { from, to } of unkeptMoves(changes)) this.#move(from, to);
    this.#overwrite(changes.filter(isKeptInside));
  }

  #overwrite(changes: Change[]): void {
    this.#checkpoints.openStore();
    const failures = overwrite(this.#checkpoints.store, this.#root, changes);
    if (failures.some(({ kind }) => kind === 'pruned')) throw new UsageError(PRUNED);
  }

  /** Does nothing where a link would lead it out of the copy. */
  #move(from: string, to: string): void {
    const source = join(this.#root, from);
    const target = join(this.#root, to);
    const folders = [from, to].flatMap((path) => [...ancestorsOf(path)]);
    const isDirect = folders.every((folder) => statOf(join(this.#root, folder))?.isDirectory() ?? true);
    if (!isDirect || !statOf(source) || statOf(target)) return;
    mkdirSync(onDisk(dirname(target)), { recursive: true });
    renameSync(onDisk(source), onDisk(target));
  }

  #snapshot(ref: string): Snapshot {
    const snapshot = loadSnapshot(this.#checkpoints.store, ref);
    if (!snapshot) throw new UsageError(PRUNED);
    return snapshot;
  }

  #changes(ref: string): Change[] {
    try {
      return this.#checkpoints.log.read({ ref }).changes;
    } catch (error) {
      throw error instanceof PrunedError ? new UsageError(PRUNED) : error;
    }
  }
}
