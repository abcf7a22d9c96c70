import { dirname, join } from 'node:path';
import { findProgram } from '../../base/find-program.ts';
import { projectName, realPath } from '../../base/paths.ts';
import { megabytes } from '../../base/wording.ts';
import type { Settings } from '../../config/settings.ts';
import type { Recorder } from '../../journal/recorder.ts';
import type { EventOf, FileCounts } from '../../protocol/index.ts';
import type { Workspace } from '../workspace.ts';
import { AgentsOwn } from './agents-own.ts';
import { AtRisk } from './at-risk.ts';
import { authorsAroundKill, writtenSince } from './authors.ts';
import type { CoverageFacts } from './coverage.ts';
import { LateFinds } from './late-finds.ts';
import { limitsFrom } from './limits.ts';
import { Log } from './log.ts';
import { LogWriter } from './log-writer.ts';
import { Neighbours } from './neighbours.ts';
import { statOf } from './paths.ts';
import { readVersion } from './read-version.ts';
import { ifPossible } from './store/if-possible.ts';
import { NewestTurn } from './store/newest-turn.ts';
import { Pruner } from './store/pruner.ts';
import { Store } from './store/store.ts';
import { Tracker } from './tracker.ts';
import { type Change, same } from './version.ts';

/** A walk that takes longer than this, and than a tenth of its command, waits until the next request is on its way. */
const QUICK_MS = 25;
/** Storing more than this takes long enough for the user to wonder. */
const NOTICEABLE_BYTES = 2 ** 28;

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
  readonly writer: LogWriter;
  readonly tracker: Tracker;
  /** The program, if there is one. */
  readonly git: string | undefined;
  /** Whether a job may have been writing since the last walk. */
  jobsRan = false;
  readonly #options: CheckpointsOptions;
  readonly #neighbours: Neighbours;
  readonly #own: AgentsOwn;
  readonly #atRisk: AtRisk;
  readonly #newestTurn: NewestTurn;
  readonly #lateFinds: LateFinds;
  readonly #pruner: Pruner;
  /** For each call, the length of the log when its command began. The hooks before it have the same id. */
  readonly #loggedBefore = new Map<string, number>();
  /** The command whose changes have yet to be looked for. */
  #pending: { callId: string; ended: number } | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  /** By `performance.now()`. Whatever the user changed before that is kept before a command runs. */
  #turnBegan: number | undefined;
  /** By `performance.now()`. */
  #lastCommandEnded = 0;
  #drafting: Promise<unknown> | undefined;

  constructor(options: CheckpointsOptions) {
    const { workspace, settings, recorder, sessionId, regeneratedTest } = options;
    this.#options = options;
    this.workspace = workspace;
    this.store = new Store(join(settings.data, 'checkpoints', projectName(workspace.origin)));
    this.git = findProgram('git', settings.env, workspace.origin);
    this.tracker = new Tracker(workspace, this.store, {
      limits: limitsFrom(settings.env),
      git: this.git,
      ownFolders: settings.ownFolders,
      regeneratedTest,
    });
    this.log = new Log(this.store, recorder, this.tracker);
    this.#neighbours = new Neighbours(this.store.folder, sessionId, workspace);
    this.#own = new AgentsOwn(workspace.root);
    this.#atRisk = new AtRisk({ workspace, tracker: this.tracker, own: this.#own, regeneratedTest });
    this.#newestTurn = new NewestTurn(this.store, workspace.origin);
    this.writer = new LogWriter({
      workspace,
      recorder,
      sessionId,
      log: this.log,
      tracker: this.tracker,
      neighbours: this.#neighbours,
      own: this.#own,
      newestTurn: this.#newestTurn,
    });
    this.#pruner = new Pruner(this.store, this.tracker.limits.storeBytes, () => ({
      projects: this.#neighbours.projectsInUse(),
      paths: new Set([...this.tracker.packsInUse(), ...this.#newestTurn.paths]),
    }));
    this.#lateFinds = new LateFinds({
      root: workspace.root,
      tracker: this.tracker,
      writer: this.writer,
      authorBetweenCommands: () => (this.jobsRan ? 'unsure' : 'user'),
    });
  }

  /** A repository that the agent made, or a file that it wrote and nobody has touched since. */
  made(absolute: string): boolean {
    return this.#own.made(absolute);
  }

  /** What a command could destroy for good, as of the last walk: a short list of absolute paths that covers it all. */
  unkept(): string[] {
    return this.#atRisk.paths();
  }

  /** Gets the store ready for writing. False if there is no snapshot to go on from. */
  openStore(): boolean {
    if (!this.store.open()) this.tracker.forget();
    return this.tracker.tree !== undefined;
  }

  /** Begins the first snapshot in the background, so that the first step that writes need not wait for it. */
  prepare(): void {
    if (this.workspace.isHomeOrRoot || this.tracker.lookout) return;
    this.openStore();
    this.#joinStore();
    this.#drafting = this.tracker.draftSnapshot().then(() => ifPossible(() => this.#pruner.afterSnapshot()));
  }

  /** The same for all that a command waits for. Call it only during a turn. */
  prepareTurn(): void {
    this.#turnBegan ??= performance.now();
    this.prepare();
    void this.tracker.lookout?.sweepSince(this.#turnBegan);
  }

  /** Begins the look at every file that the end of the turn would wait for. */
  prepareTurnEnd(): void {
    if (this.#lateFinds.areExpected && !this.jobsRan) void this.tracker.lookout?.sweepSince(this.#lastCommandEnded);
  }

  /** Makes sure that all that can be kept is, and that `unkept` is up to date. */
  catchUp(signal?: AbortSignal): Promise<void> {
    return this.#inTurn(() => this.#catchUp(performance.now(), signal));
  }

  ensureSnapshot(): Promise<void> {
    return this.tracker.tree ? this.settle() : this.#inTurn(() => this.#catchUpForStep());
  }

  /**
   * Call before a command, with the absolute paths that it can change if those are known. Gives the function to call
   * after it.
   */
  async aroundCommand(callId: string, signal: AbortSignal, reach?: string[]): Promise<() => Promise<void>> {
    await this.#inTurn(async () => {
      const places = reach?.map((path) => this.workspace.display(realPath(path))) ?? ['.'];
      await this.tracker.lookout?.sweepPlaces(places);
      await this.#catchUpForStep(signal);
    });
    if (!this.tracker.tree) return async () => {};
    const began = Date.now();
    this.#own.beginStep();
    this.#loggedBefore.set(callId, this.log.timeline.all.length);
    this.#neighbours.beginCommand();
    return async () => {
      this.#pending = { callId, ended: Date.now() };
      this.#lastCommandEnded = performance.now();
      this.#lateFinds.noteCommand(callId, began, this.#pending.ended);
      const unnoticedMs = Math.max(QUICK_MS, (Date.now() - began) / 10);
      if (this.tracker.walkMs < unnoticedMs) await this.settle();
      else setTimeout(() => this.settle().catch(() => {}), QUICK_MS);
    };
  }

  /** The same for a tool that names the files that it changes, wherever they are. It seldom needs a walk. */
  aroundEdit(callId: string, files: string[], signal: AbortSignal): Promise<() => Promise<void>> {
    return this.#inTurn(async () => {
      // A file's other hard links change with it, and only a walk can find them.
      const linked = files.flatMap((file) => statOf(file) ?? []).filter((stats) => stats.isFile() && stats.nlink > 1);
      // What looks changed may be the work of an earlier command, which no event has told of.
      const named = files.map((file) => this.workspace.display(file));
      const mayBeUnrecorded = this.#lateFinds.areExpected && this.tracker.lookout?.suspect(named);
      if (!this.openStore() || linked.length || mayBeUnrecorded) await this.#catchUpForStep(signal);
      const otherLinks = linked.flatMap((stats) => this.tracker.linksTo(stats));
      const paths = [...new Set([...files.flatMap(withMissingFolders), ...otherLinks])];
      const look = () => paths.map((path) => this.#look(path));
      const before = look();
      const unsafe = before.find(({ version }) => version?.type === 'large');
      if (unsafe) throw new Error(`${unsafe.path} was left alone, since no copy of it could be kept for undo.`);
      const byUser = before.flatMap(({ path, version }) => this.tracker.note(path, version));
      this.writer.record(byUser, () => 'user');
      this.#own.beginStep();
      this.writer.announceEdits(paths);
      return async () => {
        const changes = look().map(({ path, version }, index): Change => {
          const { version: old, shared } = before[index] ?? {};
          return { path, before: old, after: version, shared };
        });
        const real = changes.filter((change) => !same(change.before, change.after));
        this.writer.recordEdits(real, callId);
      };
    });
  }

  /** What a call has changed. Undefined if that is not known yet: in a large tree the walk comes after the result. */
  changedByCall(callId: string): Pick<EventOf<'checkpoint'>, 'files' | 'count'> | undefined {
    if (this.#pending?.callId === callId) return undefined;
    const sinceItBegan = this.log.timeline.all.slice(this.#loggedBefore.get(callId));
    return sinceItBegan.find((each) => each.callId === callId) ?? { files: [], count: 0 };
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
      this.#turnBegan = undefined;
      const agentWroteUntil = this.jobsRan ? performance.now() : this.#lastCommandEnded;
      if ((this.jobsRan || this.#lateFinds.areExpected) && this.tracker.tree) await this.#catchUp(agentWroteUntil);
      this.#lateFinds.forgetCommands();
      // No work of the user's writes to an object. Their commits and their `git gc` only add and remove.
      this.writer.record(await this.tracker.checkObjects(), ({ before, after }) =>
        before && after ? 'agent' : 'user',
      );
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
      this.writer.recordWalk(changes, authorsAroundKill(this.workspace.root, changes, this.#neighbours.killedAfter));
      this.writer.recordRecovery();
      this.tracker.forget();
      this.#neighbours.leave();
    });
  }

  async close(): Promise<void> {
    await this.#queue;
    this.tracker.forget();
    await this.#drafting;
    this.#neighbours.leave();
    this.store.close();
  }

  /** One at a time, and each only once all that came before it is in the log. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const outcome = this.#queue.then(async () => {
      this.writer.flush();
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
      this.#lateFinds.recordWalk(changes, { callId, authorOf: (change) => (isLate(change) ? 'unsure' : 'agent') });
    } finally {
      this.#pending = undefined;
      this.#neighbours.endCommand();
    }
    this.#pruner.afterStep();
  }

  #catchUpForStep(signal?: AbortSignal): Promise<void> {
    this.#turnBegan ??= performance.now();
    return this.#catchUp(this.#turnBegan, signal);
  }

  /** Also finds what changed without an event before `since`. A whole home folder is not copied. */
  async #catchUp(since: number, signal?: AbortSignal): Promise<void> {
    const { tracker } = this;
    if (this.workspace.isHomeOrRoot) return;
    if (!this.openStore()) return this.#takeSnapshot(since, signal);
    // A slow walk that has only just ended is as good as another, if it saw everything.
    const isJustWalked = tracker.walkMs >= 2 * QUICK_MS && Date.now() - tracker.walkEnded <= QUICK_MS;
    if (isJustWalked && !tracker.lookout?.mayHaveMissed) return;
    await tracker.lookout?.sweepSince(since);
    this.#lateFinds.recordWalk(await tracker.walk());
  }

  #joinStore(): void {
    this.#neighbours.join();
    this.store.fillReserve();
  }

  async #takeSnapshot(since: number, signal?: AbortSignal): Promise<void> {
    const { recorder } = this.#options;
    if (this.log.timeline.interrupted)
      recorder.emit({
        type: 'notice',
        text: 'An earlier undo was cut short, so its files are half restored. The next undo finishes it.',
      });
    this.#joinStore();
    const onReading = (bytes: number) => {
      if (bytes > NOTICEABLE_BYTES)
        recorder.emit({ type: 'notice', text: `Keeping a copy of ${megabytes(bytes)} of files, for undo.` });
    };
    const ref = await this.tracker.takeSnapshot({ signal, onReading }, since);
    this.#neighbours.takeClaims();
    recorder.record({ type: 'snapshot', ref });
    this.#pruner.afterSnapshot();
  }

  #look(absolute: string) {
    const stats = statOf(absolute);
    const shared = (stats?.isFile() && stats.nlink > 1) || undefined;
    return { path: this.workspace.display(absolute), version: readVersion(this.store, absolute, stats), shared };
  }
}

/** A file, after the folders that would have to be made for it. */
function withMissingFolders(file: string): string[] {
  return statOf(dirname(file)) ? [file] : [...withMissingFolders(dirname(file)), file];
}
