import { callsOf } from '../protocol/blocks.ts';
import type { Call, Entry, EventOf, FileCounts, StepSummary } from '../protocol/index.ts';
import { addTotals, NO_TOTALS, type Totals } from '../protocol/totals.ts';
import { spendingOf } from './branch.ts';
import { ChangedFiles } from './fold-changes.ts';
import { Timeline } from './timeline.ts';

export interface Step {
  /** Counts through the whole session. */
  number: number;
  reply: Entry & EventOf<'reply'>;
  /** `steps` are those of the subagent that a call started. */
  calls: {
    call: Call;
    start?: EventOf<'tool_call'>;
    result?: EventOf<'tool_result'>;
    checkpoint?: EventOf<'checkpoint'>;
    steps?: Steps;
  }[];
  /** The changes found during this step that may be a job's, another session's or the user's. */
  unsure?: (Entry & EventOf<'checkpoint'>)[];
  summary?: StepSummary & { refined?: boolean };
}

export function stateOf({ reply, calls }: Step): 'running' | 'done' | 'error' | 'interrupted' {
  if (reply.stop === 'interrupted') return 'interrupted';
  if (reply.error) return 'error';
  if (calls.some(({ result }) => !result)) return 'running';
  return reply.stop === 'refusal' || calls.some(({ result }) => result?.isError) ? 'error' : 'done';
}

export const durationOf = ({ reply, calls }: Step): number =>
  calls.reduce((sum, { result }) => sum + (result?.ms ?? 0), reply.ms);

/** A session as steps, with what it has cost and changed: the fold behind Lakeview and the trajectory. */
export class Steps {
  readonly all: Step[] = [];
  /** All that has been spent, also on steps that a rewind went back over. */
  totals: Totals = NO_TOTALS;
  /** The part of the totals that went on summaries. */
  sideTotals: Totals = NO_TOTALS;
  /** The part of the totals that went on what a rewind went back over. */
  rewoundTotals: Totals = NO_TOTALS;
  readonly timeline = new Timeline();
  readonly #changedFiles = new ChangedFiles();
  readonly #agent: string;

  constructor(agent = 'main') {
    this.#agent = agent;
  }

  /** The files that the agent has changed, less what has been undone. Of a step that changed very many, only the first. */
  get changed(): Map<string, Omit<FileCounts, 'path'>> {
    return this.#changedFiles.byPath;
  }

  /** How many there are in all. */
  get changedCount(): number {
    return this.#changedFiles.count;
  }

  /** Returns the step that the entry added or changed. */
  apply(entry: Entry): Step | undefined {
    this.timeline.apply(entry);
    this.#addSpending(entry);
    if (entry.type === 'checkpoint') this.#changedFiles.apply(entry, this.timeline);
    if (entry.agent !== this.#agent) return this.#applyToSubagent(entry);
    if (entry.type === 'reply') {
      const calls = callsOf(entry.blocks).map((call) => ({ call }));
      this.all.push({ number: this.all.length + 1, reply: entry, calls });
      return this.all.at(-1);
    }
    if (entry.type === 'summary') {
      const step = this.all.findLast(({ reply }) => reply.id === entry.replyId);
      if (step) step.summary = entry;
      return step;
    }
    if (entry.type === 'checkpoint' && entry.by === 'unsure' && entry.count) return this.#noteUnsure(entry);
    if (entry.type !== 'tool_call' && entry.type !== 'tool_result' && entry.type !== 'checkpoint') return undefined;
    const slot = this.#latestCall(entry.callId ?? '');
    if (!slot) return undefined;
    if (entry.type === 'tool_call') slot.start = entry;
    else if (entry.type === 'checkpoint') slot.checkpoint = entry;
    else slot.result = entry;
    return this.all.at(-1);
  }

  #addSpending(entry: Entry): void {
    const spent = spendingOf(entry);
    if (!spent) return;
    this.totals = addTotals(this.totals, spent);
    if (entry.type === 'rewind') this.rewoundTotals = addTotals(this.rewoundTotals, spent);
    if (entry.type === 'side_call' && ['lakeview', 'compaction'].includes(entry.purpose))
      this.sideTotals = addTotals(this.sideTotals, spent);
  }

  #noteUnsure(checkpoint: Entry & EventOf<'checkpoint'>): Step | undefined {
    const step = this.all.at(-1);
    if (step) step.unsure = [...(step.unsure ?? []), checkpoint];
    return step;
  }

  #applyToSubagent(entry: Entry): Step | undefined {
    const slot = this.#latestCall(entry.agent);
    if (!slot) return undefined;
    slot.steps ??= new Steps(entry.agent);
    return slot.steps.apply(entry) ? this.all.at(-1) : undefined;
  }

  #latestCall(callId: string): Step['calls'][number] | undefined {
    return this.all.at(-1)?.calls.find(({ call }) => call.id === callId);
  }
}
