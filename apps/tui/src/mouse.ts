import { count } from '@tarn/core';
import type { Chat } from './chat.ts';
import type { Area } from './components/layout.tsx';
import type { Display } from './display.tsx';
import type { MouseEvent } from './terminal/keys.ts';
import type { Viewport } from './transcript/viewport.ts';

const WHEEL_ROWS = 3;

function isIn(area: Area | undefined, { x, y }: MouseEvent): boolean {
  return area !== undefined && x >= area.x && x <= area.x + area.width && y >= area.y && y < area.y + area.height;
}

/** The page that is open, or else the conversation. */
export const viewportInFront = ({ page, conversation }: Chat): Viewport => (page ?? conversation).viewport;

/** Scrolls with the wheel, copies what is dragged over, and opens what is clicked. */
export class Mouse {
  readonly #chat: Chat;
  readonly #display: Display;
  /** Whether the button went down in the main area, and is still down. */
  #isSelecting = false;

  constructor(chat: Chat, display: Display) {
    this.#chat = chat;
    this.#display = display;
  }

  take(event: MouseEvent): void {
    switch (event.kind) {
      case 'wheel-up':
        this.#viewportUnder(event).scroll(-WHEEL_ROWS);
        break;
      case 'wheel-down':
        this.#viewportUnder(event).scroll(WHEEL_ROWS);
        break;
      case 'press':
        this.#press(event);
        break;
      case 'drag':
        if (this.#isSelecting) this.#drag(event);
        break;
      case 'release':
        if (this.#isSelecting) this.#release(event);
    }
    this.#chat.repaint();
  }

  #viewportUnder(event: MouseEvent): Viewport {
    const { page, conversation } = this.#chat;
    const { panel, list } = this.#display.areas;
    if (isIn(panel, event) && conversation.panelSteps) return conversation.panelSteps;
    if (isIn(list, event) && page?.list) return page.list.viewport;
    return viewportInFront(this.#chat);
  }

  #press(event: MouseEvent): void {
    const { body, list } = this.#display.areas;
    if (list && isIn(list, event)) {
      const pagesList = this.#chat.page?.list;
      const index = pagesList?.viewport.itemAt(event.y - list.y);
      if (index !== undefined) pagesList?.click(index);
      return;
    }
    this.#isSelecting = isIn(body, event);
    if (this.#isSelecting) viewportInFront(this.#chat).startSelection(event.x - body.x, event.y - body.y);
  }

  #drag(event: MouseEvent): void {
    const { body } = this.#display.areas;
    const viewport = viewportInFront(this.#chat);
    const y = event.y - body.y;
    if (y <= 0) viewport.scroll(-1);
    else if (y >= body.height) viewport.scroll(1);
    viewport.extendSelection(event.x - body.x, y);
  }

  #release(event: MouseEvent): void {
    const text = viewportInFront(this.#chat).takeSelection();
    if (text) {
      this.#chat.terminal.copy(text);
      this.#chat.toast(`Copied ${count([...text].length, 'character')}`);
    } else {
      this.#click(event.y - this.#display.areas.body.y);
    }
    this.#isSelecting = false;
    this.#chat.changed();
  }

  #click(y: number): void {
    const { page } = this.#chat;
    const viewport = viewportInFront(this.#chat);
    const index = viewport.itemAt(y);
    if (index === undefined) return;
    const item = viewport.items[index];
    if (page) page.click?.(index);
    else if (item) item.open = !(item.open ?? viewport.expanded);
  }
}
