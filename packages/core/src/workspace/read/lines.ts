import { isUtf8 } from 'node:buffer';
import { createHash, type Hash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { clip, count, megabytes } from '../../base/wording.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import { EDIT_LIMIT, statFile } from '../edit/checks.ts';
import type { FileContext } from '../file-context.ts';
import { encodingOf, endsLinesWithReturn, requireText } from './encoding.ts';
import { PAGE_CHARS, type Page } from './page.ts';

const PAGE_LINES = 2000;
const LINE_CHARS = 2000;
const CHUNK_BYTES = 2 ** 18;
const NEWLINE = 10;
const RETURN = 13;
const BYTES_PER_CHAR = 4;
/** What a line's number and ending add to a page. */
const LINE_OVERHEAD = 6;

export const numbered = (lines: string[], first: number, lineChars = LINE_CHARS): string =>
  lines.map((line, i) => `${first + i}\t${clip(line, lineChars)}`).join('\n');

/** Collects the wanted lines from a file's chunks, and counts the rest. */
class Pager {
  readonly lines: string[] = [];
  /** A line that is asked for alone may fill the page. */
  readonly lineChars: number;
  /** The number of the line that the next byte belongs to. */
  line = 1;
  /** The first of the wanted lines that is not UTF-8. */
  undecodable: number | undefined;
  readonly #first: number;
  readonly #limit: number;
  #chars = 0;
  #midLine = false;
  #partial = Buffer.alloc(0);

  constructor(first: number, limit: number) {
    this.#first = first;
    this.#limit = limit;
    this.lineChars = limit === 1 ? PAGE_CHARS : LINE_CHARS;
  }

  get full(): boolean {
    return this.lines.length >= this.#limit || this.#chars >= PAGE_CHARS;
  }

  push(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start);
      const room = BYTES_PER_CHAR * (this.lineChars + 1) - this.#partial.length;
      if (this.#wantsLine && room > 0) {
        const piece = chunk.subarray(start, Math.min(end < 0 ? chunk.length : end, start + room));
        this.#partial = Buffer.concat([this.#partial, piece]);
      }
      this.#midLine = end < 0;
      if (end < 0) return;
      this.#endLine();
      start = end + 1;
    }
  }

  endFile(): void {
    if (this.#midLine) this.#endLine();
  }

  get #wantsLine(): boolean {
    return this.line >= this.#first && !this.full;
  }

  #endLine(): void {
    if (this.#wantsLine) {
      const text = this.#partial.toString().replace(this.line === 1 ? /^\ufeff|\r$/g : /\r$/, '');
      const shown = text.slice(0, this.lineChars);
      if (shown.includes('\ufffd') && !isUtf8(this.#partial)) this.undecodable ??= this.line;
      this.lines.push(text);
      this.#chars += shown.length + LINE_OVERHEAD;
      this.#partial = Buffer.alloc(0);
    }
    this.line++;
  }
}

/** A text file's content as UTF-8, each chunk valid until the next. `hash` gets the bytes as they are stored. */
async function* chunksOf(real: string, shown: string, signal: AbortSignal, hash?: Hash): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const file = await open(real);
  try {
    const next = async () => buffer.subarray(0, (await file.read(buffer)).bytesRead);
    let chunk = await next();
    requireText(chunk, shown);
    const decoder = new TextDecoder(encodingOf(chunk));
    const bareReturns = endsLinesWithReturn(chunk.toString('latin1'));
    for (; chunk.length; chunk = await next()) {
      signal.throwIfAborted();
      hash?.update(chunk);
      const utf8 = decoder.encoding === 'utf-8' ? chunk : Buffer.from(decoder.decode(chunk, { stream: true }));
      yield bareReturns ? Buffer.from(utf8.map((byte) => (byte === RETURN ? NEWLINE : byte))) : utf8;
    }
  } finally {
    await file.close();
  }
}

const notUtf8 = (path: string, line: number) =>
  `[${path} is not UTF-8, from line ${line} on. It is in another encoding, such as Latin-1 or GBK, so what is not ASCII is shown wrongly. To read that, run iconv -f ENCODING -t UTF-8 on it.]`;

/** Numbered lines of a text file of any size, in bounded memory. */
export async function readLines(
  { workspace, seen }: FileContext,
  path: string,
  { first = 1, limit = PAGE_LINES, signal }: Page,
): Promise<ToolOutput> {
  const real = workspace.resolve(path);
  const { size } = statFile(real, path);
  const pager = new Pager(first, Math.min(limit, PAGE_LINES));
  // A file that could be overwritten is read to its end, to notice later whether it has changed.
  const hash = size <= EDIT_LIMIT ? createHash('sha1') : undefined;
  let stoppedEarly = false;
  for await (const chunk of chunksOf(real, path, signal, hash)) {
    pager.push(chunk);
    stoppedEarly = pager.full && !hash;
    if (stoppedEarly) break;
  }
  if (!stoppedEarly) pager.endFile();

  const { lines, lineChars, undecodable } = pager;
  const total = pager.line - 1;
  const last = first + lines.length - 1;
  const cut = lines.some((line) => line.length > lineChars);
  if (hash) seen.noteRead(real, hash.digest('hex'), { first, last, total, cut });
  if (total === 0) return { text: '(empty file)', headline: 'empty' };
  if (!lines.length) throw new Error(`${path} has only ${count(total, 'line')}.`);

  const parts = [numbered(lines, first, lineChars)];
  if (stoppedEarly || last < total) {
    const whole = stoppedEarly ? `a ${megabytes(size)} file` : total;
    parts.push(`[Lines ${first}-${last} of ${whole}. Continue from line ${last + 1}.]`);
  }
  if (cut) {
    const remedy = lineChars < PAGE_CHARS ? 'Read one alone for more of it' : 'Search it, or use cut -c, for the rest';
    parts.push(`[Lines that end in … were cut at ${lineChars} characters. ${remedy}.]`);
  }
  if (undecodable) parts.push(notUtf8(path, undecodable));
  return { text: parts.join('\n'), headline: count(lines.length, 'line') };
}
