import type { FileChange } from '@tarn/core';
import type { Chat } from '../chat.ts';

export const SCOPES = {
  'last turn': { turn: 'last' },
  session: {},
  uncommitted: { uncommitted: true },
} as const;
export type Scope = keyof typeof SCOPES;

/** Lines are counted for this many files at a time. */
const COUNTED_TOGETHER = 50;

/** The changed files of one scope. The list comes at once; counts and lines are fetched when they are to be seen. */
export class Changes {
  readonly files: FileChange[];
  readonly #chat: Chat;
  readonly #scope: Scope;
  readonly #askedBatches = new Set<number>();
  #countedBatches = 0;

  constructor(chat: Chat, scope: Scope, files: FileChange[]) {
    this.#chat = chat;
    this.#scope = scope;
    this.files = files;
  }

  static async fetch(chat: Chat, scope: Scope): Promise<Changes> {
    return new Changes(chat, scope, await chat.send({ type: 'diff', ...SCOPES[scope], lines: false }));
  }

  /** Undefined until every file has been counted. */
  get totals(): { added: number; removed: number } | undefined {
    if (this.#countedBatches * COUNTED_TOGETHER < this.files.length) return undefined;
    const sum = (field: 'added' | 'removed') => this.files.reduce((total, file) => total + file[field], 0);
    return { added: sum('added'), removed: sum('removed') };
  }

  async withLines(file: FileChange): Promise<FileChange> {
    const [change] = await this.#chat.send({ type: 'diff', ...SCOPES[this.#scope], paths: [file.path], whole: true });
    return change ?? file;
  }

  /** Counts the lines of a file and of its neighbours. False if that has been asked for before. */
  async count(index: number): Promise<boolean> {
    const batch = Math.floor(index / COUNTED_TOGETHER);
    if (this.#askedBatches.has(batch)) return false;
    this.#askedBatches.add(batch);
    const files = this.files.slice(batch * COUNTED_TOGETHER, (batch + 1) * COUNTED_TOGETHER);
    const paths = files.map(({ path }) => path);
    for (const { diff: _, ...counts } of await this.#chat.send({ type: 'diff', ...SCOPES[this.#scope], paths })) {
      Object.assign(files[paths.indexOf(counts.path)] ?? {}, counts);
    }
    this.#countedBatches++;
    return true;
  }
}
