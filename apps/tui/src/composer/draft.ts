import { count, printable } from '@tarn/core';
import type { Key } from '../terminal/keys.ts';
import { graphemes } from '../text/measure.ts';

/** A large paste stands in the text as one private-use character, so that it moves and deletes as one. */
const CHIP = /[\u{10f000}-\u{10fffd}]/gu;
const CHIP_FROM = { lines: 10, chars: 1000 };
const UNDO_STEPS = 100;
/** No grapheme that people type is longer. */
const REACH = 64;

/** Text that is being edited, with the usual readline keys. */
export class Draft {
  text = '';
  caret = 0;
  readonly #pastes = new Map<string, string>();
  /** The chips that are shown as their text, such as an image's. */
  readonly #tokens = new Set<string>();
  readonly #past: [string, number][] = [];
  #killed = '';

  /** With its pastes in full. */
  get value(): string {
    return this.text.replace(CHIP, (chip) => this.#pastes.get(chip) ?? chip);
  }

  /** What is shown for a grapheme that stands for a paste. */
  label(grapheme: string): string | undefined {
    const paste = this.#pastes.get(grapheme);
    if (this.#tokens.has(grapheme)) return paste;
    const lines = paste?.trimEnd().split('\n').length ?? 0;
    return paste && `[pasted ${lines > 1 ? count(lines, 'line') : count(paste.length, 'character')}]`;
  }

  replace(from: number, to: number, text: string): void {
    if (this.#past.push([this.text, this.caret]) > UNDO_STEPS) this.#past.shift();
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
    const chip = String.fromCodePoint(0x10f000 + (this.#pastes.size % 4000));
    this.#pastes.set(chip, text);
    return chip;
  }

  /** The paste just before the caret, if there is one. */
  get chip(): string | undefined {
    const grapheme = this.text.slice(this.#left(), this.caret);
    return this.#tokens.has(grapheme) ? undefined : this.#pastes.get(grapheme);
  }

  /** False if the key does not edit. */
  press({ name, text }: Key): boolean {
    const action = this.#actions[name];
    if (name === 'paste') this.paste(text ?? '');
    else if (text) this.insert(printable(text));
    else if (Object.hasOwn(this.#actions, name)) action?.();
    else return false;
    return true;
  }

  #left = () =>
    this.caret - ([...graphemes(this.text.slice(Math.max(0, this.caret - REACH), this.caret))].at(-1)?.length ?? 0);
  #right = () => this.caret + ([...graphemes(this.text.slice(this.caret, this.caret + REACH))][0]?.length ?? 0);
  #lineStart = () => this.text.slice(0, this.caret).lastIndexOf('\n') + 1;
  #lineEnd = () => `${this.text}\n`.indexOf('\n', this.caret);
  #wordEnd = () =>
    this.caret + (/^[^\p{L}\p{N}]*[\p{L}\p{N}\p{M}]*/u.exec(this.text.slice(this.caret))?.[0].length ?? 0);
  #back = (word: RegExp) =>
    this.caret - (word.exec(this.text.slice(Math.max(0, this.caret - 500), this.caret))?.[0].length ?? 0);
  #wordStart = () => this.#back(/[\p{L}\p{N}\p{M}]*[^\p{L}\p{N}]*$/u);

  readonly #actions: Record<string, () => void> = (() => {
    const move = (to: () => number) => () => {
      this.caret = to();
    };
    const erase =
      (to: () => number, keep = true) =>
      () => {
        const [from, end] = [Math.min(this.caret, to()), Math.max(this.caret, to())];
        if (keep && end > from) this.#killed = this.text.slice(from, end);
        this.replace(from, end, '');
      };
    const bindings: [string, () => void][] = [
      ['left ctrl+b', move(this.#left)],
      ['right ctrl+f', move(this.#right)],
      ['home ctrl+a', move(this.#lineStart)],
      ['end ctrl+e', move(this.#lineEnd)],
      ['ctrl+left alt+left alt+b', move(this.#wordStart)],
      ['ctrl+right alt+right alt+f', move(this.#wordEnd)],
      ['backspace shift+backspace ctrl+h', erase(this.#left, false)],
      ['delete ctrl+d', erase(this.#right, false)],
      ['alt+backspace ctrl+backspace', erase(this.#wordStart)],
      ['ctrl+w', erase(() => this.#back(/\S*\s*$/))],
      ['alt+d', erase(this.#wordEnd)],
      ['ctrl+u', erase(this.#lineStart)],
      ['ctrl+k', erase(() => Math.max(this.#lineEnd(), this.#right()))],
      ['ctrl+y', () => this.insert(this.#killed)],
      ['ctrl+_ ctrl+- ctrl+/', () => ([this.text, this.caret] = this.#past.pop() ?? [this.text, this.caret])],
      ['shift+enter alt+enter ctrl+j', () => this.insert('\n')],
      ['tab', () => this.chip && this.replace(this.#left(), this.caret, this.chip)],
    ];
    return Object.fromEntries(bindings.flatMap(([names, action]) => names.split(' ').map((name) => [name, action])));
  })();
}
