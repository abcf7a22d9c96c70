import { printable } from '@tarn/core';
import { say, write } from './streams.ts';

/** Lines on stderr that are drawn again in place. Without a terminal, a line is printed when its `key` changes. */
export class LiveTable {
  #keys: string[] = [];
  #lines: string[] = [];
  #drawn = 0;
  #timer: NodeJS.Timeout | undefined;

  update(rows: { key: string; text: string }[]): void {
    this.#lines = rows.map(({ text }) => text);
    if (process.stderr.isTTY) this.#timer ??= setTimeout(() => this.flush(), 80);
    else for (const [index, { key, text }] of rows.entries()) if (key !== this.#keys[index]) say(text);
    this.#keys = rows.map(({ key }) => key);
  }

  /** Draws what has changed, and goes on below, so that other lines can be printed. */
  leave(): void {
    if (this.#timer) this.flush();
    this.#drawn = 0;
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!process.stderr.isTTY) return;
    const lines = this.#lines.slice(0, Math.max(1, process.stderr.rows - 2));
    // With wrapping off, each line takes one row however wide its characters are.
    write(
      'stderr',
      `${this.#drawn ? `\x1b[${this.#drawn}F` : ''}\x1b[?7l${lines.map((line) => `\x1b[K${printable(line)}\n`).join('')}\x1b[?7h\x1b[J`,
    );
    this.#drawn = lines.length;
  }
}
