import type { EventOf, Live } from '../protocol/index.ts';

export type UserMessage = Pick<EventOf<'user'>, 'text' | 'images' | 'attachments'>;

interface Waiting {
  id: number;
  message: UserMessage;
  resolve(taken: boolean): void;
}

/** The messages that the user sends during a turn, until the model is handed them. */
export class Steering {
  readonly #emit: (event: Live) => void;
  #waiting: Waiting[] = [];
  #lastId = 0;

  constructor(emit: (event: Live) => void) {
    this.#emit = emit;
  }

  get messages(): UserMessage[] {
    return this.#waiting.map(({ message }) => message);
  }

  /** Resolves to true when the message is taken, and to false if it is dropped. */
  add(message: UserMessage): Promise<boolean> {
    return new Promise((resolve) => {
      this.#waiting.push({ id: ++this.#lastId, message, resolve });
      this.#announce();
    });
  }

  take(): UserMessage[] {
    const { messages } = this;
    this.#clear(true);
    return messages;
  }

  /** For when the turn has ended without them. */
  drop(): void {
    this.#clear(false);
  }

  #clear(taken: boolean): void {
    if (!this.#waiting.length) return;
    for (const { resolve } of this.#waiting) resolve(taken);
    this.#waiting = [];
    this.#announce();
  }

  #announce(): void {
    this.#emit({ type: 'waiting', messages: this.#waiting.map(({ id, message }) => ({ id, text: message.text })) });
  }
}
