import type { Held, Message } from './feed.ts';

type Kept = Message & Pick<Held, 'id' | 'state'>;

/** The messages and commands that wait for a session to be idle. Those that wait for a turn's next step are the core's. */
export class Backlog {
  readonly #changed: () => void;
  #kept: Kept[] = [];
  #lastId = 0;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  get held(): Held[] {
    return this.#kept.map(({ id, text, isCommand, state }) => ({ id, text, isCommand, state }));
  }

  hold(message: Message, state: Held['state'] = 'waiting'): void {
    this.#kept.push({ ...message, id: ++this.#lastId, state });
    this.#changed();
  }

  /** Undefined if it has gone already, as when another page was faster. */
  take(id: number): Message | undefined {
    const found = this.#kept.find((each) => each.id === id);
    if (!found) return undefined;
    this.#kept = this.#kept.filter((each) => each !== found);
    this.#changed();
    return { text: found.text, images: found.images, isCommand: found.isCommand };
  }

  /** The message that starts the next turn. If a command comes first, none does, and the user decides about the rest. */
  takeNext(): Message | undefined {
    const first = this.#kept.find(({ state }) => state === 'waiting');
    if (first && !first.isCommand) return this.take(first.id);
    this.#endWaiting(({ isCommand }) => (isCommand ? 'due' : 'unsent'));
    return undefined;
  }

  /** After a turn that was stopped or has failed, nothing goes on by itself. */
  giveUp(): void {
    this.#endWaiting(() => 'unsent');
  }

  #endWaiting(nextState: (message: Message) => Held['state']): void {
    const waiting = this.#kept.filter(({ state }) => state === 'waiting');
    for (const each of waiting) each.state = nextState(each);
    if (waiting.length) this.#changed();
  }
}
