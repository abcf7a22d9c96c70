import type { ReactElement } from 'react';
import type { Key } from '../terminal/keys.ts';
import { type Item, Viewport } from '../transcript/viewport.ts';

/** What takes the transcript's place for a while. The props of its heading and its title must be plain data. */
export interface Page {
  heading(width: number): ReactElement;
  /** Its keys, for the footer. Where there is no room for all, those before the last go first. */
  hints: string[];
  viewport: Viewport;
  /** What the viewport can show, to choose from, and a row that names the choice. */
  list?: { viewport: Viewport; title(): ReactElement; click(item: number): void };
  /** True if the page has used the key. */
  press?(key: Key): boolean;
  /** The view has taken an event. */
  followSession?(): void;
  choose?(item: number): void;
  click?(item: number): void;
}

export function pager(heading: Page['heading'], items: Item[]): Page {
  const viewport = new Viewport(items, { item: 0, row: 0 });
  viewport.expanded = true;
  return { heading, hints: ['↑↓ scroll', 'ctrl+f search', 'esc back'], viewport };
}

const FAR = 1e9;

/** How far each key moves the choice in a list. */
export const MOVES = new Map(
  Object.entries({
    up: -1,
    k: -1,
    down: 1,
    j: 1,
    pageup: -10,
    pagedown: 10,
    'ctrl+u': -10,
    'ctrl+d': 10,
    home: -FAR,
    end: FAR,
  }),
);

export const clampIndex = (index: number, { length }: unknown[]): number => Math.max(0, Math.min(index, length - 1));
