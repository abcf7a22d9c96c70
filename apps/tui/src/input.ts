import { count, messageOf } from '@tarn/core';
import type { Chat } from './chat.ts';
import { editElsewhere } from './composer/editor.ts';
import { GUARD_MS } from './dialog.ts';
import type { Key, MouseEvent } from './terminal/keys.ts';
import type { Page } from './views/page.ts';

const TWICE_MS = 2000;
const PASTE_LIMIT_MB = 10;
const WHEEL_ROWS = 3;
/** `full` is never reached by a slip of the finger: it takes /mode or a flag. */
const NEXT_MODE = { auto: 'read-only', 'read-only': 'ask', ask: 'auto', full: 'auto' } as const;

/** Decides who gets each key and mouse event. */
export class Input {
  readonly #chat: Chat;
  #guardTimer: NodeJS.Timeout | undefined;
  #askedToQuit = 0;
  #pressed: MouseEvent | undefined;

  constructor(chat: Chat) {
    this.#chat = chat;
  }

  get #viewport() {
    return (this.#chat.page ?? this.#chat.conversation).viewport;
  }

  press(key: Key): void {
    const chat = this.#chat;
    if (!chat.terminal.active) return chat.terminal.enter();
    try {
      this.#route(key);
    } catch (error) {
      chat.display.toast(messageOf(error));
    }
    chat.changed();
    chat.display.refresh();
  }

  /** Starts the wait after which a guarded question listens. Its first option is then chosen, unless there is a draft. */
  guard(): void {
    const chat = this.#chat;
    const [dialog] = chat.dialogs;
    if (!dialog?.question.guarded) return;
    Object.assign(dialog, { index: -1, armedAt: Date.now() + GUARD_MS });
    clearTimeout(this.#guardTimer);
    this.#guardTimer = setTimeout(() => {
      if (dialog.index < 0 && !chat.composer.draft.text) dialog.index = 0;
      chat.changed();
    }, GUARD_MS);
  }

  readonly point = (event: MouseEvent): void => {
    const { display, terminal, page } = this.#chat;
    const [viewport, { x, kind }, { area }] = [this.#viewport, event, display];
    const y = event.y - area.top;
    if (kind === 'wheel-up' || kind === 'wheel-down') {
      (x > area.width ? this.#chat.conversation.lakeview.viewport : viewport).scroll(
        kind === 'wheel-up' ? -WHEEL_ROWS : WHEEL_ROWS,
      );
    } else if (kind === 'press') {
      this.#pressed = y >= 0 && y < area.height && x <= area.width ? event : undefined;
      if (this.#pressed) viewport.select(x, y, true);
    } else if (this.#pressed && kind === 'drag') {
      if (y <= 0 || y >= area.height) viewport.scroll(y <= 0 ? -1 : 1);
      viewport.select(x, y, false);
    } else if (this.#pressed) {
      const [text, index] = [viewport.takeSelection(), viewport.itemAt(y)];
      const item = viewport.items[index ?? -1];
      if (text) terminal.copy(text);
      if (text) display.toast(`Copied ${count([...text].length, 'character')}`);
      else if (page && index !== undefined) page.click?.(index);
      else if (item) item.open = !(item.open ?? viewport.expanded);
      this.#pressed = undefined;
      this.#chat.changed();
    }
    display.refresh();
  };

  async search(initial = ''): Promise<void> {
    const viewport = this.#viewport;
    const onKey = ({ name }: Key, text: string) => {
      const direction = ({ enter: -1, up: -1, down: 1 } as const)[name as 'up' | 'down'];
      if (typeof direction !== 'number' && text === viewport.query) return false;
      const typed = text !== viewport.query;
      viewport.query = text;
      const item = viewport.find(typed ? -1 : direction, typed);
      if (item !== undefined) this.#chat.page?.choose?.(item);
      else if (text) this.#chat.display.toast('No match');
      return true;
    };
    onKey({ name: '' }, initial);
    await this.#chat.ask({ title: 'Search', detail: 'enter or ↑ earlier · ↓ later · esc close', initial, onKey });
    onKey({ name: '' }, '');
    this.#chat.display.refresh();
  }

  #route(key: Key): void {
    const { dialogs, page, composer } = this.#chat;
    const [dialog] = dialogs;
    if (key.text && Buffer.byteLength(key.text) > PASTE_LIMIT_MB * 2 ** 20)
      throw new Error(`That paste is over the limit of ${PASTE_LIMIT_MB} MB. Save it and name the file with @.`);
    if ((!dialog && page?.press?.(key)) || this.#scroll(key) || this.#global(key)) return;
    if (!dialog) {
      if (!this.#shortcut(key) && !page) composer.press(key);
    } else if (!dialog.question.guarded) {
      dialog.press(key);
    } else if (key.name === 'escape' || key.name === 'ctrl+c') {
      dialog.close();
    } else if (Date.now() < dialog.armedAt || !dialog.press(key)) {
      if (dialog.question.optional && (key.text || key.name === 'shift+tab')) dialog.close();
      if (composer.draft.press(key) || key.name === 'enter') this.guard();
    }
  }

  #scroll({ name }: Key): boolean {
    const { page, dialogs, display } = this.#chat;
    const screenful = Math.max(1, display.area.height - 2);
    const anywhere = { pageup: -screenful, pagedown: screenful, 'shift+up': -1, 'shift+down': 1 };
    const plain = page && !dialogs.length;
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
    const { composer, conversation, display, page, terminal } = chat;
    const empty = !composer.draft.text || page;
    const toggle = (wanted: Page) =>
      chat.pages.splice(0, chat.pages.length, ...(chat.pages[0] === wanted ? [] : [wanted]));
    if (page && ['escape', 'q', 'left', 'ctrl+c'].includes(name)) chat.pages.pop();
    else if (name === 'escape' || name === 'ctrl+c') this.#cancel(name);
    else if (name === 'ctrl+d' && empty && !chat.busy) chat.quit();
    else if (name === 'shift+tab') void chat.setMode(NEXT_MODE[chat.info?.mode ?? 'ask']);
    else if (name === 'ctrl+t') toggle(conversation.trajectory);
    else if (name === 'ctrl+l' && display.isWide && !page) display.paneWanted = !display.paneWanted;
    else if (name === 'ctrl+l') toggle(conversation.lakeview);
    else if (
      (name === 'ctrl+f' && (page || composer.draft.caret === composer.draft.text.length)) ||
      (page && name === '/')
    )
      void this.search();
    else if (name === 'ctrl+r') void this.#searchHistory();
    else if (name === 'ctrl+g') composer.draft.set(terminal.lend(() => editElsewhere(composer.draft.value)));
    else if (name === 'ctrl+s') {
      terminal.leave(true);
      terminal.write(`${this.#viewport.print()}\nThis is now in your terminal's scrollback. Press a key to go back.\n`);
    } else return false;
    return true;
  }

  #cancel(name: string): void {
    const chat = this.#chat;
    const { composer } = chat;
    if (composer.menu) composer.menu = undefined;
    else if (chat.busy) void Promise.all([chat.onInterrupt(), chat.agent?.interrupt()]);
    else if (name === 'escape') chat.conversation.viewport.top = undefined;
    else if (composer.draft.text) composer.clear();
    else if (Date.now() - this.#askedToQuit < TWICE_MS) chat.quit();
    else {
      this.#askedToQuit = Date.now();
      chat.display.toast('Press ctrl+c again to leave');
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
