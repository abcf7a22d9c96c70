import { type Image, oneLine, printable } from '@tarn/core';
import type { Option } from '@tarn/core/commands';
import type { Key } from '../terminal/keys.ts';
import { Draft } from './draft.ts';
import type { History } from './history.ts';
import type { NamedImage } from './images.ts';
import { moveRow } from './layout.ts';

interface Surroundings {
  commands(): Option[];
  history: History;
  findFiles(query: string): Promise<string[]>;
  /** Whether this is the whole name of a file. */
  isFile(path: string): boolean;
  /** `typed` is the text without its large pastes. */
  submit(text: string, typed: string): void;
  changed(): void;
}

/** The message box: a draft, with its history and its menu of commands or files. */
export class Composer {
  readonly draft = new Draft();
  /** `isChosen` once the user has moved in it. */
  menu: { options: Option[]; index: number; from: number; isChosen?: boolean } | undefined;
  /** The cells that a row of text can take. */
  width = 78;
  readonly #around: Surroundings;
  #recalled = -1;
  /** The draft as it was left at each place in the history; -1 is the new message. */
  readonly #edits = new Map<number, string>();
  /** By the token that stands for each. A message that comes back to the draft thus still has its images. */
  readonly #images = new Map<string, Image>();

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /** Puts text back before whatever has been typed since. */
  restore(text: string): void {
    const typed = this.draft.text;
    this.draft.set('');
    this.draft.paste(text);
    if (typed) this.draft.insert(`\n${typed}`);
  }

  addImage({ name, image }: NamedImage): void {
    const token = `[image ${this.#images.size + 1}: ${oneLine(printable(name), 40)}]`;
    this.#images.set(token, image);
    this.draft.insertToken(token);
    this.menu = undefined;
  }

  imagesIn(text: string): Image[] {
    return [...this.#images].filter(([token]) => text.includes(token)).map(([, image]) => image);
  }

  clear(): string {
    const text = this.draft.value;
    if (text.trim()) this.#around.history.remember(text.trim());
    this.draft.set('');
    [this.menu, this.#recalled] = [undefined, -1];
    this.#edits.clear();
    return text;
  }

  press(key: Key): void {
    const { draft } = this;
    const by = ({ up: -1, 'ctrl+p': -1, down: 1, 'ctrl+n': 1 } as const)[key.name as 'up' | 'down'];
    if (this.menu && this.#pressMenu(this.menu, key, by)) return;
    if (typeof by === 'number') {
      if (!moveRow(draft, this.width, by)) this.#recall(this.#recalled - by);
    } else if (key.name !== 'enter') {
      if (draft.press(key)) void this.#suggest();
    } else if (draft.text[draft.caret - 1] === '\\') {
      draft.replace(draft.caret - 1, draft.caret, '\n');
    } else if (draft.value.trim()) {
      const typed = draft.text;
      const text = this.clear().replace(/^\s*\n/, '');
      this.#around.submit(text.trimEnd(), typed);
    }
  }

  #pressMenu(menu: NonNullable<Composer['menu']>, { name }: Key, by: number | undefined): boolean {
    const { length } = menu.options;
    if (typeof by === 'number') {
      menu.index = (menu.index + by + length) % length;
      menu.isChosen = true;
      return true;
    }
    if (name !== 'tab' && name !== 'enter') return false;
    const { value } = menu.options[menu.index] as Option;
    const typed = this.draft.text.slice(menu.from, this.draft.caret);
    // The menu may be of an earlier key, and it lists no ignored file, so it cannot say whether a name is whole.
    if (name === 'enter' && !menu.isChosen && typed.startsWith('@') && this.#around.isFile(typed.slice(1)))
      return false;
    const complete = typed === value;
    this.draft.replace(menu.from, this.draft.caret, `${value} `);
    this.menu = undefined;
    // Enter goes on to send what was typed in full, or a command about which there is no doubt.
    return name === 'tab' || !(complete || (value.startsWith('/') && (length === 1 || menu.index > 0)));
  }

  #recall(index: number): void {
    const text = this.#edits.get(index) ?? this.#around.history.entries[index];
    if (text === undefined) return;
    this.#edits.set(this.#recalled, this.draft.value);
    this.#recalled = index;
    this.draft.set('');
    this.draft.paste(text);
  }

  async #suggest(): Promise<void> {
    const { text, caret } = this.draft;
    const show = (options: Option[], from: number) => {
      this.menu = options.length ? { options, index: 0, from } : undefined;
    };
    const query = /(?:^|\s)@([^\s"]*)$/.exec(text.slice(Math.max(0, caret - 200), caret))?.[1];
    if (query === undefined) {
      const typed = /^\/[\w-]*$/.test(text) && caret === text.length;
      const options = this.#around.commands().filter(({ value }) => typed && value.startsWith(text));
      return show(
        options.toSorted((a, b) => Number(b.value === text) - Number(a.value === text)),
        0,
      );
    }
    const found = await this.#around.findFiles(query).catch(() => []);
    if (this.draft.text !== text || this.draft.caret !== caret) return;
    const files = this.#around.isFile(query) ? [...new Set([query, ...found])] : found;
    show(
      files
        .filter((file) => !/[\0-\x1f\x7f-\x9f"]/.test(file))
        .map((label) => ({ label, value: /\s/.test(label) ? `@"${label}"` : `@${label}` })),
      caret - query.length - 1,
    );
    this.#around.changed();
  }
}
