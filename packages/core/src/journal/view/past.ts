import { callsOf, textOf } from '../../protocol/blocks.ts';
import type { AttemptRun, Call, Entry, EventOf, Todo } from '../../protocol/index.ts';
import { promptTokens } from '../../protocol/totals.ts';
import { type Step, Steps } from '../fold-steps.ts';

/** All that is known of one call, the model's, a subagent's or the user's. */
export interface CallRecord {
  /** As the model wrote it. */
  request?: Call;
  /** Unset while it waits behind other calls, and if a crash kept it from starting. */
  start?: Entry & EventOf<'tool_call'>;
  result?: EventOf<'tool_result'>;
  /** The files that it changed. */
  checkpoint?: EventOf<'checkpoint'>;
}

/** What one branch of a journal says. It grows in place, so an entry costs the same however long the session is. */
export class Past {
  readonly entries: Entry[] = [];
  readonly steps = new Steps();
  /** By call id. */
  readonly calls = new Map<string, CallRecord>();
  readonly prompts: (Entry & EventOf<'user'>)[] = [];
  /** The turns that were given to attempts. */
  readonly attemptRuns: AttemptRun[] = [];
  header: EventOf<'session'> | undefined;
  plan: Todo[] = [];
  /** How much of the context window the conversation fills, as last measured. */
  contextTokens = 0;
  /** The latest thing that the model said. */
  lastAnswer = '';
  /** Unset while the latest prompt has no result. */
  result: EventOf<'result'> | undefined;

  /** Returns the step that the entry added or changed. */
  add(entry: Entry): Step | undefined {
    this.entries.push(entry);
    this.#noteCalls(entry);
    if (entry.agent === 'main') this.#noteConversation(entry);
    this.#noteAttempts(entry);
    return this.steps.apply(entry);
  }

  #noteAttempts(entry: Entry): void {
    if (entry.type === 'attempts_start') this.attemptRuns.push({ id: entry.id, verify: entry.verify, attempts: [] });
    const run = this.attemptRuns.at(-1);
    if (!run) return;
    if (entry.type === 'attempts_end') run.end = entry;
    if (entry.type === 'attempt') {
      const others = run.attempts.filter(({ number }) => number !== entry.attempt.number);
      run.attempts = [...others, entry.attempt].sort((a, b) => a.number - b.number);
    }
  }

  #noteCalls(entry: Entry): void {
    if (entry.type === 'reply') {
      for (const request of callsOf(entry.blocks)) this.calls.set(request.id, { request });
    }
    if (entry.type === 'tool_call') this.#recordOf(entry.callId).start = entry;
    if (entry.type === 'tool_result') this.#recordOf(entry.callId).result = entry;
    if (entry.type === 'checkpoint' && entry.callId) this.#recordOf(entry.callId).checkpoint = entry;
  }

  #recordOf(callId: string): CallRecord {
    const record = this.calls.get(callId) ?? {};
    this.calls.set(callId, record);
    return record;
  }

  #noteConversation(entry: Entry): void {
    switch (entry.type) {
      case 'session':
        this.header = entry;
        break;
      case 'user':
        if (entry.origin !== 'prompt') break;
        this.prompts.push(entry);
        this.result = undefined;
        break;
      case 'reply':
        // An interrupted reply has no usage, and one that only makes calls has no text.
        this.contextTokens = promptTokens(entry.usage) + entry.usage.output || this.contextTokens;
        this.lastAnswer = textOf(entry.blocks).trim() || this.lastAnswer;
        break;
      case 'tool_result':
        this.plan = entry.todos ?? this.plan;
        break;
      case 'compaction':
        this.contextTokens = entry.tokensAfter;
        break;
      case 'result':
        this.result = entry;
        if (entry.status === 'done') this.lastAnswer = entry.text;
        break;
    }
  }
}
