import { fitting } from '../text/measure.ts';

/** A row of an item in a list. */
export interface Place {
  item: number;
  row: number;
}

/** A character in such a row. */
export type Point = Place & { offset: number };

/** A tab is the widest that one character gets. */
const WIDEST_CHARACTER = 4;

/** Negative if `a` comes first, and zero for the same row. */
export const compare = (a: Place, b: Place): number => a.item - b.item || a.row - b.row;

/** The text between the point at which a drag began and the point that it has reached. */
export class Selection {
  readonly #anchor: Point;
  end: Point;

  constructor(anchor: Point) {
    this.#anchor = anchor;
    this.end = anchor;
  }

  /** In reading order. Undefined until the drag has moved. */
  get bounds(): [from: Point, to: Point] | undefined {
    const order = compare(this.#anchor, this.end) || this.#anchor.offset - this.end.offset;
    if (order === 0) return undefined;
    return order < 0 ? [this.#anchor, this.end] : [this.end, this.#anchor];
  }

  /** The selected part of a row with this text. It ends at infinity if the selection goes on to the next row. */
  rangeIn(place: Place, text: string): [start: number, end: number] | undefined {
    const [from, to] = this.bounds ?? [];
    if (!from || !to || compare(place, from) < 0 || compare(place, to) > 0) return undefined;
    const start = compare(place, from) === 0 ? from.offset : 0;
    if (compare(place, to) < 0) return [start, Number.POSITIVE_INFINITY];
    // The character under the pointer is included, and whole.
    const rest = text.slice(to.offset);
    return [start, to.offset + (fitting(rest, 1) || fitting(rest, WIDEST_CHARACTER))];
  }
}
