import type { Recorder } from '../../journal/recorder.ts';
import type { EventOf } from '../../protocol/index.ts';
import type { Workspace } from '../workspace.ts';
import type { AgentsOwn } from './agents-own.ts';
import { type Author, type AuthorOf, weighNeighbours } from './authors.ts';
import { Refs, refChangesIn } from './git/refs.ts';
import { otherWorktreeTest } from './git/worktrees.ts';
import { isIncidental } from './label.ts';
import type { Heading, Log } from './log.ts';
import type { Claim, Neighbours } from './neighbours.ts';
import type { Operation } from './operation.ts';
import { absolutePath } from './paths.ts';
import type { NewestTurn } from './store/newest-turn.ts';
import type { Tracker } from './tracker.ts';
import { type Change, fingerprint } from './version.ts';

/** An undo or a redo, apart from its changes. */
export type Reversal = Omit<EventOf<'undo_start'>, 'type' | 'ref'>;

interface Parts {
  workspace: Workspace;
  recorder: Recorder;
  sessionId: string;
  log: Log;
  tracker: Tracker;
  neighbours: Neighbours;
  own: AgentsOwn;
  newestTurn: NewestTurn;
}

/** Writes changes to the log under their true authors, and tells other sessions of this one's. */
export class LogWriter {
  readonly #parts: Parts;
  /** What has been found, and could not be written yet. */
  readonly #unwritten: [Heading, Operation][] = [];

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** What a walk finds is the work of `usualAuthor`, unless another session or another worktree accounts for it. */
  recordWalk(changes: Change[], usualAuthor: AuthorOf, callId?: string): void {
    const { neighbours, workspace } = this.#parts;
    const claims = neighbours.takeClaims();
    if (!changes.length) return;
    const neighboursVerdict = weighNeighbours(workspace.root, changes, claims, neighbours.running());
    const authorOf = (change: Change): Author => {
      const usual = usualAuthor(change);
      return usual === 'user' ? usual : (neighboursVerdict(change) ?? usual);
    };
    const isOtherWorktrees = this.#otherWorktreeTest(changes);
    const theirs = new Set(changes.filter((change) => isOtherWorktrees(change) && authorOf(change) !== 'user'));
    const rest = changes.filter((change) => !theirs.has(change));
    const own = rest.filter((change) => authorOf(change) === 'agent');
    this.#tell('command', own);
    if (theirs.size) this.#enqueue({ by: 'unsure', incidental: true }, [...theirs]);
    this.record(rest, authorOf, callId);
  }

  /** One operation for each author. */
  record(all: Change[], authorOf: AuthorOf, callId?: string): void {
    for (const by of ['user', 'unsure', 'agent'] as const) {
      const changes = all.filter((change) => authorOf(change) === by);
      if (!changes.length) continue;
      if (by === 'agent') this.#parts.own.note(changes);
      const incidental = (by !== 'user' && changes.every(isIncidental)) || undefined;
      this.#enqueue({ by, callId: by === 'agent' ? callId : undefined, incidental }, changes);
    }
    this.flush();
  }

  /** Another session's walk can come between a write and the record of it, so they hear of it beforehand. */
  announceEdits(paths: string[]): void {
    const changes = paths.map((path) => ({ path }));
    this.#tell('planned', changes);
  }

  /** For changes that Tarn itself makes for the agent, and that no walk must then take for the user's. */
  recordEdits(changes: Change[], callId?: string): void {
    const { tracker } = this.#parts;
    tracker.noteAll(changes);
    this.#tell('exact', changes);
    this.record(tracker.label(changes), () => 'agent', callId);
  }

  recordRecovery(): void {
    this.#write({ by: 'user', recovered: true }, { changes: [], refs: [] });
  }

  /** Writes down an undo or a redo before it changes anything, so that the next one can finish it. */
  beginReversal(reversal: Reversal, operation: Operation): void {
    const { log, newestTurn, recorder } = this.#parts;
    const ref = log.store.putJson(operation);
    newestTurn.holdReversal(ref, operation.changes);
    recorder.record({ ...reversal, type: 'undo_start', ref });
    this.#tell('planned', operation.changes);
  }

  /** `done` is what it has really changed. */
  endReversal({ by, reverses, paths }: Reversal, done: Operation): void {
    const { log, newestTurn, tracker } = this.#parts;
    tracker.noteAll(done.changes);
    this.#tell('exact', done.changes);
    const ref = log.store.putJson(done);
    newestTurn.holdReversal(ref, done.changes);
    log.append({ by, reverses, paths }, ref, done);
  }

  /** If this fails, as on a full disk, what is left waits for the next call. */
  flush(): void {
    for (let next = this.#unwritten[0]; next; next = this.#unwritten[0]) {
      this.#write(...next);
      this.#unwritten.shift();
    }
  }

  #tell(kind: Claim['kind'], changes: Change[]): void {
    const { neighbours, workspace } = this.#parts;
    const claimOf = ({ path, before, after }: Change): Claim => ({
      kind,
      path: absolutePath(workspace.root, path),
      before: fingerprint(before),
      after: fingerprint(after),
    });
    if (changes.length) neighbours.tell(() => changes.map(claimOf));
  }

  #otherWorktreeTest(changes: Change[]): (change: Change) => boolean {
    const { tracker, log, workspace, own } = this.#parts;
    const { tree, repository } = tracker;
    if (!tree || !repository || !changes.some(({ gitDir }) => gitDir)) return () => false;
    const created = new Set(changes.flatMap(({ path, before }) => (before ? [] : path)));
    return otherWorktreeTest(repository, {
      tree,
      refs: new Refs(log.store, (path) => tree.get(path)?.version),
      folders: workspace.folders,
      isNew: (path) => created.has(path) || own.isFromThisTurn(path),
    });
  }

  #enqueue(heading: Heading, changes: Change[]): void {
    const { tracker, log } = this.#parts;
    const unchanged = (path: string) => tracker.tree?.get(path)?.version;
    const refs = heading.by === 'user' ? [] : refChangesIn(log.store, changes, unchanged);
    this.#unwritten.push([heading, { changes, refs }]);
  }

  #write(heading: Heading, operation: Operation): void {
    const { log, workspace, sessionId, tracker, newestTurn } = this.#parts;
    const ref = log.store.putJson(operation);
    const isCopy = workspace.root !== workspace.origin;
    if (heading.by !== 'user' && !heading.incidental && !isCopy) {
      const objects = operation.refs.length ? tracker.objectRefs() : [];
      newestTurn.holdStep(`${sessionId} ${log.timeline.prompt.id}`, [ref, ...objects], operation.changes);
    }
    log.append(heading, ref, operation);
  }
}
