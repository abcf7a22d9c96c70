import { fitting, widthOf } from '../text/measure.ts';
import { marked, painted, type Row, textIn } from '../text/rows.ts';
import { compare, type Place, type Point, Selection } from './selection.ts';

/** Something that takes up rows. It is drawn only while it is on the screen. */
export interface Item {
  /** What a search looks through. */
  text?: string;
  draw(width: number, open: boolean): Row[];
  /** Raised when it has to be drawn again. */
  version?: number;
  /** Drawn again in every frame. */
  live?: boolean;
  /** Overrides the viewport's `expanded`. */
  open?: boolean;
}

interface Drawn {
  /** All that the rows depend on. */
  key: string;
  rows: Row[];
  /** Those of the rows that have been painted, with no selection or match in them. */
  lines: string[];
}

type Direction = 1 | -1;

/** Enough for some pages around the window, so that scrolling back draws nothing anew. */
const ITEMS_KEPT = 100;

/** A window on a list of items. Its cost depends on its height alone, however long the list. */
export class Viewport {
  readonly items: Item[];
  expanded = false;
  /** The top row. Without one, the window follows the end. */
  top: Place | undefined;
  query = '';
  #width = 80;
  #height = 20;
  #visible: Place[] = [];
  #selection: Selection | undefined;
  #match: Place | undefined;
  #runToReveal: [first: number, last: number] | undefined;
  /** The items that were used last, and the batch before them. All others are forgotten. */
  #drawn = new Map<Item, Drawn>();
  #drawnBefore = new Map<Item, Drawn>();
  /** The way that the window has just been scrolled, and will likely be scrolled again. */
  #heading: Direction | undefined;
  #frame = 0;

  constructor(items: Item[], top?: Place) {
    this.items = items;
    this.top = top;
  }

