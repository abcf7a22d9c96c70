import { type Activity, type Entry, type Event, oneLine, type Past, SessionView, type Step } from '@tarn/core/views';
import type { Held, State, Status, Update } from '@tarn/server/feed';
import { Observable } from './observable.ts';

/** What the trace shows between steps. */
const REMARKS = [
  'user',
  'result',
  'retry',
  'compaction',
  'mode',
  'withdrawal',
  'rewind',
  'checkpoint',
  'attempts_start',
] as const;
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

/** One session in the browser: its view, and what the server adds to that. */
export class Run extends Observable {
  readonly id: string;
  /** The file's name, for a run that is not on the server. */
  readonly file: string | undefined;
  readonly view: SessionView;
  loaded: boolean;
  held: Held[] = [];
  holder: State['holder'] = 'nobody';
  /** When the reply so far began or last grew. */
  draftChangedAt = 0;
  /** While this is set, the view may be out of date. */
  isDisconnected = false;
  /** Why the session could not be loaded. */
  problem: string | undefined;
  #trace: Trace | undefined;

  constructor(id: string, local?: { file: string; entries: Entry[] }) {
    super();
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

  get title(): string {
    return oneLine(this.past.prompts[0]?.text ?? '', 200);
  }

  get trace(): (Step | Remark)[] {
    if (this.#trace?.past !== this.past) this.#trace = new Trace(this.past);
    this.#trace.catchUp();
    return this.#trace.items;
  }

  /** A file cannot tell whether its last turn went on after it was saved, so that is only `unfinished`. */
  get status(): Status | 'new' | 'unfinished' {
    const { prompts, result, steps } = this.past;
    if (this.activity.approvals.length) return 'asking';
    if (this.activity.running) return 'running';
    if (result) return result.status;
    if (this.file) return 'unfinished';
    if (!prompts.length && !steps.all.length) return 'new';
    return this.holder === 'other' ? 'elsewhere' : 'killed';
  }

  receive(updates: Update[]): void {
    if (!updates.length) return;
    for (const update of updates) {
      if (update.type === 'state') this.#catchUp(update);
      else this.#apply(update);
    }
    this.changed();
  }

  loseConnection(problem: string | undefined): void {
    this.problem = problem;
    this.isDisconnected = true;
    this.changed();
  }

  #apply(event: Event): void {
    const { draft } = this.activity;
    this.view.apply(event);
    if (this.activity.draft !== draft) this.draftChangedAt = Date.now();
  }

  #catchUp({ entries, activity, held, holder, silentMs }: State): void {
    for (const entry of entries) this.view.add(entry);
    this.view.activity = activity;
    this.held = held;
    this.holder = holder;
    this.draftChangedAt = Date.now() - silentMs;
    this.loaded = true;
    this.isDisconnected = false;
    this.problem = undefined;
  }
}
