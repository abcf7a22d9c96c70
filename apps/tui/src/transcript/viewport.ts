import { fitting, widthOf } from '../text/measure.ts';
import { marked, painted, type Row, textIn } from '../text/rows.ts';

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

interface Place {
  item: number;
  row: number;
}
type Point = Place & { offset: number };
type Drawn = { key: string; rows: Row[]; lines: string[] };

const compare = (a: Place, b: Place) => a.item - b.item || a.row - b.row;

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
  #selection: [Point, Point] | undefined;
  #match: Place | undefined;
  #runToReveal: [first: number, last: number] | undefined;
  #drawn = new Map<Item, Drawn>();
  #drawnBefore = new Map<Item, Drawn>();

  constructor(items: Item[], top?: Place) {
    this.items = items;
    this.top = top;
  }

  lines(width: number, height: number): string[] {
    [this.#width, this.#height] = [width, height];
    [this.#drawnBefore, this.#drawn] = [this.#drawn, new Map()];
    for (const item of this.#runToReveal?.toReversed() ?? []) this.reveal(item);
    let place: Place | undefined = this.#first();
    this.#visible = [];
    for (; place && this.#visible.length < height; place = this.#step(place, 1)) this.#visible.push(place);
    return this.#visible.map((at) => this.#paint(at));
  }

  forget(): void {
    this.#drawn.clear();
    this.#drawnBefore.clear();
  }

  scroll(by: number): void {
    const first = this.#first();
    if (first) this.top = this.#walk(first, by);
    const last = this.top && this.#walk(this.top, this.#height - 1);
    if (last && !this.#step(last, 1) && (by > 0 || compare(first ?? last, this.top ?? last) === 0))
      this.top = undefined;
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
  find(direction: 1 | -1, stay = false): number | undefined {
    const query = this.query.toLowerCase();
    const from = this.#match ?? this.#visible.at(-1);
    const { length } = this.items;
    if (!query) this.#match = undefined;
    for (let n = 0; query && from && n <= length; n++) {
      const item = (from.item + direction * n + length) % length;
      const found = this.#matches(item, query).filter((row) => n || direction * (row - from.row) > (stay ? -1 : 0));
      const row = direction > 0 ? found[0] : found.at(-1);
      if (row === undefined) continue;
      this.#match = { item, row };
      this.top = this.#walk(this.#match, -(this.#height >> 1));
      return item;
    }
    return undefined;
  }

  itemAt(y: number): number | undefined {
    return this.#visible[y]?.item;
  }

  /** Starts a selection at a cell, or moves its end there. */
  select(x: number, y: number, start: boolean): void {
    const place = this.#visible[Math.max(0, Math.min(y, this.#visible.length - 1))];
    const row = place && this.#rows(place.item)[place.row];
    if (!row) return;
    const point = { ...place, offset: fitting(textIn(row.spans), Math.max(0, x - widthOf(textIn(row.lead)))) };
    this.#selection = [(!start && this.#selection?.[0]) || point, point];
    // The text must hold still under the pointer.
    if (!start) this.top ??= this.#visible[0];
  }

  /** Ends the selection and gives its text as it was written: unwrapped, and without decoration. */
  takeSelection(): string {
    let text = '';
    for (let place: Place | undefined = this.#bounds()?.[0]; place; place = this.#step(place, 1)) {
      const [row, range] = [this.#rows(place.item)[place.row], this.#selected(place)];
      if (!row || !range) break;
      text += textIn(row.spans).slice(...range) + (range[1] === Number.POSITIVE_INFINITY ? row.joint : '');
    }
    this.#selection = undefined;
    if (this.top && this.#visible.length && !this.#step(this.#visible.at(-1) as Place, 1)) this.top = undefined;
    return text;
  }

  /** Everything, with wrapping left to the terminal. */
  print(): string {
    const rows = this.items.flatMap((item) => item.draw(this.#width, item.open ?? this.expanded));
    return rows
      .map(
        ({ lead, spans, joint }, i) => painted(i && rows[i - 1]?.joint !== '\n' ? spans : [...lead, ...spans]) + joint,
      )
      .join('');
  }

  #bounds(): [Point, Point] | undefined {
    const [a, b] = this.#selection ?? [];
    const order = a && b && (compare(a, b) || a.offset - b.offset);
    if (!order) return undefined;
    return order < 0 ? [a, b] : [b, a];
  }

  #selected(place: Place): [number, number] | undefined {
    const [from, to] = this.#bounds() ?? [];
    if (!from || !to || compare(place, from) < 0 || compare(place, to) > 0) return undefined;
    if (compare(place, to)) return [compare(place, from) ? 0 : from.offset, Number.POSITIVE_INFINITY];
    // The cell under the pointer is included, and whole.
    const rest = textIn(this.#rows(to.item)[to.row]?.spans ?? []).slice(to.offset);
    return [compare(place, from) ? 0 : from.offset, to.offset + (fitting(rest, 1) || fitting(rest, 4))];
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
    const at = this.query ? textIn(spans).toLowerCase().indexOf(this.query.toLowerCase()) : -1;
    const range = this.#selected(place) ?? (at < 0 ? undefined : ([at, at + this.query.length] as const));
    if (range) return painted([...lead, ...marked(spans, range[0], range[1])]);
    lines[place.row] ??= painted([...lead, ...spans]);
    return lines[place.row] as string;
  }

  #first(): Place | undefined {
    const { top } = this;
    const end = this.#step({ item: this.items.length, row: 0 }, -1);
    if (!end || !top || top.item > end.item) return end && this.#walk(end, 1 - this.#height);
    // After a resize the item may have fewer rows, or none.
    return this.#step({ item: top.item, row: Math.min(top.row, this.#rows(top.item).length - 1) - 1 }, 1);
  }

  #walk(from: Place, by: number): Place {
    let place = from;
    for (let n = 0; n < Math.abs(by); n++) place = this.#step(place, by > 0 ? 1 : -1) ?? place;
    return place;
  }

  #step({ item, row }: Place, by: 1 | -1): Place | undefined {
    if (row + by >= 0 && row + by < this.#rows(item).length) return { item, row: row + by };
    for (let next = item + by; next >= 0 && next < this.items.length; next += by) {
      const { length } = this.#rows(next);
      if (length) return { item: next, row: by > 0 ? 0 : length - 1 };
    }
    return undefined;
  }

  #rows(index: number): Row[] {
    return index < this.items.length ? this.#draw(index).rows : [];
  }

  #draw(index: number): Drawn {
    const item = this.items[index] as Item;
    const open = item.open ?? this.expanded;
    const key = `${this.#width} ${open} ${item.version}`;
    let drawn = this.#drawn.get(item) ?? (item.live ? undefined : this.#drawnBefore.get(item));
    if (drawn?.key !== key) drawn = { key, rows: item.draw(this.#width, open), lines: [] };
    this.#drawn.set(item, drawn);
    return drawn;
  }
}

export const touch = (item: Item | undefined): void => {
  if (item) item.version = (item.version ?? 0) + 1;
};
