import type { Option } from './composer/composer.ts';
import { Draft } from './composer/draft.ts';
import type { Key } from './terminal/keys.ts';

export interface Question<T> {
  title: string;
  detail?: string;
  /** Without options, the answer is the text that is typed. */
  options?: Option<T>[];
  /** Typing narrows the options. */
  search?: boolean;
  /** Makes an answer of typed text that matches no option. */
  other?(text: string): Option<T>;
  secret?: boolean;
  initial?: string;
  /** It appears unasked, perhaps in mid-sentence, so it must not take keys that were meant for the draft. */
  guarded?: boolean;
  /** Typing a message dismisses it. */
  optional?: boolean;
  /** Sees each key first, after any edit. True if it has used the key. */
  onKey?(key: Key, text: string): boolean;
}

/** How long the keyboard must have been still before a guarded question listens. */
export const GUARD_MS = 700;
const MOVES: Record<string, number> = { up: -1, 'ctrl+p': -1, down: 1, 'ctrl+n': 1, 'ctrl+r': 1 };

export class Dialog<T = unknown> {
  readonly question: Question<T>;
  readonly draft = new Draft();
  /** Resolves to undefined if the user backs out. */
  readonly answer: Promise<T | undefined>;
  close!: (answer?: T) => void;
  /** -1 while nothing is chosen. */
  index: number;
  /** When a guarded question starts to listen. */
  armedAt = 0;

  constructor(question: Question<T>) {
    this.question = question;
    this.index = question.guarded ? -1 : 0;
    this.draft.set(question.initial ?? '');
    this.answer = new Promise((resolve) => {
      this.close = resolve;
    });
  }

  get takesText(): boolean {
    return !this.question.options || Boolean(this.question.search);
  }

  get options(): Option<T>[] {
    const { options = [], other } = this.question;
    const typed = this.draft.value.trim();
    const words = typed.toLowerCase().split(/\s+/);
    const found = options.filter(({ label, hint }) =>
      words.every((word) => `${label} ${hint ?? ''}`.toLowerCase().includes(word)),
    );
    return other && typed && !found.length ? [other(typed)] : found;
  }

  /** False if the key is not for this dialog. */
  press(key: Key): boolean {
    const edited = this.takesText && this.draft.press(key);
    if (edited) this.index = 0;
    if (this.question.onKey?.(key, this.draft.value) || edited) return true;
    const [{ options }, move] = [this, MOVES[key.name]];
    if (key.name === 'escape' || key.name === 'ctrl+c') this.close();
    else if (move && options.length)
      this.index = this.index < 0 ? 0 : (this.index + move + options.length) % options.length;
    else if (key.name !== 'enter') return false;
    else if (!this.question.options) this.close(this.draft.value.trim() as T);
    else if (options[this.index]) this.close(options[this.index]?.value);
    return true;
  }
}
