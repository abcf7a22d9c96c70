import { describeCompaction, duration, type Entry, type Event, type EventOf, oneLine, textOf } from '@tarn/core';
import { RED, YELLOW } from '../text/style.ts';
import { AttemptsItem, CallItem, folded, note, Reasoning, userItem } from './items.ts';
import { markdownItem, Prose } from './prose.ts';
import { type Item, touch } from './viewport.ts';

/** Turns events, live or stored, into the items that the screen draws. */
export class Transcript {
  readonly items: Item[] = [];
  readonly calls = new Map<string, CallItem>();
  /** The items of the reply that is streaming, which a retry takes back. */
  #streamed: Item[] = [];
  /** The text that is streaming, and the stretch of `items` that shows it. */
  #prose: { text: Prose; start: number; shown: Item[] } | undefined;
  #reasoning: Reasoning | undefined;
  /** The table of the attempts that are under way. */
  #attempts: AttemptsItem | undefined;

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
        const item = new CallItem(event, !(before instanceof CallItem) || before.hasBody);
        if (event.origin === 'user') item.open = true;
        this.calls.set(event.callId, item);
        return this.add(item);
      }
      case 'tool_progress':
      case 'tool_result':
        return this.#report(event);
      case 'checkpoint':
        return this.#showChanges(event);
      case 'attempts':
        return this.#showAttempts(event);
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
    const parent = this.calls.get(event.agent);
    touch(parent);
    if (event.type === 'tool_result') this.#report(event);
    if (event.type !== 'tool_call' || !parent) return;
    const item = new CallItem(event, false);
    parent.children.push(item);
    this.calls.set(event.callId, item);
  }

  #think(text: string): void {
    if (!this.#reasoning) {
      this.#endBlock();
      this.#reasoning = Object.assign(new Reasoning(''), { live: true });
      this.#streamed.push(this.#reasoning);
      this.add(this.#reasoning);
    }
    this.#reasoning.text += text;
  }

  #reply({ blocks }: EventOf<'reply'>): void {
    this.#endBlock();
    const [reasoning, text] = [textOf(blocks, 'reasoning').trim(), textOf(blocks).trim()];
    if (!this.#streamed.length && reasoning) this.add(new Reasoning(reasoning));
    if (!this.#streamed.length && text) this.add(markdownItem(text));
    this.#streamed = [];
  }

  #end({ status, text }: EventOf<'result'>): void {
    this.#takeBack();
    if (status !== 'done') this.add(note(text, status === 'interrupted' ? undefined : RED));
    // Attempts answer in their own sessions, so only the result has the winner's words.
    else if (this.#attempts) this.add(markdownItem(text));
    this.#attempts = undefined;
  }

  #showAttempts({ attempts }: EventOf<'attempts'>): void {
    if (!this.#attempts) {
      this.#attempts = new AttemptsItem();
      this.add(this.#attempts);
    }
    this.#attempts.attempts = attempts;
    touch(this.#attempts);
  }

  #showChanges(checkpoint: EventOf<'checkpoint'>): void {
    const item = this.calls.get(checkpoint.callId ?? '');
    if (!item) return;
    item.changed = checkpoint;
    touch(item);
  }

  #report(event: EventOf<'tool_progress' | 'tool_result'>): void {
    const item = this.calls.get(event.callId);
    if (!item) return;
    touch(item);
    Object.assign(item, event.type === 'tool_progress' ? { tail: event.tail } : { result: event, question: undefined });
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