  lines(width: number, height: number): string[] {
    this.#width = width;
    this.#height = height;
    this.#frame++;
    if (this.#drawn.size > ITEMS_KEPT) {
      this.#drawnBefore = this.#drawn;
      this.#drawn = new Map();
    }
    for (const item of this.#runToReveal?.toReversed() ?? []) this.reveal(item);
    this.#visible = [];
    for (let place = this.#first(); place && this.#visible.length < height; place = this.#step(place, 1)) {
      this.#visible.push(place);
    }
    return this.#visible.map((place) => this.#paint(place));
  }

  /** Draws the page that the next scroll is likely to bring into sight. */
  drawAhead(): void {
    const heading = this.#heading;
    const edge = this.#visible.at(heading === 1 ? -1 : 0);
    this.#heading = undefined;
    if (heading && edge) this.#walk(edge, heading * this.#height);
  }

  forget(): void {
    this.#drawn.clear();
    this.#drawnBefore.clear();
  }

  scroll(by: number): void {
    const first = this.#first();
    if (!first) return;
    this.top = this.#walk(first, by);
    this.#heading = by > 0 ? 1 : -1;
    const hasLeftTheEnd = by <= 0 && compare(this.top, first) !== 0;
    if (!hasLeftTheEnd && this.#isLast(this.#walk(this.top, this.#height - 1))) this.top = undefined;
  }

  /** Scrolls no further than it must to show the item. */
  reveal(item: number): void {
    this.#runToReveal = undefined;
    const first = this.#first() ?? { item: 0, row: 0 };
    const withItAtBottom = this.#walk({ item, row: this.#rows(item).length - 1 }, 1 - this.#height);
    if (item <= first.item) this.top = { item, row: 0 };
    else this.top = compare(withItAtBottom, first) > 0 ? withItAtBottom : first;
  }

  /** Shows as much of a run of items as fits, from its start. It waits until the window's size is known. */
  revealRun(first: number, last: number): void {
    this.#runToReveal = [first, last];
  }

  /** The item itself if it is in sight, and otherwise the one at the nearer edge. */
  nearestInSight(item: number): number {
    const first = this.#runToReveal ? undefined : this.#first();
    return first ? Math.max(first.item, Math.min(item, this.#walk(first, this.#height - 1).item)) : item;
  }

  /** Moves to the next row that holds the query, going round at the ends. With `stay`, the current one counts. Gives its item. */
  find(direction: Direction, stay = false): number | undefined {
    const from = this.#match ?? this.#visible.at(-1);
    if (!this.query) this.#match = undefined;
    const match = this.query && from ? this.#nextMatch(from, direction, stay) : undefined;
    if (!match) return undefined;
    this.#match = match;
    this.top = this.#walk(match, -Math.floor(this.#height / 2));
    return match.item;
  }

  itemAt(y: number): number | undefined {
    return this.#visible[y]?.item;
  }

  startSelection(x: number, y: number): void {
    const point = this.#pointAt(x, y);
    if (point) this.#selection = new Selection(point);
  }

  extendSelection(x: number, y: number): void {
    const point = this.#pointAt(x, y);
    if (!point) return;
    this.#selection ??= new Selection(point);
    this.#selection.end = point;
    // The text must hold still under the pointer.
    this.top ??= this.#visible[0];
  }

  /** Ends the selection and gives its text as it was written: unwrapped, and without decoration. */
  takeSelection(): string {
    const selection = this.#selection;
    this.#selection = undefined;
    let selected = '';
    for (let place: Place | undefined = selection?.bounds?.[0]; place; place = this.#step(place, 1)) {
      const row = this.#rowAt(place);
      const range = row && selection?.rangeIn(place, textIn(row.spans));
      if (!row || !range) break;
      const [start, end] = range;
      selected += textIn(row.spans).slice(start, end);
      if (end === Number.POSITIVE_INFINITY) selected += row.joint;
    }
    const bottom = this.#visible.at(-1);
    if (bottom && this.#isLast(bottom)) this.top = undefined;
    return selected;
  }

  /** Everything, with wrapping left to the terminal. */
  print(): string {
    let text = '';
    let startsLine = true;
    for (const item of this.items) {
      for (const { lead, spans, joint } of item.draw(this.#width, item.open ?? this.expanded)) {
        text += painted(startsLine ? [...lead, ...spans] : spans) + joint;
        startsLine = joint === '\n';
      }
    }
    return text;
  }

  /** The character in a cell of the window, or the nearest one. */
  #pointAt(x: number, y: number): Point | undefined {
    const place = this.#visible[Math.max(0, Math.min(y, this.#visible.length - 1))];
    const row = place && this.#rowAt(place);
    if (!row) return undefined;
    const column = Math.max(0, x - widthOf(textIn(row.lead)));
    return { ...place, offset: fitting(textIn(row.spans), column) };
  }

  #nextMatch(from: Place, direction: Direction, includesFrom: boolean): Place | undefined {
    const query = this.query.toLowerCase();
    const { length } = this.items;
    const isAhead = (row: number) => Math.sign(row - from.row) === direction || (includesFrom && row === from.row);
    // The last round comes back to the first item, for its rows that were not ahead.
    for (let distance = 0; distance <= length; distance++) {
      const item = (from.item + direction * distance + length) % length;
      const rows = this.#matches(item, query).filter((row) => distance > 0 || isAhead(row));
      const row = direction > 0 ? rows[0] : rows.at(-1);
      if (row !== undefined) return { item, row };
    }
    return undefined;
  }

  /** The rows on which a match starts. An item that hides one is opened. */
  #matches(index: number, query: string): number[] {
    const item = this.items[index];
    if (!item || (item.text !== undefined && !item.text.toLowerCase().includes(query))) return [];
    const texts = this.#rows(index).map(({ spans, joint }) => (textIn(spans) + joint).toLowerCase());
    const found = texts.flatMap((text, row) => {
      const at = (text + (texts[row + 1] ?? '')).indexOf(query);
      return at >= 0 && at < text.length ? row : [];
    });
    if (found.length || item.open || item.text === undefined) return found;
    item.open = true;
    return this.#matches(index, query);
  }

  #paint(place: Place): string {
    const { rows, lines } = this.#draw(place.item);
    const { lead = [], spans = [] } = rows[place.row] ?? {};
    const range = this.#selection?.rangeIn(place, textIn(spans)) ?? this.#queryIn(spans);
    if (range) return painted([...lead, ...marked(spans, ...range)]);
    lines[place.row] ??= painted([...lead, ...spans]);
    return lines[place.row] as string;
  }

  #queryIn(spans: Row['spans']): [start: number, end: number] | undefined {
    const start = this.query ? textIn(spans).toLowerCase().indexOf(this.query.toLowerCase()) : -1;
    return start < 0 ? undefined : [start, start + this.query.length];
  }

  /** The window's top row. Undefined if there are no rows at all. */
  #first(): Place | undefined {
    const { top } = this;
    const last = this.#step({ item: this.items.length, row: 0 }, -1);
    if (!last) return undefined;
    if (!top || top.item > last.item) return this.#walk(last, 1 - this.#height);
    // After a resize the item may have fewer rows, or none. Stepping on from the row before finds one that exists.
    const row = Math.min(top.row, this.#rows(top.item).length - 1);
    return this.#step({ item: top.item, row: row - 1 }, 1);
  }

  #isLast(place: Place): boolean {
    return this.#step(place, 1) === undefined;
  }

  /** Goes so many rows on or back, and stops at either end. */
  #walk(from: Place, by: number): Place {
    let place = from;
    for (let n = 0; n < Math.abs(by); n++) place = this.#step(place, by > 0 ? 1 : -1) ?? place;
    return place;
  }

  #step({ item, row }: Place, by: Direction): Place | undefined {
    if (row + by >= 0 && row + by < this.#rows(item).length) return { item, row: row + by };
    for (let next = item + by; next >= 0 && next < this.items.length; next += by) {
      const { length } = this.#rows(next);
      if (length) return { item: next, row: by > 0 ? 0 : length - 1 };
    }
    return undefined;
  }

  #rowAt({ item, row }: Place): Row | undefined {
    return this.#rows(item)[row];
  }

  #rows(index: number): Row[] {
    return index < this.items.length ? this.#draw(index).rows : [];
  }

  #draw(index: number): Drawn {
    const item = this.items[index] as Item;
    const open = item.open ?? this.expanded;
    const key = `${this.#width} ${open} ${item.version} ${item.live && this.#frame}`;
    let drawn = this.#drawn.get(item) ?? this.#drawnBefore.get(item);
    if (drawn?.key !== key) drawn = { key, rows: item.draw(this.#width, open), lines: [] };
    this.#drawn.set(item, drawn);
    return drawn;
  }
}

/** Has an item drawn again. */
export const touch = (item: Item | undefined): void => {
  if (item) item.version = (item.version ?? 0) + 1;
};
