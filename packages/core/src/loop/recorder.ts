import { History } from '../journal/fold-history.ts';
import { Journal } from '../journal/journal.ts';
import type { StoredSession } from '../journal/read.ts';
import type { Redact } from '../policy/redact.ts';
import type { Durable, Entry, Event, Live } from '../protocol/index.ts';

/** The one way out for events: keys are removed here, before the journal, the model or a frontend sees anything. */
export class Recorder {
  readonly history = new History();
  readonly #journal: Journal;
  readonly #redact: Redact;
  readonly #send: (event: Event) => void;

  constructor(path: string, stored: StoredSession | undefined, redact: Redact, send: (event: Event) => void) {
    this.#journal = new Journal(path, stored && { lastId: stored.entries.at(-1)?.id ?? 0, torn: stored.torn });
    this.#redact = redact;
    this.#send = send;
    for (const entry of stored?.entries ?? []) this.history.apply(entry);
  }

  /** Throws if the journal cannot be written, since going on unrecorded would be worse than stopping. */
  readonly record = <E extends Durable>(event: E): E & Entry => {
    const entry = this.#journal.add(this.#redact(event));
    this.history.apply(entry);
    this.#send(entry);
    // A session in which nothing is ever said leaves no file.
    if (entry.type !== 'session' && entry.type !== 'context') this.#journal.flush();
    return entry as E & Entry;
  };

  readonly emit = (event: Live): void => this.#send(this.#redact(event));

  close(): void {
    this.#journal.close();
  }
}
