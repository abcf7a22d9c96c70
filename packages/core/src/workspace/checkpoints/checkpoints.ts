import { dirname, join } from 'node:path';
import { findProgram } from '../../base/find-program.ts';
import { projectName } from '../../base/paths.ts';
import { megabytes } from '../../base/wording.ts';
import type { Settings } from '../../config/settings.ts';
import type { Recorder } from '../../journal/recorder.ts';
import type { EventOf, FileCounts } from '../../protocol/index.ts';
import type { Workspace } from '../workspace.ts';
import { AgentsOwn } from './agents-own.ts';
import { type Author, type AuthorOf, authorsAroundKill, weighNeighbours, writtenSince } from './authors.ts';
import type { CoverageFacts } from './coverage.ts';
import { Refs, refChangesIn } from './git/refs.ts';
import { otherWorktreeTest } from './git/worktrees.ts';
import { fewestGuards } from './guarded.ts';
import { isIncidental } from './label.ts';
import { limitsFrom } from './limits.ts';
import { type Heading, Log } from './log.ts';
import { type Claim, Neighbours } from './neighbours.ts';
import type { Operation } from './operation.ts';
import { absolutePath, statOf } from './paths.ts';
import { readVersion } from './read-version.ts';
import { NewestTurn } from './store/newest-turn.ts';
import { isPruneOverdue, prune } from './store/prune.ts';
import { Store } from './store/store.ts';
import { Tracker } from './tracker.ts';
import { type Change, fingerprint, isMadeByTools, same } from './version.ts';

/** A walk that takes longer than this, and than a tenth of its command, waits until the next request is on its way. */
const QUICK_MS = 25;
/** Storing more than this takes long enough for the user to wonder. */
const NOTICEABLE_BYTES = 2 ** 28;
/** The store is pruned whenever a session has added this share of its limit. */
const PRUNE_SHARE = 1 / 20;

export interface CheckpointsOptions {
  workspace: Workspace;
  settings: Settings;
  recorder: Recorder;
  sessionId: string;
  regeneratedTest: CoverageFacts['regeneratedTest'];
}

/** Records what each of the agent's steps changes, apart from what changes between them. */
export class Checkpoints {
  readonly workspace: Workspace;
  readonly store: Store;
  readonly log: Log;
  readonly tracker: Tracker;
  /** The program, if there is one. */
  readonly git: string | undefined;
  /** Whether a job may have been writing since the last walk. */
  jobsRan = false;
  readonly #options: CheckpointsOptions;
  readonly #neighbours: Neighbours;
  readonly #own: AgentsOwn;
  readonly #newestTurn: NewestTurn;
  #stepBegan = 0;
  /** For each call, the length of the log when its command began. The hooks before it have the same id. */
  readonly #loggedBefore = new Map<string, number>();
  /** The command whose changes have yet to be looked for. */
  #pending: { callId: string; ended: number } | undefined;
  /** What has been found, and could not be written to the log yet. */
  readonly #unwritten: [Heading, Operation][] = [];
  #queue: Promise<unknown> = Promise.resolve();
  #addedAtLastPrune = 0;

  constructor(options: CheckpointsOptions) {
    const { workspace, settings, recorder, sessionId, regeneratedTest } = options;
    this.#options = options;
    this.workspace = workspace;
    this.store = new Store(join(settings.data, 'checkpoints', projectName(workspace.origin)));
    this.log = new Log(this.store, recorder);
    this.git = findProgram('git', settings.env, workspace.origin);
    this.tracker = new Tracker(workspace, this.store, {
      limits: limitsFrom(settings.env),
      git: this.git,
      ownFolders: settings.ownFolders,
      regeneratedTest,
    });
    this.#neighbours = new Neighbours(this.store.folder, sessionId, workspace.root);
    this.#own = new AgentsOwn(workspace.root);
    this.#newestTurn = new NewestTurn(this.store, workspace.origin);
  }

  /** A repository that the agent made, or a likely secret that it wrote and nobody has touched since. */
  made(absolute: string): boolean {
    return this.#own.made(absolute);
  }

