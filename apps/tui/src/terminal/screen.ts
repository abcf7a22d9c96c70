export interface Frame {
  /** Every row, or its left part if there is a pane beside it. */
  rows: string[];
  /** How many rows from the top can scroll together. */
  scrolling: number;
  /** Where it has no row, the one in `rows` has the whole width. */
  pane?: { x: number; rows: (string | undefined)[] };
  cursor?: { x: number; y: number };
}

/** What the terminal shows on each row. Undefined where that is not known, or where the pane does not reach. */
type Shown = (string | undefined)[];

/** A scroll must save more rows than this to be worth its own bytes. */
const SCROLL_COST = 2;

const ERASE_TO_END = '\x1b[K';
const HIDE_CURSOR = '\x1b[?25l';
const SHOW_CURSOR = '\x1b[?25h';
/** The terminal shows all that lies between these two at once. */
const BEGIN_FRAME = '\x1b[?2026h';
const END_FRAME = '\x1b[?2026l';

const eraseCells = (count: number) => `\x1b[${count}X`;
const moveToRow = (y: number) => `\x1b[${y + 1}H`;
const moveTo = (x: number, y: number) => `\x1b[${y + 1};${x + 1}H`;

/** Moves the top `height` rows up, or down if `shift` is negative. */
function scrollRows(shift: number, height: number): string {
  const direction = shift > 0 ? 'S' : 'T';
  return `\x1b[1;${height}r\x1b[${Math.abs(shift)}${direction}\x1b[r`;
}

/** By how many rows the old ones have moved up, if scrolling saves more than it costs. */
function shiftBetween(before: Shown, after: string[], height: number): number {
  function rowsKeptBy(shift: number): number {
    let kept = 0;
    for (let y = Math.max(0, -shift); y < Math.min(height, height - shift); y++) {
      if (after[y] && after[y] === before[y + shift]) kept++;
    }
    return kept;
  }
  let best = { shift: 0, kept: rowsKeptBy(0) + SCROLL_COST };
  for (let distance = 1; height - distance > best.kept; distance++) {
    for (const shift of [distance, -distance]) {
      const kept = rowsKeptBy(shift);
      if (kept > best.kept) best = { shift, kept };
    }
  }
  return best.shift;
}

/** The rows after a scroll. Those that it brings in are empty. */
function shifted(rows: Shown, shift: number, height: number): Shown {
  const moved = Array.from({ length: height }, (_, y) => (y + shift >= 0 && y + shift < height ? rows[y + shift] : ''));
  return [...moved, ...rows.slice(height)];
}

/** Turns frames into the few bytes that change the last one into the next. It never clears the screen. */
export class Screen {
  #rows: Shown = [];
  #pane: Shown = [];
  #paneX: number | undefined;
  #cursor = '';

  /** After this, what the terminal shows is taken as unknown. */
  forget(): void {
    this.#rows = [];
    this.#pane = [];
    this.#cursor = '';
  }

  update(frame: Frame): string {
    const { rows, pane, cursor } = frame;
    if (pane?.x !== this.#paneX) this.forget();
    this.#paneX = pane?.x;
    let changes = this.#scrollTowards(frame);
    for (const [y, row] of rows.entries()) changes += this.#redrawRow(y, row, pane) + this.#redrawPaneRow(y, pane);
    this.#rows = rows;
    this.#pane = pane?.rows ?? [];

    const placeCursor = cursor ? moveTo(cursor.x, cursor.y) + SHOW_CURSOR : HIDE_CURSOR;
    if (!changes && placeCursor === this.#cursor) return '';
    this.#cursor = placeCursor;
    return BEGIN_FRAME + HIDE_CURSOR + changes + placeCursor + END_FRAME;
  }

  #scrollTowards({ rows, scrolling }: Frame): string {
    const shift = shiftBetween(this.#rows, rows, scrolling);
    if (!shift) return '';
    this.#rows = shifted(this.#rows, shift, scrolling);
    this.#pane = shifted(this.#pane, shift, scrolling);
    return scrollRows(shift, scrolling);
  }

  #redrawRow(y: number, row: string, pane: Frame['pane']): string {
    const hasPane = pane?.rows[y] !== undefined;
    const hadPane = this.#pane[y] !== undefined;
    const wasBroughtIn = this.#pane[y] === '';
    // Where the pane has begun or ended, the whole row is drawn anew.
    if (hasPane !== hadPane && !wasBroughtIn) return moveToRow(y) + ERASE_TO_END + row;
    if (row === this.#rows[y]) return '';
    if (this.#rows[y] === '') return moveToRow(y) + row;
    return moveToRow(y) + (hasPane ? eraseCells(pane.x) : ERASE_TO_END) + row;
  }

  #redrawPaneRow(y: number, pane: Frame['pane']): string {
    const row = pane?.rows[y];
    if (!pane || row === undefined || row === this.#pane[y]) return '';
    return moveTo(pane.x, y) + ERASE_TO_END + row;
  }
}
