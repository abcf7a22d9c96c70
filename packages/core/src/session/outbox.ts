import type { CoreMessage, Event } from '../protocol/index.ts';

/** Sends the events of one tick as one message, joining neighbouring deltas: each message wakes the host's thread. */
export class Outbox {
  readonly #post: (message: CoreMessage) => void;
  #events: Event[] = [];

  constructor(post: (message: CoreMessage) => void) {
    this.#post = post;
  }

  emit(event: Event): void {
    const last = this.#events.at(-1);
    if (!last) setImmediate(() => this.#flush());
    if ((event.type === 'text_delta' || event.type === 'reasoning_delta') && last?.type === event.type) {
      last.text += event.text;
    } else {
      this.#events.push(event);
    }
  }

  answer(message: CoreMessage): void {
    this.#flush();
    this.#post(message);
  }

  #flush(): void {
    if (this.#events.length) this.#post({ events: this.#events });
    this.#events = [];
  }
}
