import { count, printable } from '@tarn/core';
import type { Key } from '../terminal/keys.ts';
import {
  left,
  lineEnd,
  lineStart,
  type Motion,
  previousBlank,
  restOfLine,
  right,
  wordEnd,
  wordStart,
} from './caret.ts';

/** A large paste stands in the text as one private-use character, so that it moves and deletes as one. */
const CHIP = /[\u{10f000}-\u{10fffd}]/gu;
const FIRST_CHIP = 0x10f000;
const MOST_CHIPS = 4000;
const CHIP_FROM = { lines: 10, chars: 1000 };
const UNDO_STEPS = 100;

/** Text that is being edited, with the usual readline keys. */
export class Draft {
  text = '';
  caret = 0;
  readonly #pastes = new Map<string, string>();
  /** The chips that are shown as their text, such as an image's. */
  readonly #tokens = new Set<string>();
  readonly #past: { text: string; caret: number }[] = [];
  /** What Ctrl+Y puts back. */
  #killed = '';

  /** With its pastes in full. */
  get value(): string {
    return this.text.replace(CHIP, (chip) => this.#pastes.get(chip) ?? chip);
  }

  /** What is shown for a grapheme that stands for a paste. */
  label(grapheme: string): string | undefined {
    const paste = this.#pastes.get(grapheme);
    if (!paste || this.#tokens.has(grapheme)) return paste;
    const lines = paste.trimEnd().split('\n').length;
    return `[pasted ${lines > 1 ? count(lines, 'line') : count(paste.length, 'character')}]`;
  }

  replace(from: number, to: number, text: string): void {
    this.#past.push({ text: this.text, caret: this.caret });
    if (this.#past.length > UNDO_STEPS) this.#past.shift();
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.caret = from + text.length;
  }

  set(text: string): void {
    this.replace(0, this.text.length, text);
  }

  insert(text: string): void {
    this.replace(this.caret, this.caret, text);
  }

  paste(raw: string): void {
    const text = printable(raw.replace(/\r\n?/g, '\n'));
    const large = text.length > CHIP_FROM.chars || text.split('\n').length > CHIP_FROM.lines;
    this.insert(large ? this.#newChip(text) : text);
  }

  /** Inserts text that moves and deletes as one. */
  insertToken(text: string): void {
    const chip = this.#newChip(text);
    this.#tokens.add(chip);
    this.insert(`${chip} `);
  }

  #newChip(text: string): string {
    const chip = String.fromCodePoint(FIRST_CHIP + (this.#pastes.size % MOST_CHIPS));
    this.#pastes.set(chip, text);
    return chip;
  }

  /** The paste just before the caret, if there is one. */
  get chip(): string | undefined {
    const grapheme = this.text.slice(left(this), this.caret);
    return this.#tokens.has(grapheme) ? undefined : this.#pastes.get(grapheme);
  }

  /** False if the key does not edit. */
  press({ name, text }: Key): boolean {
    if (name === 'paste') {
      this.paste(text ?? '');
    } else if (text) {
      this.insert(printable(text));
    } else {
      const binding = this.#bindings.find(({ keys }) => keys.includes(name));
      binding?.run();
      return binding !== undefined;
    }
    return true;
  }

  readonly #bindings = [
    { keys: ['left', 'ctrl+b'], run: () => this.#move(left) },
    { keys: ['right', 'ctrl+f'], run: () => this.#move(right) },
    { keys: ['home', 'ctrl+a'], run: () => this.#move(lineStart) },
    { keys: ['end', 'ctrl+e'], run: () => this.#move(lineEnd) },
    { keys: ['ctrl+left', 'alt+left', 'alt+b'], run: () => this.#move(wordStart) },
    { keys: ['ctrl+right', 'alt+right', 'alt+f'], run: () => this.#move(wordEnd) },
    { keys: ['backspace', 'shift+backspace', 'ctrl+h'], run: () => this.#erase(left) },
    { keys: ['delete', 'ctrl+d'], run: () => this.#erase(right) },
    { keys: ['alt+backspace', 'ctrl+backspace'], run: () => this.#kill(wordStart) },
    { keys: ['ctrl+w'], run: () => this.#kill(previousBlank) },
    { keys: ['alt+d'], run: () => this.#kill(wordEnd) },
    { keys: ['ctrl+u'], run: () => this.#kill(lineStart) },
    { keys: ['ctrl+k'], run: () => this.#kill(restOfLine) },
    { keys: ['ctrl+y'], run: () => this.insert(this.#killed) },
    { keys: ['ctrl+_', 'ctrl+-', 'ctrl+/'], run: () => this.#undo() },
    { keys: ['shift+enter', 'alt+enter', 'ctrl+j'], run: () => this.insert('\n') },
    { keys: ['tab'], run: () => this.#expandChip() },
  ];

  #move(motion: Motion): void {
    this.caret = motion(this);
  }

  /** Gives what it has erased. */
  #erase(motion: Motion): string {
    const target = motion(this);
    const from = Math.min(this.caret, target);
    const to = Math.max(this.caret, target);
    const erased = this.text.slice(from, to);
    this.replace(from, to, '');
    return erased;
  }

  #kill(motion: Motion): void {
    this.#killed = this.#erase(motion) || this.#killed;
  }

  #undo(): void {
    const { text, caret } = this.#past.pop() ?? this;
    this.text = text;
    this.caret = caret;
  }

  #expandChip(): void {
    if (this.chip) this.replace(left(this), this.caret, this.chip);
  }
}