  /** What a command could destroy for good, as of the last walk: a short list of absolute paths that covers it all. */
  unkept(): string[] {
    const { root, isHomeOrRoot } = this.workspace;
    if (isHomeOrRoot) return [root];
    const precious = [...(this.tracker.tree?.unkept ?? [])].flatMap(([path, version]) =>
      isMadeByTools(version) || this.#own.isFromThisTurn(version.id) ? [] : path,
    );
    const isSaidRegenerated = this.#options.regeneratedTest();
    const paths = [...precious, ...this.tracker.blind].filter((path) => !isSaidRegenerated(absolutePath(root, path)));
    return fewestGuards(paths).map((path) => absolutePath(root, path));
  }

  /** Gets the store ready for writing. False if there is no snapshot to go on from. */
  openStore(): boolean {
    if (!this.store.open()) this.tracker.forget();
    return this.tracker.tree !== undefined;
  }

  /** Makes sure that all that can be kept is, and that `unkept` is up to date. */
  catchUp(signal?: AbortSignal): Promise<void> {
    return this.#inTurn(() => this.#catchUp(signal));
  }

  ensureSnapshot(): Promise<void> {
    return this.tracker.tree ? this.settle() : this.catchUp();
  }

  /** Call before a command. Gives the function to call after it. */
  async aroundCommand(callId: string, signal: AbortSignal): Promise<() => Promise<void>> {
    await this.catchUp(signal);
    if (!this.tracker.tree) return async () => {};
    this.#stepBegan = Date.now();
    this.#loggedBefore.set(callId, this.log.timeline.all.length);
    this.#neighbours.beginCommand();
    return async () => {
      this.#pending = { callId, ended: Date.now() };
      const unnoticedMs = Math.max(QUICK_MS, (Date.now() - this.#stepBegan) / 10);
      if (this.tracker.walkMs < unnoticedMs) await this.settle();
      else setTimeout(() => this.settle().catch(() => {}), QUICK_MS);
    };
  }

  /** The same for a tool that names the files that it changes, wherever they are. It needs no walk. */
  aroundEdit(callId: string, files: string[], signal: AbortSignal): Promise<() => Promise<void>> {
    return this.#inTurn(async () => {
      if (!this.openStore()) await this.#catchUp(signal);
      const paths = [...new Set(files.flatMap(withMissingFolders))];
      const look = () => paths.map((path) => this.#look(path));
      const before = look();
      const unsafe = before.find(({ version }) => version?.type === 'large');
      if (unsafe) throw new Error(`${unsafe.path} was left alone, since no copy of it could be kept for undo.`);
      const byUser = before.flatMap(({ path, version }) => this.tracker.note(path, version));
      this.#record(byUser, () => 'user');
      this.#stepBegan = Date.now();
      this.#neighbours.tell(() => paths.map((path) => ({ kind: 'planned', path })));
      return async () => {
        const changes = look().map(({ path, version }, index): Change => {
          const { version: old, shared } = before[index] ?? {};
          return { path, before: old, after: version, shared };
        });
        this.recordEdits(
          changes.filter((change) => !same(change.before, change.after)),
          callId,
        );
      };
    });
  }

  /** Records changes that Tarn itself has made for the agent, so that no walk takes them for the user's. */
  recordEdits(changes: Change[], callId?: string): void {
    this.#noteOwnWork(changes);
    this.#record(this.tracker.label(changes), () => 'agent', callId);
  }

  /** Writes down an undo or a redo before it changes anything, so that the next one can finish it. */
  beginReversal(start: Omit<EventOf<'undo_start'>, 'type' | 'ref'>, operation: Operation): void {
    const ref = this.store.putJson(operation);
    this.#newestTurn.holdReversal(ref, operation.changes);
    this.#options.recorder.record({ ...start, type: 'undo_start', ref });
    this.#neighbours.tell(() => this.#claims('planned', operation.changes));
  }

  /** `done` is what it has really changed. */
  endReversal({ by, reverses, paths }: Omit<EventOf<'undo_start'>, 'type' | 'ref'>, done: Operation): void {
    this.#noteOwnWork(done.changes);
    const ref = this.store.putJson(done);
    this.#newestTurn.holdReversal(ref, done.changes);
    this.log.append({ by, reverses, paths }, ref, done);
  }

  /** What a call has changed. Undefined if that is not known yet: in a large tree the walk comes after the result. */
  changedByCall(callId: string): Pick<EventOf<'checkpoint'>, 'files' | 'count'> | undefined {
    if (this.#pending?.callId === callId) return undefined;
    const sinceItBegan = this.log.timeline.all.slice(this.#loggedBefore.get(callId));
    const last = sinceItBegan.find((each) => each.callId === callId);
    return { files: last?.files ?? [], count: last?.count ?? 0 };
  }

  /** The session's net changes. */
  async changedFiles(): Promise<FileCounts[]> {
    await this.settle();
    return this.log.sessionFiles();
  }

  /** Call before anything that relies on the log being complete. */
  settle(): Promise<void> {
    return this.#inTurn(async () => {});
  }

  endTurn(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.jobsRan && this.tracker.tree) await this.#catchUp();
      this.#record(await this.tracker.checkObjects(), () => 'agent');
      this.#own.endTurn();
    });
  }

