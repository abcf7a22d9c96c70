import { count, type Mode, messageOf } from '@tarn/core';
import type { Chat } from './chat.ts';
import type { Area } from './components/layout.tsx';
import { editElsewhere } from './composer/editor.ts';
import { clipboardImage, droppedImages } from './composer/images.ts';
import type { Display } from './display.tsx';
import { openReview } from './review/open.ts';
import { search } from './search.ts';
import type { Key, MouseEvent } from './terminal/keys.ts';
import type { Page } from './views/page.ts';

const TWICE_MS = 2000;
const PASTE_LIMIT_MB = 10;
const WHEEL_ROWS = 3;
/** `full` is never reached by a slip of the finger: it takes /mode or a flag. */
const NEXT_MODE = { auto: 'read-only', 'read-only': 'ask', ask: 'auto', full: 'auto' } as const;

function isIn(area: Area | undefined, { x, y }: MouseEvent): boolean {
  return area !== undefined && x >= area.x && x <= area.x + area.width && y >= area.y && y < area.y + area.height;
}

/** Decides who gets each key and mouse event. */
export class Input {
  readonly #chat: Chat;
  readonly #display: Display;
  /** The mode that Shift+Tab has asked for, until the core has answered. */
  #modeAskedFor: Mode | undefined;
  #askedToQuit = 0;
  #pressed: MouseEvent | undefined;

  constructor(chat: Chat, display: Display) {
    this.#chat = chat;
    this.#display = display;
  }

  get #viewport() {
    return (this.#chat.page ?? this.#chat.conversation).viewport;
  }

  press(key: Key): void {
    const chat = this.#chat;
    if (!chat.terminal.active) return chat.terminal.enter();
    try {
      // Keys that come fast arrive as one text, and on a page each of them is a command.
      const isBurst = key.name === 'text' && chat.page && !chat.dialogs.shown;
      for (const each of isBurst ? [...(key.text ?? '')].map((text) => ({ name: text, text })) : [key])
        this.#route(each);
    } catch (error) {
      chat.toast(messageOf(error));
    }
    chat.changed();
    chat.repaint();
  }

  readonly point = (event: MouseEvent): void => {
    const { terminal, page, conversation } = this.#chat;
    const { body: area, panel, list } = this.#display.areas;
    const { kind } = event;
    const viewport = this.#viewport;
    const x = event.x - area.x;
    const y = event.y - area.y;
    if (kind === 'wheel-up' || kind === 'wheel-down') {
      const aside = (isIn(panel, event) && conversation.panelSteps) || (isIn(list, event) && page?.list?.viewport);
      (aside || viewport).scroll(kind === 'wheel-up' ? -WHEEL_ROWS : WHEEL_ROWS);
    } else if (kind === 'press' && list && isIn(list, event)) {
      const index = page?.list?.viewport.itemAt(event.y - list.y);
      if (index !== undefined) page?.list?.click(index);
    } else if (kind === 'press') {
      this.#pressed = isIn(area, event) ? event : undefined;
      if (this.#pressed) viewport.select(x, y, true);
    } else if (this.#pressed && kind === 'drag') {
      if (y <= 0 || y >= area.height) viewport.scroll(y <= 0 ? -1 : 1);
      viewport.select(x, y, false);
    } else if (this.#pressed) {
      const text = viewport.takeSelection();
      const index = viewport.itemAt(y);
      const item = viewport.items[index ?? -1];
      if (text) terminal.copy(text);
      if (text) this.#chat.toast(`Copied ${count([...text].length, 'character')}`);
      else if (page && index !== undefined) page.click?.(index);
      else if (item) item.open = !(item.open ?? viewport.expanded);
      this.#pressed = undefined;
      this.#chat.changed();
    }
    this.#chat.repaint();
  };

  #route(key: Key): void {
    const { dialogs, page, composer } = this.#chat;
    const dialog = dialogs.shown;
    if (key.text && Buffer.byteLength(key.text) > PASTE_LIMIT_MB * 2 ** 20)
      throw new Error(`That paste is over the limit of ${PASTE_LIMIT_MB} MB. Save it and name the file with @.`);
    if ((!dialog && page?.press?.(key)) || this.#scroll(key) || this.#global(key)) return;
    if (!dialog) {
      if (!this.#shortcut(key) && !page) this.#compose(key);
    } else if (!dialog.question.guarded) {
      dialog.press(key);
    } else if (key.name === 'escape' || key.name === 'ctrl+c') {
      dialog.close();
    } else if (!dialog.listening || !dialog.press(key)) {
      if (dialog.question.optional && (key.text || key.name === 'shift+tab')) dialog.close();
      if (composer.draft.press(key) || key.name === 'enter') dialogs.guard();
    }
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

  #scroll({ name }: Key): boolean {
    const { page, dialogs } = this.#chat;
    const screenful = Math.max(1, this.#display.areas.body.height - 2);
    const anywhere = { pageup: -screenful, pagedown: screenful, 'shift+up': -1, 'shift+down': 1 };
    const plain = page && !dialogs.shown;
    const rows = new Map(
      Object.entries({
        ...anywhere,
        ...(plain && {
          up: -1,
          k: -1,
          down: 1,
          j: 1,
          ' ': screenful,
          'ctrl+u': -screenful >> 1,
          'ctrl+d': screenful >> 1,
        }),
      }),
    ).get(name);
    if (rows) this.#viewport.scroll(rows);
    else if (name === 'ctrl+home' || (plain && name === 'home')) this.#viewport.top = { item: 0, row: 0 };
    else if (name === 'ctrl+end' || (plain && name === 'end')) this.#viewport.top = undefined;
    else return false;
    return true;
  }

  /** Keys that work even while a question waits. */
  #global({ name }: Key): boolean {
    const { conversation, terminal } = this.#chat;
    if (name === 'ctrl+z') terminal.suspend();
    if (name !== 'ctrl+o') return name === 'ctrl+z';
    conversation.viewport.expanded = !conversation.viewport.expanded;
    for (const item of conversation.viewport.items) item.open = undefined;
    return true;
  }

  #shortcut({ name }: Key): boolean {
    const chat = this.#chat;
    const display = this.#display;
    const { composer, conversation, page, terminal } = chat;
    const empty = !composer.draft.text || page;
    const toggle = (wanted: Page) =>
      chat.pages.splice(0, chat.pages.length, ...(chat.pages[0] === wanted ? [] : [wanted]));
    if (page && ['escape', 'q', 'left', 'ctrl+c'].includes(name)) chat.pages.pop();
    else if (name === 'escape' || name === 'ctrl+c') this.#cancel(name);
    else if (name === 'ctrl+d' && empty && !chat.busy) chat.quit();
    else if (name === 'shift+tab') void this.#nextMode();
    else if (name === 'ctrl+t') toggle(conversation.trajectory);
    else if (name === 'ctrl+x') openReview(chat, 'turn');
    else if (name === 'ctrl+l' && display.isWide && !page) display.paneWanted = !display.paneWanted;
    else if (name === 'ctrl+l') toggle(conversation.lakeview);
    else if (
      (name === 'ctrl+f' && (page || composer.draft.caret === composer.draft.text.length)) ||
      (page && name === '/')
    )
      void search(chat);
    else if (name === 'ctrl+r') void this.#searchHistory();
    else if (name === 'ctrl+g') composer.draft.set(terminal.lend(() => editElsewhere(composer.draft.value)));
    else if (name === 'ctrl+s') {
      terminal.leave(true);
      terminal.write(`${this.#viewport.print()}\nThis is now in your terminal's scrollback. Press a key to go back.\n`);
    } else return false;
    return true;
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
