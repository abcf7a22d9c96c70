import { type Choice, matchingOptions, type Option } from '@tarn/core/commands';
import { Draft } from './composer/draft.ts';
import { isBackingOut, type Key, verticalStep } from './terminal/keys.ts';

/** Without options, the answer is the text that is typed. */
export interface Question<T> extends Partial<Choice<T>> {
  title: string;
  secret?: boolean;
  initial?: string;
  /** It appears unasked, perhaps in mid-sentence, so it must not take keys that were meant for the draft. */
  guarded?: boolean;
  /** Typing a message dismisses it. */
  optional?: boolean;
  /** Sees each key first, after any edit. True if it has used the key. */
  onKey?(key: Key, text: string): boolean;
}

export class Dialog<T = unknown> {
  readonly question: Question<T>;
  readonly draft = new Draft();
  /** Resolves to undefined if the user backs out. */
  readonly answer: Promise<T | undefined>;
  isClosed = false;
  /** -1 while nothing is chosen. */
  index: number;
  /** False for a guarded question until the keyboard has been still for a moment. */
  listening: boolean;
  #resolve: (answer?: T) => void = () => {};

  constructor(question: Question<T>) {
    this.question = question;
    this.index = question.guarded ? -1 : 0;
    this.listening = !question.guarded;
    this.draft.set(question.initial ?? '');
    this.answer = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  close(answer?: T): void {
    this.isClosed = true;
    this.#resolve(answer);
  }

  get takesText(): boolean {
    return !this.question.options || Boolean(this.question.search);
  }

  get options(): Option<T>[] {
    return matchingOptions(this.question, this.draft.value);
  }

  /** False if the key is not for this dialog. */
  press(key: Key): boolean {
    const edited = this.takesText && this.draft.press(key);
    if (edited) this.index = 0;
    if (this.question.onKey?.(key, this.draft.value) || edited) return true;
    // In the search of the history, the key that opened it goes on to the next match.
    const step = key.name === 'ctrl+r' ? 1 : verticalStep(key);
    if (isBackingOut(key)) this.close();
    else if (key.name === 'enter') this.#confirm();
    else if (step && this.options.length) this.#moveBy(step);
    else return false;
    return true;
  }

  #moveBy(step: number): void {
    const { length } = this.options;
    this.index = this.index < 0 ? 0 : (this.index + step + length) % length;
  }

  #confirm(): void {
    const chosen = this.options[this.index];
    if (!this.question.options) this.close(this.draft.value.trim() as T);
    else if (chosen) this.close(chosen.value);
  }
}