  /** After a kill, what has changed since the last checkpoint may be the unfinished command's doing. */
  recover(): Promise<void> {
    return this.#inTurn(async () => {
      const { snapshots, all } = this.log.timeline;
      const { ref = '', from = 0 } = snapshots.at(-1) ?? {};
      const since = () => all.slice(from).map((checkpoint) => this.log.read(checkpoint).changes);
      const changes = await this.tracker.resume(ref, since);
      if (!changes) return;
      this.#recordWalk(changes, authorsAroundKill(this.workspace.root, changes, this.#neighbours.killedAfter));
      this.#write({ by: 'user', recovered: true }, { changes: [], refs: [] });
      this.tracker.forget();
      this.#neighbours.leave();
    });
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#neighbours.leave();
    this.store.close();
  }

  /** One at a time, and each after the last command's changes have been recorded. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const outcome = this.#queue.then(async () => {
      this.#flush();
      await this.#recordPendingCall();
      return work();
    });
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  async #recordPendingCall(): Promise<void> {
    if (!this.#pending) return;
    const { callId, ended } = this.#pending;
    try {
      const changes = await this.tracker.walk();
      // Once the command has ended, only a job that it left or the user can have written a file.
      const isLate = (change: Change) => !change.gitDir && writtenSince(this.workspace.root, change, ended);
      this.#recordWalk(changes, (change) => (isLate(change) ? 'unsure' : 'agent'), callId);
    } finally {
      this.#pending = undefined;
      this.#neighbours.endCommand();
    }
    if (this.store.added - this.#addedAtLastPrune > this.tracker.limits.storeBytes * PRUNE_SHARE) this.#prune();
  }

  /** A whole home folder is not copied. */
  async #catchUp(signal?: AbortSignal): Promise<void> {
    if (this.workspace.isHomeOrRoot) return;
    if (!this.openStore()) return this.#takeSnapshot(signal);
    // A slow walk that has only just ended is as good as another.
    if (this.tracker.walkMs >= 2 * QUICK_MS && Date.now() - this.tracker.walkEnded <= QUICK_MS) return;
    this.#recordWalk(await this.tracker.walk(), () => (this.jobsRan ? 'unsure' : 'user'));
  }

  async #takeSnapshot(signal?: AbortSignal): Promise<void> {
    const { recorder } = this.#options;
    this.#neighbours.join();
    this.store.fillReserve();
    const ref = await this.tracker.takeSnapshot(signal, (bytes) => {
      if (bytes > NOTICEABLE_BYTES)
        recorder.emit({ type: 'notice', text: `Keeping a copy of ${megabytes(bytes)} of files, for undo.` });
    });
    this.#neighbours.takeClaims();
    recorder.record({ type: 'snapshot', ref });
    if (isPruneOverdue(this.store) || this.store.added > this.tracker.limits.storeBytes * PRUNE_SHARE) this.#prune();
  }

  #prune(): void {
    this.#addedAtLastPrune = this.store.added;
    const inUse = {
      projects: this.#neighbours.projectsInUse(),
      paths: new Set([...this.tracker.packsInUse(), ...this.#newestTurn.paths]),
    };
    prune(this.store, this.tracker.limits.storeBytes, inUse);
  }

  #look(absolute: string) {
    const stats = statOf(absolute);
    const shared = (stats?.isFile() && stats.nlink > 1) || undefined;
    return { path: this.workspace.display(absolute), version: readVersion(this.store, absolute, stats), shared };
  }

  #claims(kind: Claim['kind'], changes: Change[]): Claim[] {
    return changes.map(({ path, before, after }) => ({
      kind,
      path: absolutePath(this.workspace.root, path),
      before: fingerprint(before),
      after: fingerprint(after),
    }));
  }

  #noteOwnWork(changes: Change[]): void {
    this.tracker.noteAll(changes);
    this.#neighbours.tell(() => this.#claims('exact', changes));
  }

  /** What a walk finds is the work of `usualAuthor`, unless another session or another worktree accounts for it. */
  #recordWalk(changes: Change[], usualAuthor: AuthorOf, callId?: string): void {
    const claims = this.#neighbours.takeClaims();
    if (!changes.length) return;
    const neighboursVerdict = weighNeighbours(this.workspace.root, changes, claims, this.#neighbours.running());
    const authorOf = (change: Change): Author => {
      const usual = usualAuthor(change);
      return usual === 'user' ? usual : (neighboursVerdict(change) ?? usual);
    };
    const isOtherWorktrees = this.#otherWorktreeTest(changes);
    const theirs = changes.filter((change) => isOtherWorktrees(change) && authorOf(change) !== 'user');
    const theirSet = new Set(theirs);
    const rest = changes.filter((change) => !theirSet.has(change));
    this.#neighbours.tell(() =>
      this.#claims(
        'command',
        rest.filter((change) => authorOf(change) === 'agent'),
      ),
    );
    if (theirs.length) this.#enqueue({ by: 'unsure', incidental: true }, theirs);
    this.#record(rest, authorOf, callId);
  }

  #otherWorktreeTest(changes: Change[]): (change: Change) => boolean {
    const { tree, repository } = this.tracker;
    if (!tree || !repository || !changes.some(({ gitDir }) => gitDir)) return () => false;
    const created = new Set(changes.flatMap(({ path, before }) => (before ? [] : path)));
    return otherWorktreeTest(repository, {
      tree,
      refs: new Refs(this.store, (path) => tree.get(path)?.version),
      root: this.workspace.root,
      isNew: (path) => created.has(path) || this.#own.isFromThisTurn(path),
    });
  }

  #record(all: Change[], authorOf: AuthorOf, callId?: string): void {
    for (const by of ['user', 'unsure', 'agent'] as const) {
      const changes = all.filter((change) => authorOf(change) === by);
      if (!changes.length) continue;
      if (by === 'agent') this.#own.note(changes, this.#stepBegan);
      const incidental = (by !== 'user' && changes.every(isIncidental)) || undefined;
      this.#enqueue({ by, callId: by === 'agent' ? callId : undefined, incidental }, changes);
    }
    this.#flush();
  }

  #enqueue(heading: Heading, changes: Change[]): void {
    const unchanged = (path: string) => this.tracker.tree?.get(path)?.version;
    const refs = heading.by === 'user' ? [] : refChangesIn(this.store, changes, unchanged);
    this.#unwritten.push([heading, { changes, refs }]);
  }

  /** If this fails, as on a full disk, no further step begins until it has succeeded. */
  #flush(): void {
    for (let next = this.#unwritten[0]; next; next = this.#unwritten[0]) {
      this.#write(...next);
      this.#unwritten.shift();
    }
  }

  #write(heading: Heading, operation: Operation): void {
    const ref = this.store.putJson(operation);
    const { root, origin } = this.workspace;
    if (heading.by !== 'user' && !heading.incidental && root === origin) {
      const turn = `${this.#options.sessionId} ${this.log.timeline.prompt.id}`;
      const objects = operation.refs.length ? this.tracker.objectRefs() : [];
      this.#newestTurn.holdStep(turn, [ref, ...objects], operation.changes);
    }
    this.log.append(heading, ref, operation);
  }
}

/** A file, after the folders that would have to be made for it. */
function withMissingFolders(file: string): string[] {
  return statOf(dirname(file)) ? [file] : [...withMissingFolders(dirname(file)), file];
}
