import { type Activity, type Entry, type Event, oneLine, type Past, SessionView, type Step } from '@tarn/core/views';
import type { State } from '@tarn/server/feed';

/** What the trace shows between steps. */
const REMARKS = ['user', 'result', 'retry', 'compaction', 'mode', 'withdrawal', 'rewind', 'checkpoint'] as const;
export type Remark = Extract<Entry, { type: (typeof REMARKS)[number] }>;

function isRemark(entry: Entry): entry is Remark {
  if (entry.type === 'checkpoint') return entry.by === 'undo' || entry.by === 'redo';
  return REMARKS.some((type) => type === entry.type);
}

/** The steps and the remarks of a past, in their order. */
class Trace {
  readonly past: Past;
  readonly items: (Step | Remark)[] = [];
  #entriesSeen = 0;
  #stepsSeen = 0;

  constructor(past: Past) {
    this.past = past;
  }

  catchUp(): void {
    const { entries, steps } = this.past;
    for (const entry of entries.slice(this.#entriesSeen)) {
      if (entry.agent !== 'main') continue;
      if (entry.type === 'reply') this.items.push(steps.all[this.#stepsSeen++] as Step);
      if (isRemark(entry)) this.items.push(entry);
    }
    this.#entriesSeen = entries.length;
  }
}

/** One session in the browser: its view, and a way for React to hear when that has changed. */
export class Run {
  readonly id: string;
  /** The file's name, for a run that is not on the server. */
  readonly file: string | undefined;
  view: SessionView;
  loaded: boolean;
  version = 0;
  #trace: Trace | undefined;
  readonly #listeners = new Set<() => void>();

  constructor(id: string, local?: { file: string; entries: Entry[] }) {
    this.id = id;
    this.file = local?.file;
    this.view = SessionView.of(local?.entries ?? []);
    this.loaded = Boolean(local);
  }

  get past(): Past {
    return this.view.past;
  }

  get activity(): Activity {
    return this.view.activity;
  }

  /** The session whose entries the view holds. */
  get journal(): string {
    return this.past.header?.sessionId ?? this.id;
  }

  get title(): string {
    return oneLine(this.past.prompts[0]?.text ?? '', 200);
  }

  get trace(): (Step | Remark)[] {
    if (this.#trace?.past !== this.past) this.#trace = new Trace(this.past);
    this.#trace.catchUp();
    return this.#trace.items;
  }

  get status() {
    if (this.activity.approvals.length) return 'asking';
    if (this.activity.running) return 'running';
    return this.past.result?.status ?? 'unfinished';
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  receive(messages: (Event | State)[]): void {
    for (const message of messages) {
      if (message.type === 'state') this.#catchUp(message);
      else this.view.apply(message);
    }
    this.version++;
    for (const listener of this.#listeners) listener();
  }

  #catchUp({ journal, entries, activity }: State): void {
    if (journal !== this.journal) this.view = new SessionView();
    for (const entry of entries) this.view.add(entry);
    this.view.activity = activity;
    this.loaded = true;
  }
}
