import type { OnDelta } from './model.ts';

const LABEL = /^[ \t]*(\*\*)?(Thought|Action Input|Action|Observation|Final Answer)(?::\1|\1:)/;
/** Enough of a line to tell whether it starts with a label. */
const HEAD_CHARS = 24;

type Section = 'Thought' | 'Action' | 'Action Input' | 'Final Answer' | 'think' | 'invented';

/** Splits ReAct text into its parts as it arrives, however it is cut into pieces. */
export class ReactReader {
  thought = '';
  answer: string | undefined;
  readonly actions: { name: string; input?: string }[] = [];
  /** How much the model wrote where only a tool can speak. All of it is dropped. */
  inventedChars = 0;
  /** Whether that began with an Observation. A further Thought may be a model taking back what it rehearsed. */
  observed = false;
  readonly #onDelta: OnDelta;
  #section: Section = 'Thought';
  /** The start of a line that may yet prove to be a label. Undefined in the middle of a line. */
  #head: string | undefined = '';
  #afterLabel = true;
  #continuing: boolean;

  /** With `continuing`, text that has no label is the rest of an answer that was cut off. */
  constructor(continuing: boolean, onDelta: OnDelta = () => {}) {
    this.#continuing = continuing;
    this.#onDelta = onDelta;
  }

  push(piece: string): this {
    for (const part of piece.split(/(?<=\n)/)) {
      if (this.#head === undefined) this.#add(part);
      else this.#head += part;
      const ended = part.endsWith('\n');
      // Models that think in tags may rehearse the labels there, so those lines are judged whole.
      const enough = this.#head && this.#head.length >= HEAD_CHARS && !this.#thinks(this.#head);
      if (ended || enough) this.flush();
      if (ended && this.answer === undefined) this.#head = '';
    }
    return this;
  }

  flush(): this {
    const line = this.#head;
    this.#head = undefined;
    if (line) this.#startLine(line);
    return this;
  }

  #thinks(line: string): boolean {
    return this.#section === 'think' || (this.#section === 'Thought' && !this.thought && /^\s*<think>/.test(line));
  }

  #startLine(line: string): void {
    if (this.#thinks(line)) {
      const [inside = '', after] = line.replace('<think>', '').split('</think>');
      this.#onDelta('reasoning', inside);
      this.#section = after === undefined ? 'think' : 'Thought';
      if (after) this.#startLine(after);
      return;
    }
    const [marker = '', , label] = (this.#section !== 'invented' && LABEL.exec(line)) || [];
    if (label) this.#enter(label as Section | 'Observation');
    else if (this.#continuing) this.#enter('Final Answer');
    if (label || this.#continuing) this.#afterLabel = Boolean(label);
    this.#continuing = false;
    this.#add(line.slice(marker.length));
  }

  #enter(label: Section | 'Observation'): void {
    const action = this.actions.at(-1);
    this.observed = label === 'Observation';
    // Whatever else follows an action rests on a result that the model has not seen.
    const expected = label === 'Action Input' ? action && action.input === undefined : label === 'Action' || !action;
    this.#section = expected && label !== 'Observation' ? label : 'invented';
    if (this.#section === 'Action') this.actions.push({ name: '' });
    if (this.#section === 'Action Input' && action) action.input = '';
    if (this.#section === 'Final Answer') this.answer = '';
  }

  #add(part: string): void {
    const text = this.#afterLabel ? part.trimStart() : part;
    if (!text) return;
    this.#afterLabel = false;
    const action = this.actions.at(-1);
    if (this.#section === 'Thought') {
      this.thought += text;
      this.#onDelta('reasoning', text);
    } else if (this.#section === 'Final Answer') {
      this.answer += text;
      this.#onDelta('text', text);
    } else if (this.#section === 'Action' && action) action.name += text;
    else if (this.#section === 'Action Input' && action) action.input += text;
    else this.inventedChars += text.length;
  }
}
