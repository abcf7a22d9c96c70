import {
  currentBranch,
  type Entry,
  type Event,
  type EventOf,
  oneLine,
  type Step,
  Steps,
  type Todo,
} from '@tarn/core/views';
import { AT_REST, advance, endsTurn, type State } from '@tarn/server/feed';

/** What the trace shows between steps. */
const REMARKS = ['user', 'result', 'retry', 'compaction', 'mode', 'withdrawal', 'rewind', 'checkpoint'] as const;
export type Remark = Extract<Entry, { type: (typeof REMARKS)[number] }>;
const isRemark = (entry: Entry): entry is Remark =>
  entry.type === 'checkpoint' ? ['undo', 'redo'].includes(entry.by) : REMARKS.some((type) => type === entry.type);

/** Entries as the views need them. A rewind starts a new one. */
class Folded {
  readonly entries: Entry[] = [];
  readonly steps = new Steps();
  readonly trace: (Step | Remark)[] = [];
  /** By call id. */
  readonly subjects = new Map<string, string>();
  readonly checkpoints = new Map<string, EventOf<'checkpoint'>>();
  cwd = '';
  title = '';
  plan: Todo[] = [];
  /** Unset while the latest prompt has no result. */
  result: EventOf<'result'> | undefined;

  add(entry: Entry): void {
    this.entries.push(entry);
    const step = this.steps.apply(entry);
    if (entry.type === 'tool_call') this.subjects.set(entry.callId, entry.subject);
    if (entry.type === 'checkpoint' && entry.callId) this.checkpoints.set(entry.callId, entry);
    if (entry.agent !== 'main') return;
    if (entry.type === 'reply' && step) this.trace.push(step);
    if (isRemark(entry)) this.trace.push(entry);
    if (entry.type === 'session') this.cwd = entry.cwd;
    if (entry.type === 'tool_result' && entry.todos) this.plan = entry.todos;
    if (entry.type === 'result') this.result = entry;
    if (entry.type === 'user' && entry.origin === 'prompt') {
      this.title ||= oneLine(entry.text, 200);
      this.result = undefined;
    }
  }
}

/** One session in the browser. It grows in place, so that an event costs the same however long the session is. */
export class Run {
  readonly id: string;
  /** The file's name, for a run that is not on the server. */
  readonly file: string | undefined;
  past = new Folded();
  activity = AT_REST;
  lastId = 0;
  loaded = false;
  version = 0;
  readonly #listeners = new Set<() => void>();

  constructor(id: string, local?: { file: string; entries: Entry[] }) {
    this.id = id;
    this.file = local?.file;
    if (local) this.receive([{ type: 'state', entries: local.entries, activity: AT_REST }]);
  }

  get status() {
    if (this.activity.running) return this.activity.approvals.length ? 'asking' : 'running';
    return this.past.result?.status ?? 'unfinished';
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  receive(messages: (Event | State)[]): void {
    for (const message of messages) {
      if (message.type === 'state') {
        for (const entry of message.entries) this.#add(entry);
        this.activity = message.activity;
        this.loaded = true;
      } else {
        this.activity = advance(this.activity, message);
        if ('id' in message) this.#add(message);
      }
    }
    this.version++;
    for (const listener of this.#listeners) listener();
  }

  #add(entry: Entry): void {
    // The journal can be ahead of the stream. A crash is reported with a result that is in no journal.
    if (entry.id <= this.lastId && !(entry.id < 0 && endsTurn(entry))) return;
    const goesBack = entry.type === 'rewind' && (entry.parent ?? 0) < this.lastId;
    this.lastId = Math.max(this.lastId, entry.id);
    if (!goesBack) return this.past.add(entry);
    const branch = currentBranch([...this.past.entries, entry]);
    this.past = new Folded();
    for (const kept of branch) this.past.add(kept);
  }
}
