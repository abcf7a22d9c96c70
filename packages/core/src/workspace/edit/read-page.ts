import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { clip, count, megabytes } from '../../base/wording.ts';
import type { FileContext } from '../file-context.ts';
import { EDIT_LIMIT, requireText, statFile } from './checks.ts';

const PAGE_LINES = 2000;
const PAGE_CHARS = 50_000;
const LINE_CHARS = 2000;
const NEWLINE = 10;

export const numbered = (lines: string[], first: number): string =>
  lines.map((line, i) => `${first + i}\t${clip(line, LINE_CHARS)}`).join('\n');

/** Collects the wanted lines from a file's chunks, and counts the rest. */
class Pager {
  readonly lines: string[] = [];
  /** The number of the line that the next byte belongs to. */
  line = 1;
  midLine = false;
  readonly #first: number;
  readonly #limit: number;
  #chars = 0;
  #partial = Buffer.alloc(0);

  constructor(first: number, limit: number) {
    this.#first = first;
    this.#limit = limit;
  }

  get full(): boolean {
    return this.lines.length >= this.#limit || this.#chars >= PAGE_CHARS;
  }

  push(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start);
      const room = 4 * LINE_CHARS + 4 - this.#partial.length;
      if (this.line >= this.#first && !this.full && room > 0) {
        const piece = chunk.subarray(start, Math.min(end < 0 ? chunk.length : end, start + room));
        this.#partial = Buffer.concat([this.#partial, piece]);
      }
      this.midLine = end < 0;
      if (end < 0) return;
      this.endLine();
      start = end + 1;
    }
  }

  endLine(): void {
    if (this.line >= this.#first && !this.full) {
      const text = this.#partial.toString().replace(this.line === 1 ? /^\ufeff|\r$/g : /\r$/, '');
      this.lines.push(text);
      this.#chars += Math.min(text.length, LINE_CHARS) + 6;
      this.#partial = Buffer.alloc(0);
    }
    this.line++;
  }
}

/** Numbered lines of a text file of any size, in bounded memory. */
export async function readPage(
  { workspace, seen }: FileContext,
  path: string,
  { first = 1, limit = PAGE_LINES, signal }: { first?: number; limit?: number; signal: AbortSignal },
): Promise<{ text: string; headline: string }> {
  const real = workspace.resolve(path);
  const { size } = statFile(real, path);
  const pager = new Pager(first, Math.min(limit, PAGE_LINES));
  // A file that could be overwritten is read to its end, to notice later whether it has changed.
  const hash = size <= EDIT_LIMIT ? createHash('sha1') : undefined;
  const buffer = Buffer.allocUnsafe(Math.min(size + 4096, 2 ** 20));
  const file = await open(real);
  let ended = false;
  try {
    for (let position = 0; !ended && (hash || !pager.full); ) {
      signal.throwIfAborted();
      const chunk = buffer.subarray(0, (await file.read(buffer)).bytesRead);
      if (position === 0) requireText(chunk, path);
      position += chunk.length;
      ended = chunk.length === 0;
      hash?.update(chunk);
      pager.push(chunk);
    }
  } finally {
    await file.close();
  }
  if (ended && pager.midLine) pager.endLine();

  const { lines } = pager;
  const [total, last] = [pager.line - 1, first + lines.length - 1];
  const cut = lines.some((line) => line.length > LINE_CHARS);
  if (hash) seen.noteRead(real, hash.digest('hex'), { first, last, total, cut });
  if (total === 0) return { text: '(empty file)', headline: 'empty' };
  if (!lines.length) throw new Error(`${path} has only ${count(total, 'line')}.`);
  const notes = [
    (!ended || last < total) &&
      `[Lines ${first}-${last} of ${ended ? total : `a ${megabytes(size)} file`}. Continue from line ${last + 1}.]`,
    cut && `[Lines that end in … were cut at ${LINE_CHARS} characters.]`,
  ];
  return { text: [numbered(lines, first), ...notes].filter(Boolean).join('\n'), headline: count(lines.length, 'line') };
}
