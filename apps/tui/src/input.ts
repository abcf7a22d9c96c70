import { type Mode, messageOf } from '@tarn/core';
import type { Chat } from './chat.ts';
import { editElsewhere } from './composer/editor.ts';
import { clipboardImage, droppedImages } from './composer/images.ts';
import type { Dialog } from './dialog.ts';
import type { Display } from './display.tsx';
import { viewportInFront } from './mouse.ts';
import { openReview } from './review/open.ts';
import { search } from './search.ts';
import { isBackingOut, type Key } from './terminal/keys.ts';
import type { Page } from './views/page.ts';

const TWICE_MS = 2000;
const PASTE_LIMIT_MB = 10;
/** `full` is never reached by a slip of the finger: it takes /mode or a flag. */
const NEXT_MODE = { auto: 'read-only', 'read-only': 'ask', ask: 'auto', full: 'auto' } as const;

/** Keys that come fast arrive as one text. */
const singleKeysOf = ({ text = '' }: Key): Key[] => [...text].map((each) => ({ name: each, text: each }));

/** Decides who gets each key. */
export class Input {
  readonly #chat: Chat;
  readonly #display: Display;
  /** The mode that Shift+Tab has asked for, until the core has answered. */
  #modeAskedFor: Mode | undefined;
  readonly #typedAhead: Key[] = [];
  #askedToQuit = 0;

  constructor(chat: Chat, display: Display) {
    this.#chat = chat;
    this.#display = display;
  }

  press(key: Key): void {
    this.#typedAhead.push(key);
    if (this.#typedAhead.length === 1) this.#takeKeys();
  }

  /** The keys after an answer wait a moment, since they are meant for the question that follows from it. */
  #takeKeys(): void {
    for (let key = this.#typedAhead[0]; key; key = this.#typedAhead[0]) {
      if (this.#chat.dialogs.shown?.isClosed) {
        setImmediate(() => this.#takeKeys());
        return;
      }
      this.#typedAhead.shift();
      this.#take(key);
    }
  }

  #take(key: Key): void {
    const chat = this.#chat;
    if (!chat.terminal.active) return chat.terminal.enter();
    try {
      const keys = key.name === 'text' && this.#isOnPage ? singleKeysOf(key) : [key];
      for (const each of keys) this.#route(each);
    } catch (error) {
      chat.toast(messageOf(error));
    }
    chat.changed();
    chat.repaint();
  }

  #route(key: Key): void {
    const { dialogs, page } = this.#chat;
    const dialog = dialogs.shown;
    if (key.text && Buffer.byteLength(key.text) > PASTE_LIMIT_MB * 2 ** 20) {
      throw new Error(`That paste is over the limit of ${PASTE_LIMIT_MB} MB. Save it and name the file with @.`);
    }
    if (!dialog && page?.press?.(key)) return;
    if (this.#scroll(key) || this.#pressAnywhere(key)) return;
    if (dialog?.question.guarded) this.#answerGuarded(dialog, key);
    else if (dialog) dialog.press(key);
    else if (!this.#shortcut(key) && !page) this.#compose(key);
  }

  /** What the question does not take goes to the draft, and then the question waits again for the keyboard to be still. */
  #answerGuarded(dialog: Dialog, key: Key): void {
    if (isBackingOut(key)) return dialog.close();
    if (dialog.listening && dialog.press(key)) return;
    if (dialog.question.optional && (key.text || key.name === 'shift+tab')) dialog.close();
    if (this.#chat.composer.draft.press(key) || key.name === 'enter') this.#chat.dialogs.guard();
  }

  #compose(key: Key): void {
    const { composer } = this.#chat;
    const isShellLine = composer.draft.text.startsWith('!');
    const images = key.text && key.text.length > 1 && !isShellLine ? droppedImages(key.text) : [];
    for (const image of images) composer.addImage(image);
    // Some terminals send an empty paste when the clipboard holds an image.
    if (key.name === 'ctrl+v' || (key.name === 'paste' && !key.text)) void this.#pasteImage();
    else if (!images.length) composer.press(key);
  }

