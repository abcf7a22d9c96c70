export interface Frame {
  /** Every row, or its left part if there is a pane beside it. */
  rows: string[];
  /** How many rows from the top can scroll together. */
  scrolling: number;
  /** Where it has no row, the one in `rows` has the whole width. */
  pane?: { x: number; rows: (string | undefined)[] };
  cursor?: { x: number; y: number };
}

/** By how many rows the old ones have moved up, if scrolling saves more than it costs. */
function shiftBetween(before: (string | undefined)[], after: string[], height: number): number {
  const matches = (shift: number) => {
    let same = 0;
    for (let y = Math.max(0, -shift); y < Math.min(height, height - shift); y++)
      if (after[y] && after[y] === before[y + shift]) same++;
    return same;
  };
  let [best, most] = [0, matches(0) + 2];
  for (let distance = 1; height - distance > most; distance++) {
    for (const shift of [distance, -distance]) if (matches(shift) > most) [best, most] = [shift, matches(shift)];
  }
  return best;
}

function shifted(rows: (string | undefined)[], shift: number, height: number): (string | undefined)[] {
  const moved = Array.from({ length: height }, (_, y) => (y + shift >= 0 && y + shift < height ? rows[y + shift] : ''));
  return [...moved, ...rows.slice(height)];
}

/** Turns frames into the few bytes that change the last one into the next. It never clears the screen. */
export class Screen {
  #rows: (string | undefined)[] = [];
  #pane: (string | undefined)[] = [];
  #paneX: number | undefined;
  #cursor = '';

  /** After this, what the terminal shows is taken as unknown. */
  forget(): void {
    [this.#rows, this.#pane, this.#cursor] = [[], [], ''];
  }

  update({ rows, scrolling, pane, cursor }: Frame): string {
    if (pane?.x !== this.#paneX) this.forget();
    this.#paneX = pane?.x;
    let out = '';
    const shift = shiftBetween(this.#rows, rows, scrolling);
    if (shift) {
      out += `\x1b[1;${scrolling}r\x1b[${Math.abs(shift)}${shift > 0 ? 'S' : 'T'}\x1b[r`;
      [this.#rows, this.#pane] = [shifted(this.#rows, shift, scrolling), shifted(this.#pane, shift, scrolling)];
    }
    for (const [y, row] of rows.entries()) {
      const [beside, old] = [pane?.rows[y], this.#rows[y]];
      // Where the pane has begun or ended, the whole row is drawn anew. A row that scrolling has brought in is empty.
      const relaid = this.#pane[y] !== '' && (beside === undefined) !== (this.#pane[y] === undefined);
      const erase = beside === undefined || relaid ? '\x1b[K' : `\x1b[${pane?.x}X`;
      if (row !== old || relaid) out += `\x1b[${y + 1}H${old === '' && !relaid ? '' : erase}${row}`;
      if (pane && beside !== undefined && beside !== this.#pane[y])
        out += `\x1b[${y + 1};${pane.x + 1}H\x1b[K${beside}`;
    }
    [this.#rows, this.#pane] = [rows, pane?.rows ?? []];
    const place = cursor ? `\x1b[${cursor.y + 1};${cursor.x + 1}H\x1b[?25h` : '\x1b[?25l';
    if (!out && place === this.#cursor) return '';
    this.#cursor = place;
    return `\x1b[?2026h\x1b[?25l${out}${place}\x1b[?2026l`;
  }
}
