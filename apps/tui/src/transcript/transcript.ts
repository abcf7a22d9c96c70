import {
  callsOf,
  describeCompaction,
  describeVerdict,
  duration,
  type Entry,
  type Event,
  type EventOf,
  type Job,
  oneLine,
  textOf,
} from '@tarn/core';
import { RED, YELLOW } from '../text/style.ts';
import {
  AttemptsItem,
  CallItem,
  type FetchDiffs,
  folded,
  jobEndItem,
  markdownItem,
  note,
  ReasoningItem,
  userItem,
} from './items.tsx';
import { Prose } from './prose.ts';
import { hasBody } from './tool-call.tsx';
import { type Item, touch } from './viewport.ts';

/** Turns events, live or stored, into the items that the screen draws. */
export class Transcript {
  readonly items: Item[] = [];
  readonly calls = new Map<string, CallItem>();
  /** The items of the reply that is streaming, which a retry takes back. */
  #streamed: Item[] = [];
  /** The text that is streaming, and the stretch of `items` that shows it. */
  #prose: { text: Prose; start: number; shown: Item[] } | undefined;
  #reasoning: ReasoningItem | undefined;
  /** The table of the attempts that are under way. */
  #attempts: AttemptsItem | undefined;
  /** What became of them. A result that is no success says that itself. */
  #verdict: string[] = [];
  /** Whether the latest reply is a winning attempt's and ends in a call, so that only the result has its answer. */
  #answerIsInResult = false;
  /** The ids of the jobs whose end has been shown. */
  readonly #endedJobs = new Set<number>();
  readonly #fetchDiffs: FetchDiffs;

  /** `jobs` are those that the session has had so far. */
  constructor(fetchDiffs: FetchDiffs, jobs: Job[]) {
    this.#fetchDiffs = fetchDiffs;
    for (const { id, state } of jobs) if (state !== 'running') this.#endedJobs.add(id);
  }

  add(item: Item): void {
    this.items.push(item);
  }

  /** Brings the streaming text up to date. It is called once a frame, not for each delta. */
  settle(): void {
    const prose = this.#prose;
    if (!prose?.text.stale) return;
    const later = this.items.splice(prose.start).slice(prose.shown.length);
    prose.shown = prose.text.items();
    for (const item of [...prose.shown, ...later]) this.items.push(item);
  }

  apply(event: Event): void {
    if ('agent' in event && event.agent !== 'main') return this.#nest(event);
    switch (event.type) {
      case 'text_delta':
        if (!this.#prose) this.#endBlock();
        this.#prose ??= { text: new Prose(), start: this.items.length, shown: [] };
        return this.#prose.text.add(event.text);
      case 'reasoning_delta':
        return this.#think(event.text);
      case 'reply':
        return this.#reply(event);
      case 'retry':
        this.#takeBack();
        return this.add(
          note(`Retry ${event.attempt} of ${event.maxRetries} in ${duration(event.delayMs)}. ${event.reason}`, YELLOW),
        );
      case 'user':
        if (event.origin === 'prompt' || event.origin === 'steer') this.add(userItem(event));
        if (event.origin === 'tarn') this.add(note(`Told the model: ${oneLine(event.text, 200)}`));
        return;
      case 'tool_call': {
        const before = this.items.at(-1);
        const item = new CallItem(event, !(before instanceof CallItem) || hasBody(before.state), this.#fetchDiffs);
        if (event.origin === 'user' && event.kind === 'run') item.open = true;
        this.calls.set(event.callId, item);
        return this.add(item);
      }
      case 'tool_progress':
        return this.calls.get(event.callId)?.update({ tail: event.tail });
      case 'tool_result':
        return this.#finishCall(event);
      case 'checkpoint':
        return this.calls.get(event.callId ?? '')?.update({ checkpoint: event, diffs: undefined });
      case 'revert':
        return this.add(note(`You reverted ${event.part === 'hunk' ? 'a hunk of ' : ''}${event.path}.`));
      case 'jobs':
        return this.#showEndedJobs(event);
      case 'attempts_start':
        this.#attempts = new AttemptsItem();
        return this.add(this.#attempts);
      case 'attempt':
        return this.#showAttempt(event);
      case 'attempts_end':
        this.#verdict = describeVerdict({ attempts: this.#attempts?.attempts ?? [], end: event });
        return;
      case 'compaction':
        this.#takeBack();
        return this.add(
          event.summary ? folded(describeCompaction(event), event.summary) : note(describeCompaction(event)),
        );
      case 'notice':
        return this.add(note(event.text, YELLOW));
      case 'withdrawal':
        this.#takeBack();
        return this.add(note(`Going on without the earlier ${event.content}. ${event.reason}`, YELLOW));
      case 'result':
        return this.#end(event);
      default:
        return;
    }
  }

  /** A subagent's calls stand under the call that started it. */
  #nest(event: Entry): void {
    if (event.type === 'tool_result') this.#finishCall(event);
    const parent = this.calls.get(event.agent);
    if (event.type !== 'tool_call' || !parent) return;
    const item = new CallItem(event, false, this.#fetchDiffs);
    item.parent = parent;
    parent.update({ children: [...parent.state.children, item.state] });
    this.calls.set(event.callId, item);
  }

  #think(text: string): void {
    if (!this.#reasoning) {
      this.#endBlock();
      this.#reasoning = Object.assign(new ReasoningItem(''), { live: true });
      this.#streamed.push(this.#reasoning);
      this.add(this.#reasoning);
    }
    this.#reasoning.text += text;
  }

  #reply({ blocks, attempt }: EventOf<'reply'>): void {
    this.#answerIsInResult = attempt !== undefined && callsOf(blocks).length > 0;
    this.#endBlock();
    const reasoning = textOf(blocks, 'reasoning').trim();
    const text = textOf(blocks).trim();
    if (!this.#streamed.length && reasoning) this.add(new ReasoningItem(reasoning));
    if (!this.#streamed.length && text) this.add(markdownItem(text));
    this.#streamed = [];
  }

  #end({ status, text }: EventOf<'result'>): void {
    this.#takeBack();
    if (status !== 'done') this.add(note(text, status === 'interrupted' ? undefined : RED));
    else if (this.#answerIsInResult) this.add(markdownItem(text));
    else if (this.#verdict.length) this.add(note(this.#verdict.join('\n')));
    this.#verdict = [];
    this.#answerIsInResult = false;
  }

  #showAttempt({ attempt }: EventOf<'attempt'>): void {
    if (!this.#attempts) return;
    this.#attempts.attempts[attempt.number - 1] = attempt;
    touch(this.#attempts);
  }

  #finishCall(result: EventOf<'tool_result'>): void {
    this.calls.get(result.callId)?.update({ result, request: undefined });
  }

  #showEndedJobs({ jobs }: EventOf<'jobs'>): void {
    for (const job of jobs) {
      if (job.state === 'running' || this.#endedJobs.has(job.id)) continue;
      this.#endedJobs.add(job.id);
      this.add(jobEndItem(job));
    }
  }

  #endBlock(): void {
    this.settle();
    this.#streamed = this.#streamed.concat(this.#prose?.shown ?? []);
    if (this.#reasoning) this.#reasoning.live = false;
    touch(this.#reasoning);
    this.#prose = this.#reasoning = undefined;
  }

  #takeBack(): void {
    this.#endBlock();
    const voided = new Set(this.#streamed.splice(0));
    const [first] = voided;
    if (first) this.items.push(...this.items.splice(this.items.lastIndexOf(first)).filter((item) => !voided.has(item)));
  }
}
