import type { Option } from '@tarn/core/commands';
import type { Key } from '../terminal/keys.ts';
import { Draft } from './draft.ts';
import type { History } from './history.ts';
import { moveRow } from './layout.ts';

interface Surroundings {
  commands(): Option[];
  history: History;
  findFiles(query: string): Promise<string[]>;
  submit(text: string, attach: string[]): void;
  changed(): void;
}

const MENTION = /(?<=^|\s)@(?:"([^"\n]+)"|(\S+))/g;

/** The paths that a message names with @. Each counts with and without its punctuation or line number. */
const mentions = (text: string): string[] =>
  [...text.matchAll(MENTION)]
    .slice(0, 50)
    .flatMap(
      ([, quoted, bare = '']) => quoted ?? [bare, bare.replace(/(:\d+([:-]\d+)?)?[.,;:!?)]*$/, '')].filter(Boolean),
    );

/** The message box: a draft, with its history and its menu of commands or files. */
export class Composer {
  readonly draft = new Draft();
  menu: { options: Option[]; index: number; from: number } | undefined;
  /** The cells that a row of text can take. */
  width = 78;
  readonly #around: Surroundings;
  #recalled = -1;
  /** The draft as it was left at each place in the history; -1 is the new message. */
  readonly #edits = new Map<number, string>();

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
      // What a large paste mentions is not attached.
      const attach = mentions(draft.text);
      this.#around.submit(
        this.clear()
          .replace(/^\s*\n/, '')
          .trimEnd(),
        attach,
      );
    }
  }

  #pressMenu(menu: NonNullable<Composer['menu']>, { name }: Key, by: number | undefined): boolean {
    const { length } = menu.options;
    if (typeof by === 'number') menu.index = (menu.index + by + length) % length;
    if (name !== 'tab' && name !== 'enter') return typeof by === 'number';
    const { value } = menu.options[menu.index] as Option;
    const complete = this.draft.text.slice(menu.from, this.draft.caret) === value;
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
    const files = await this.#around.findFiles(query).catch(() => []);
    if (this.draft.text !== text || this.draft.caret !== caret) return;
    show(
      files
        .filter((file) => !/[\0-\x1f\x7f-\x9f"]/.test(file))
        .map((label) => ({ label, value: /\s/.test(label) ? `@"${label}"` : `@${label}` })),
      caret - query.length - 1,
    );
    this.#around.changed();
  }
}
