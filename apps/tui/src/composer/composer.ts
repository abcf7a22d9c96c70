import { type Image, oneLine, printable } from '@tarn/core';
import type { Option } from '@tarn/core/commands';
import { type Key, verticalStep } from '../terminal/keys.ts';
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

interface Menu {
  options: Option[];
  index: number;
  /** Where in the draft the word begins that an option would replace. */
  from: number;
  /** Set once the user has moved in it. */
  isChosen?: boolean;
}

/** The place in the history of the message that has not been sent yet. */
const NEW_MESSAGE = -1;
const LONGEST_MENTION = 200;
const MENTION_AT_END = /(?:^|\s)@([^\s"]*)$/;
const UNFIT_FOR_MENTION = /[\0-\x1f\x7f-\x9f"]/;

const menuOf = (options: Option[], from: number): Menu | undefined =>
  options.length ? { options, index: 0, from } : undefined;

const mentionOf = (path: string): Option => ({ label: path, value: /\s/.test(path) ? `@"${path}"` : `@${path}` });

/** The message box: a draft, with its history and its menu of commands or files. */
export class Composer {
  readonly draft = new Draft();
  menu: Menu | undefined;
  /** The cells that a row of text can take. */
  width = 78;
  readonly #around: Surroundings;
  #recalled = NEW_MESSAGE;
  /** The draft as it was left at each place in the history. */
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
    this.menu = undefined;
    this.#recalled = NEW_MESSAGE;
    this.#edits.clear();
    return text;
  }

  press(key: Key): void {
    const step = verticalStep(key);
    if (step) this.#moveBy(step);
    else if (key.name === 'enter') this.#pressEnter();
    else if (key.name === 'tab' && this.menu) this.#complete(this.menu);
    else if (this.draft.press(key)) void this.#suggest();
  }

  /** In the menu, or else in the draft, and from its first or last row on in the history. */
  #moveBy(step: 1 | -1): void {
    const { menu } = this;
    if (menu) {
      menu.index = (menu.index + step + menu.options.length) % menu.options.length;
      menu.isChosen = true;
    } else if (!moveRow(this.draft, this.width, step)) {
      this.#recall(this.#recalled - step);
    }
  }

  #pressEnter(): void {
    const { draft, menu } = this;
    if (menu && !this.#hasWholeFileName(menu)) {
      const isReadyToSend = this.#leavesNoDoubt(menu);
      this.#complete(menu);
      if (!isReadyToSend) return;
    }
    if (draft.text[draft.caret - 1] === '\\') {
      draft.replace(draft.caret - 1, draft.caret, '\n');
    } else if (draft.value.trim()) {
      const typed = draft.text;
      const text = this.clear().replace(/^\s*\n/, '');
      this.#around.submit(text.trimEnd(), typed);
    }
  }

  #wordOf({ from }: Menu): string {
    return this.draft.text.slice(from, this.draft.caret);
  }

  /** The menu may be of an earlier key, and it lists no ignored file, so it cannot say whether a name is whole. */
  #hasWholeFileName(menu: Menu): boolean {
    const word = this.#wordOf(menu);
    return !menu.isChosen && word.startsWith('@') && this.#around.isFile(word.slice(1));
  }

  /** Whether the menu's option was typed in full, or is a command that the user has picked or that alone fits. */
  #leavesNoDoubt(menu: Menu): boolean {
    const { value } = menu.options[menu.index] as Option;
    if (value === this.#wordOf(menu)) return true;
    return value.startsWith('/') && (menu.options.length === 1 || menu.index > 0);
  }

  #complete({ options, index, from }: Menu): void {
    this.draft.replace(from, this.draft.caret, `${options[index]?.value} `);
    this.menu = undefined;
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
    const query = MENTION_AT_END.exec(text.slice(Math.max(0, caret - LONGEST_MENTION), caret))?.[1];
    if (query === undefined) {
      const isCommand = /^\/[\w-]*$/.test(text) && caret === text.length;
      this.menu = menuOf(isCommand ? this.#commandsStartingWith(text) : [], 0);
      return;
    }
    const found = await this.#around.findFiles(query).catch(() => []);
    if (this.draft.text !== text || this.draft.caret !== caret) return;
    const files = this.#around.isFile(query) ? [...new Set([query, ...found])] : found;
    const options = files.filter((file) => !UNFIT_FOR_MENTION.test(file)).map(mentionOf);
    this.menu = menuOf(options, caret - `@${query}`.length);
    this.#around.changed();
  }

  /** One that is typed in full comes first. */
  #commandsStartingWith(text: string): Option[] {
    const commands = this.#around.commands().filter(({ value }) => value.startsWith(text));
    return [...commands.filter(({ value }) => value === text), ...commands.filter(({ value }) => value !== text)];
  }
}
