import { addTo } from '../base/lists.ts';
import type { Entry, EventOf } from '../protocol/index.ts';

/** What began a turn: a prompt, or the user's revert of a change. */
interface Prompt {
  id: number;
  text: string;
  isRevert?: boolean;
}

export type Checkpoint = Entry & EventOf<'checkpoint'> & { prompt: Prompt };

/** Whether an undo or a redo reaches this path. */
function reaches({ paths }: Checkpoint, path: string): boolean {
  return paths?.some((each) => path === each || path.startsWith(`${each}/`)) ?? true;
}

/** A session's checkpoints, and which of them are in force. An undo reverses the agent's, and a redo reverses an undo. */
export class Timeline {
  readonly all: Checkpoint[] = [];
  /** The steps of winning attempts. They were taken in copies, so they are only there to be read. */
  readonly inCopies: Checkpoint[] = [];
  /** By the id of the call that made them. A call has several if its hooks change files too. */
  readonly byCall = new Map<string, Checkpoint[]>();
  /** Each with the number of checkpoints before it. */
  readonly snapshots: { ref: string; from: number }[] = [];
  /** The latest prompt. */
  prompt: Prompt = { id: 0, text: '' };
  /** Whether the model has made a call since the last turn ended. In a stored session, Tarn was then killed. */
  unfinished = false;
  /** An undo or a redo that has begun, and has not ended. */
  interrupted: EventOf<'undo_start'> | undefined;
  /** For a checkpoint's id, those that reverse it. */
  readonly #reversals = new Map<number, Checkpoint[]>();

  apply(entry: Entry): void {
    if (entry.agent !== 'main') return;
    if (entry.type === 'user' && entry.origin === 'prompt') this.prompt = { id: entry.id, text: entry.text };
    if (entry.type === 'revert') {
      const text = `revert ${entry.part === 'hunk' ? 'a hunk of ' : ''}${entry.path}`;
      this.prompt = { id: entry.id, text, isRevert: true };
    }
    if (entry.type === 'snapshot') this.snapshots.push({ ref: entry.ref, from: this.all.length });
    if (entry.type === 'tool_call' && entry.origin === 'model') this.unfinished = true;
    if (entry.type === 'result') this.unfinished = false;
    if (entry.type === 'undo_start') this.interrupted = entry;
    if (entry.type === 'checkpoint') this.#add(entry);
  }

  /** This timeline as it will be once an undo or a redo has been recorded. */
  with(event: EventOf<'checkpoint'>): Timeline {
    const next = new Timeline();
    for (const checkpoint of this.all) next.#add(checkpoint);
    next.#add({ ...event, id: Number.POSITIVE_INFINITY, parent: null, agent: 'main', time: 0 });
    return next;
  }

  reversalsOf({ id }: Checkpoint): Checkpoint[] {
    return this.#reversals.get(id) ?? [];
  }

  /** The redos that have put some of a checkpoint back. */
  redosOf(checkpoint: Checkpoint): Checkpoint[] {
    return this.reversalsOf(checkpoint).flatMap((undo) => this.reversalsOf(undo));
  }

  isInForce(checkpoint: Checkpoint, path: string): boolean {
    return !this.reversalsOf(checkpoint).some((reversal) => reaches(reversal, path) && this.isInForce(reversal, path));
  }

  /** The agent's checkpoints that are in force, at least in part, in the order in which they last took effect. */
  get standing(): Checkpoint[] {
    const tookEffect = (checkpoint: Checkpoint) =>
      Math.max(checkpoint.id, ...this.redosOf(checkpoint).map(({ id }) => id));
    return this.all
      .filter((checkpoint) => ['agent', 'unsure'].includes(checkpoint.by) && !this.#isWhollyReversed(checkpoint))
      .sort((a, b) => tookEffect(a) - tookEffect(b) || a.id - b.id);
  }

  /** The undos that a redo can reverse, however many turns have come since. */
  get undos(): Checkpoint[] {
    return this.all.filter((checkpoint) => checkpoint.by === 'undo' && !this.#isWhollyReversed(checkpoint));
  }

  /** What stands of the turns from this prompt on. */
  toReverse({ from }: { from: number }): Checkpoint[] {
    return this.standing.filter(({ prompt }) => prompt.id >= from);
  }

  #isWhollyReversed(checkpoint: Checkpoint): boolean {
    return this.reversalsOf(checkpoint).some((reversal) => !reversal.paths && !this.reversalsOf(reversal).length);
  }

  #add(entry: Entry & EventOf<'checkpoint'>): void {
    const [first] = entry.reverses ?? [];
    const reversed = first === undefined ? undefined : this.all.find(({ id }) => id === first);
    const checkpoint = { ...entry, prompt: reversed?.prompt ?? this.prompt };
    (entry.by === 'attempt' ? this.inCopies : this.all).push(checkpoint);
    if (entry.callId) addTo(this.byCall, entry.callId, checkpoint);
    if (entry.recovered) this.unfinished = false;
    if (entry.reverses) this.interrupted = undefined;
    for (const id of entry.reverses ?? []) addTo(this.#reversals, id, checkpoint);
  }
}
