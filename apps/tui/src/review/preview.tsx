// What an undo or a rewind would do, on the review screen, where the user can leave files out.
import { count, type FileChange } from '@tarn/core';
import type { Preview } from '@tarn/core/commands';
import type { Chat } from '../chat.ts';
import type { Key } from '../terminal/keys.ts';
import { YELLOW } from '../text/style.ts';
import { note } from '../transcript/items.tsx';
import { Viewport } from '../transcript/viewport.ts';
import type { Page } from '../views/page.ts';
import { DiffPane } from './diff-pane.tsx';
import { FileList } from './file-list.tsx';
import { PreviewHeading } from './parts.tsx';

/** A longer account of what will happen gets the page to itself, on a key. */
const HEADING_LINES = 4;

class PreviewPage implements Page {
  readonly hints = [];
  readonly leftOut = new Set<FileChange>();
  readonly #preview: Preview<unknown>;
  readonly #files: FileList;
  readonly #account: Viewport;
  readonly #lines: string[];
  #pane: DiffPane | undefined;
  #showsAccount: boolean;

  constructor(preview: Preview<unknown>) {
    const { files, text, warns } = preview;
    this.#preview = preview;
    this.#lines = text.split('\n');
    this.#account = new Viewport([note(text, warns ? YELLOW : '')], { item: 0, row: 0 });
    // No warning may go unseen.
    this.#showsAccount = !files.length || (warns && this.#lines.length > HEADING_LINES);
    this.#files = new FileList(files, {
      marksOf: (file) => ({ isLeftOut: this.leftOut.has(file) }),
      onChoose: () => {
        this.#pane = undefined;
      },
    });
  }

  get viewport(): Viewport {
    const { chosen } = this.#files;
    if (this.#showsAccount || !chosen) return this.#account;
    this.#pane ??= new DiffPane(chosen, () => undefined);
    return this.#pane.viewport;
  }

  get list(): Page['list'] {
    return this.#showsAccount ? undefined : this.#files;
  }

  heading() {
    const { title, warns } = this.#preview;
    const more = this.#lines.length - HEADING_LINES;
    const shown = [
      ...this.#lines.slice(0, HEADING_LINES),
      ...(more > 0 ? [`  … ${count(more, 'more line')} (tab)`] : []),
    ];
    return <PreviewHeading title={title} text={this.#showsAccount ? '' : shown.join('\n')} warns={warns} />;
  }

  /** The keys that the question under it leaves over. */
  take({ name }: Key): boolean {
    const { chosen, index } = this.#files;
    if (!chosen || !['tab', 'left', 'right', ' '].includes(name)) return false;
    if (name === 'tab' || this.#showsAccount) this.#showsAccount = !this.#showsAccount;
    else if (name !== ' ') this.#files.click(index + (name === 'right' ? 1 : -1));
    else if (!this.leftOut.delete(chosen)) this.leftOut.add(chosen);
    this.#files.redraw();
    return true;
  }
}

export async function confirm<Value>(chat: Chat, preview: Preview<Value>): Promise<Value | undefined> {
  const page = new PreviewPage(preview);
  chat.pages.push(page);
  const answer = await chat.ask<Value | undefined>({
    title: 'Go ahead?',
    detail: preview.files.length ? '←→ file · space leaves it out · pgup pgdn scroll · tab summary' : undefined,
    options: [...preview.options, { label: 'No', value: undefined }],
    onKey: (key) => page.take(key),
  });
  chat.pages.length = 0;
  return answer !== undefined && page.leftOut.size ? preview.without(answer, [...page.leftOut]) : answer;
}
