import { printable } from '@tarn/core';
import { say, write } from './streams.ts';

const REDRAW_MS = 80;
const WRAPPING_OFF = '\x1b[?7l';
const WRAPPING_ON = '\x1b[?7h';
const CLEAR_LINE = '\x1b[K';
const CLEAR_BELOW = '\x1b[J';
const cursorUp = (rows: number) => (rows ? `\x1b[${rows}F` : '');

/** Lines on stderr that are drawn again in place. Without a terminal, a line is printed when its `key` changes. */
export class LiveTable {
  #keys: string[] = [];
  #lines: string[] = [];
  #drawnRows = 0;
  #timer: NodeJS.Timeout | undefined;

  update(rows: { key: string; text: string }[]): void {
    this.#lines = rows.map(({ text }) => text);
    if (process.stderr.isTTY) {
      this.#timer ??= setTimeout(() => this.flush(), REDRAW_MS);
    } else {
      const changed = rows.filter(({ key }, index) => key !== this.#keys[index]);
      for (const { text } of changed) say(text);
    }
    this.#keys = rows.map(({ key }) => key);
  }

  /** Draws what has changed, and goes on below, so that other lines can be printed. */
  leave(): void {
    if (this.#timer) this.flush();
    this.#drawnRows = 0;
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!process.stderr.isTTY) return;
    const lines = this.#lines.slice(0, Math.max(1, process.stderr.rows - 2));
    const text = lines.map((line) => `${CLEAR_LINE}${printable(line)}\n`).join('');
    // With wrapping off, each line takes one row however wide its characters are.
    write('stderr', cursorUp(this.#drawnRows) + WRAPPING_OFF + text + WRAPPING_ON + CLEAR_BELOW);
    this.#drawnRows = lines.length;
  }
}