  async #pasteImage(): Promise<void> {
    try {
      this.#chat.composer.addImage(await clipboardImage());
      this.#chat.changed();
    } catch (error) {
      this.#chat.toast(messageOf(error));
    }
  }

  /** Whether a page is open with no question over it, so that plain keys are commands. */
  get #isOnPage(): boolean {
    return this.#chat.page !== undefined && !this.#chat.dialogs.shown;
  }

  #scroll({ name }: Key): boolean {
    const viewport = viewportInFront(this.#chat);
    const screenful = Math.max(1, this.#display.areas.body.height - 2);
    const half = Math.ceil(screenful / 2);
    const anywhere = { pageup: -screenful, pagedown: screenful, 'shift+up': -1, 'shift+down': 1 };
    const onPages = { up: -1, k: -1, down: 1, j: 1, ' ': screenful, 'ctrl+u': -half, 'ctrl+d': half };
    const rowsByKey: Record<string, number> = this.#isOnPage ? { ...anywhere, ...onPages } : anywhere;
    const rows = rowsByKey[name];
    if (rows) viewport.scroll(rows);
    else if (name === 'ctrl+home' || (this.#isOnPage && name === 'home')) viewport.top = { item: 0, row: 0 };
    else if (name === 'ctrl+end' || (this.#isOnPage && name === 'end')) viewport.top = undefined;
    else return false;
    return true;
  }

  /** Keys that work even while a question waits. */
  #pressAnywhere({ name }: Key): boolean {
    if (name === 'ctrl+z') this.#chat.terminal.suspend();
    else if (name === 'ctrl+o') this.#foldOrUnfoldAll();
    else return false;
    return true;
  }

  #shortcut(key: Key): boolean {
    const chat = this.#chat;
    const { composer, conversation, page, terminal } = chat;
    const { draft } = composer;
    const { name } = key;
    // In a draft, these two keys edit wherever there is something to edit.
    const quits = name === 'ctrl+d' && !draft.text && !chat.busy;
    const searches = page ? name === 'ctrl+f' || name === '/' : name === 'ctrl+f' && draft.caret === draft.text.length;
    if (page && (isBackingOut(key) || name === 'q' || name === 'left')) chat.pages.pop();
    else if (isBackingOut(key)) this.#cancel(name);
    else if (quits) chat.quit();
    else if (searches) void search(chat);
    else if (name === 'shift+tab') void this.#nextMode();
    else if (name === 'ctrl+t') this.#togglePage(conversation.trajectory);
    else if (name === 'ctrl+x') openReview(chat, 'turn');
    else if (name === 'ctrl+l') this.#toggleLakeview();
    else if (name === 'ctrl+r') void this.#searchHistory();
    else if (name === 'ctrl+g') draft.set(terminal.lend(() => editElsewhere(draft.value)));
    else if (name === 'ctrl+s') this.#printToScrollback();
    else return false;
    return true;
  }

  #foldOrUnfoldAll(): void {
    const { viewport } = this.#chat.conversation;
    viewport.expanded = !viewport.expanded;
    for (const item of viewport.items) item.open = undefined;
  }

  #togglePage(page: Page): void {
    const { pages } = this.#chat;
    const wasOpen = pages[0] === page;
    pages.length = 0;
    if (!wasOpen) pages.push(page);
  }

  #toggleLakeview(): void {
    const display = this.#display;
    if (display.isWide && !this.#chat.page) display.paneWanted = !display.paneWanted;
    else this.#togglePage(this.#chat.conversation.lakeview);
  }

  #printToScrollback(): void {
    const { terminal } = this.#chat;
    const text = viewportInFront(this.#chat).print();
    terminal.leave(true);
    terminal.write(`${text}\nThis is now in your terminal's scrollback. Press a key to go back.\n`);
  }

  async #nextMode(): Promise<void> {
    const mode = NEXT_MODE[this.#modeAskedFor ?? this.#chat.info?.mode ?? 'ask'];
    this.#modeAskedFor = mode;
    await this.#chat.setMode(mode);
    if (this.#modeAskedFor === mode) this.#modeAskedFor = undefined;
  }

  #cancel(name: string): void {
    const chat = this.#chat;
    const { composer } = chat;
    if (composer.menu) composer.menu = undefined;
    else if (chat.busy) chat.interrupt();
    else if (name === 'escape') chat.conversation.viewport.top = undefined;
    else if (composer.draft.text) composer.clear();
    else if (Date.now() - this.#askedToQuit < TWICE_MS) chat.quit();
    else {
      this.#askedToQuit = Date.now();
      chat.toast('Press ctrl+c again to leave');
    }
  }

  async #searchHistory(): Promise<void> {
    const chat = this.#chat;
    const options = chat.history.entries.map((value) => ({ label: value, value }));
    const text = await chat.ask({
      title: 'Earlier messages',
      options,
      search: true,
      initial: chat.composer.draft.value.slice(0, 80),
    });
    if (text === undefined) return;
    chat.composer.clear();
    chat.composer.restore(text);
    chat.changed();
  }
}
