import type { Redact } from '../base/redact.ts';
import type { Durable, Entry, Event, Live } from '../protocol/index.ts';
import { currentBranch } from './branch.ts';
import { History } from './fold-history.ts';
import { Journal } from './journal.ts';
import type { StoredSession } from './read.ts';
import { Timeline } from './timeline.ts';

/** The one way out for events: keys are removed here, before the journal, the model or a frontend sees anything. */
export class Recorder {
  history = new History();
  readonly timeline = new Timeline();
  readonly #journal: Journal;
  readonly #redact: Redact;
  readonly #send: (event: Event) => void;

  constructor(path: string, stored: StoredSession | undefined, redact: Redact, send: (event: Event) => void) {
    this.#journal = new Journal(path, stored && { lastId: stored.entries.at(-1)?.id ?? 0, torn: stored.torn });
    this.#redact = redact;
    this.#send = send;
    for (const entry of stored?.entries ?? []) this.timeline.apply(entry);
    for (const entry of stored?.entries ?? []) if (entry.type === 'tool_call') this.history.callIds.add(entry.callId);
    this.#fold(currentBranch(stored?.entries ?? []));
  }

  /** Throws if the journal cannot be written, since going on unrecorded would be worse than stopping. */
  readonly record = <E extends Durable>(event: E, agent = 'main', parent?: number): E & Entry => {
    const entry = this.#journal.add(this.#redact(event), agent, parent);
    this.timeline.apply(entry);
    this.#fold([entry]);
    this.#send(entry);
    // A session in which nothing is ever said leaves no file.
    if (entry.type !== 'session') this.#journal.flush();
    return entry as E & Entry;
  };

  /** Takes the conversation back to where `entries` end. */
  rewind(entries: Entry[]): void {
    this.record({ type: 'rewind' }, 'main', entries.at(-1)?.id);
    this.history = new History(this.history.callIds);
    this.#fold(entries);
  }

  #fold(entries: Entry[]): void {
    for (const entry of entries) if (entry.agent === 'main') this.history.apply(entry);
  }

  readonly emit = (event: Live): void => this.#send(this.#redact(event));

  close(): void {
    this.#journal.close();
  }
}
