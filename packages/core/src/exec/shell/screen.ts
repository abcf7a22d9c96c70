import { settled } from '../../base/printable.ts';

/** How far up a program can go to redraw. */
const ROWS = 100;
/** A line this long is taken as it is, without waiting to see whether it is redrawn. */
const LONGEST_LINE = 2 ** 16;
/** Cursor up, down, to an earlier line and to the first column; erasing the line, and the screen below. */
const MOVE = /\x1b\[(?:\d*[ABF]|[01]?G|\d{3,}D|2K|0?J)/;
const PIECES = new RegExp(`(\\n|${MOVE.source})`);
const UNFINISHED_MOVE = /\x1b(\[\d{0,4})?$/;

function withoutBackspaces(line: string): string {
  if (!line.includes('\b')) return line;
  const [first = '', ...others] = line.split('\b');
  return others.reduce((kept, typed) => kept.slice(0, -1) + typed, first);
}

/** Of a line that is still being drawn, all that can matter: its last whole state, and the one that is arriving. */
function latestStates(line: string): string {
  const arriving = line.lastIndexOf('\r');
  return arriving < 0 ? line : settled(line.slice(0, arriving)) + line.slice(arriving);
}

/** The last lines of a command's output, which it can still redraw, as progress bars do. */
export class Screen {
  #lines = [''];
  #row = 0;
  #unfinished = '';

  get text(): string {
    return settled(this.#lines.join('\n'));
  }

  /** Gives the text that has gone out of reach. */
  write(arrived: string): string {
    const all = this.#unfinished + arrived;
    this.#unfinished = UNFINISHED_MOVE.exec(all.slice(-6))?.[0] ?? '';
    const text = all.slice(0, all.length - this.#unfinished.length);
    const onlyAppends = this.#row === this.#lines.length - 1 && !MOVE.test(text) && !text.includes('\b');
    const passed = onlyAppends ? this.#append(text) : this.#draw(text);
    const isEndless = (this.#lines.at(-1)?.length ?? 0) > LONGEST_LINE;
    return settled(passed) + (isEndless ? this.clear() : '');
  }

  /** Gives all of its text, and starts afresh. */
  clear(): string {
    const { text } = this;
    this.#lines = [''];
    this.#row = 0;
    return text;
  }

  /** The usual case, in which most lines of a large output need not be looked at one by one. */
  #append(text: string): string {
    const all = this.#lines.join('\n') + text;
    let start = all.length;
    for (let rows = 0; rows < ROWS && start > 0 && all.length - start < LONGEST_LINE; rows++) {
      start = start > 1 ? all.lastIndexOf('\n', start - 2) + 1 : 0;
    }
    this.#lines = all.slice(start).split('\n').map(latestStates);
    this.#row = this.#lines.length - 1;
    return all.slice(0, start);
  }

  #draw(text: string): string {
    for (const piece of text.split(PIECES)) this.#apply(piece);
    const passed = this.#lines.splice(0, Math.min(this.#row, this.#lines.length - ROWS));
    this.#row -= passed.length;
    return passed.map((line) => `${line}\n`).join('');
  }

  #apply(piece: string): void {
    const move = MOVE.test(piece) ? piece.at(-1) : undefined;
    const steps = move ? Number(piece.slice(2, -1)) || 1 : 1;
    if (piece === '\n' && this.#row === this.#lines.length - 1) this.#lines.push('');
    if (piece === '\n' || move === 'B') this.#row = Math.min(this.#row + steps, this.#lines.length - 1);
    else if (move === 'A' || move === 'F') this.#row = Math.max(this.#row - steps, 0);
    else if (move === 'J') this.#lines.length = this.#row + 1;
    else if (move === 'K') this.#lines[this.#row] = '';

    // What is written after any move replaces the line, as after a carriage return.
    const written = move || piece === '\n' ? '\r' : piece;
    const line = this.#lines[this.#row] ?? '';
    if (move !== 'J') this.#lines[this.#row] = latestStates(withoutBackspaces(line + written));
  }
}
