import type { Key } from '../terminal/keys.ts';
import type { Row } from '../text/rows.ts';
import { type Item, Viewport } from '../transcript/viewport.ts';

/** What takes the transcript's place for a while. */
export interface Page {
  heading(width: number): Row[];
  hint: string;
  viewport: Viewport;
  /** True if the page has used the key. */
  press?(key: Key): boolean;
  choose?(item: number): void;
  click?(item: number): void;
}

export const pager = (heading: Page['heading'], items: Item[]): Page => ({
  heading,
  hint: '↑↓ scroll · ctrl+f search · esc back',
  viewport: Object.assign(new Viewport(items, { item: 0, row: 0 }), { expanded: true }),
});
