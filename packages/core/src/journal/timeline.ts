import type { Entry, EventOf } from '../protocol/index.ts';

export type Checkpoint = Entry & EventOf<'checkpoint'> & { prompt: { id: number; text: string } };

/** A session's checkpoints, and which of them have been undone. */
export class Timeline {
  readonly all: Checkpoint[] = [];
  /** The latest, with the number of checkpoints before it. */
  snapshot: { ref: string; from: number } | undefined;
  /** Whether a command has run since the last turn ended. In a stored session, that means that Tarn was killed. */
  unfinished = false;
  readonly #undone = new Set<number>();
  readonly #undos: Checkpoint[] = [];
  #prompt = { id: 0, text: '' };

  apply(entry: Entry): void {
    if (entry.agent !== 'main') return;
    if (entry.type === 'user' && entry.origin === 'prompt') this.#prompt = { id: entry.id, text: entry.text };
    if (entry.type === 'snapshot') this.snapshot = { ref: entry.ref, from: this.all.length };
    if (entry.type === 'tool_call' || entry.type === 'result') this.unfinished = entry.type === 'tool_call';
    if (entry.type !== 'checkpoint') return;
    const checkpoint = { ...entry, prompt: this.#prompt };
    if (entry.by === 'agent') this.#undos.length = 0;
    if (entry.by === 'unsure') this.unfinished = false;
    if (entry.by === 'undo') {
      for (const id of entry.reverses ?? []) this.#undone.add(id);
      this.#undos.push({
        ...checkpoint,
        prompt: this.all.find(({ id }) => id === entry.reverses?.[0])?.prompt ?? this.#prompt,
      });
    }
    if (entry.by === 'redo') for (const id of this.#undos.pop()?.reverses ?? []) this.#undone.delete(id);
    this.all.push(checkpoint);
  }

  /** The agent's changes that are in force. */
  get standing(): Checkpoint[] {
    return this.all.filter(({ by, id }) => (by === 'agent' || by === 'unsure') && !this.#undone.has(id));
  }

  toReverse({ redo, from }: { redo?: boolean; from?: number }): Checkpoint[] {
    if (redo) return this.#undos.slice(-1);
    const { standing } = this;
    const first = from ?? standing.at(-1)?.prompt.id ?? 0;
    return standing.filter(({ prompt }) => prompt.id >= first);
  }
}
