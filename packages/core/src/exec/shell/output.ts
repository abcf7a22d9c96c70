import { appendFileSync, closeSync, openSync } from 'node:fs';
import { settled } from '../../base/printable.ts';
import { megabytes } from '../../base/wording.ts';

const HEAD = 10_000;
const TAIL = 20_000;
export const SPILL_LIMIT = 16 * 2 ** 20;

const isContinuation = (byte = 0) => byte >> 6 === 2;

/** Where the character that `bytes` end in starts, if it is incomplete; otherwise their length. */
function wholeLength(bytes: Buffer): number {
  let start = bytes.length - 1;
  while (start > bytes.length - 4 && isContinuation(bytes[start])) start--;
  const needed = Math.clz32(~((bytes[start] ?? 0) << 24));
  return needed > bytes.length - start ? start : bytes.length;
}

/** A command's output in bounded memory: the start and the end of what is unread, with the rest in a capped file. */
export class Output {
  readonly #spillPath: string;
  /** Holds all unread output until that overflows; from then on its first HEAD bytes stay and the rest is the end. */
  #buffer = Buffer.allocUnsafe(1024);
  #length = 0;
  #omitted = 0;
  #spill: number | undefined;
  #spilled = 0;
  /** Bytes received so far. */
  total = 0;

  constructor(spillPath: string) {
    this.#spillPath = spillPath;
  }

  push(chunk: Buffer): void {
    this.total += chunk.length;
    if (this.#length + chunk.length > this.#buffer.length && this.#buffer.length < HEAD + TAIL) {
      this.#buffer = Buffer.concat([this.#buffer], HEAD + TAIL);
    }
    const fits = chunk.copy(this.#buffer, this.#length);
    this.#length += fits;
    const rest = chunk.subarray(fits);
    if (!rest.length) return;
    if (!this.#omitted) this.#save(this.#buffer);
    this.#save(rest);
    this.#omitted += rest.length;
    const kept = rest.subarray(-TAIL);
    this.#buffer.copyWithin(HEAD, HEAD + kept.length);
    kept.copy(this.#buffer, HEAD + TAIL - kept.length);
  }

  /** The last lines, for people to watch. */
  tail(): string {
    const text = settled(this.#buffer.toString('utf8', Math.max(0, this.#length - 2000), this.#length));
    return text.trimEnd().split('\n').slice(-10).join('\n');
  }

  /** Everything since the last call. While the command runs, a character that is still arriving is held back. */
  take(ended: boolean): string {
    const bytes = this.#buffer.subarray(0, this.#length);
    const end = ended ? bytes.length : wholeLength(bytes);
    let text = settled(bytes.toString('utf8', 0, end));
    if (this.#omitted) {
      let from = HEAD;
      while (from < HEAD + 3 && isContinuation(bytes[from])) from++;
      const head = settled(bytes.toString('utf8', 0, wholeLength(bytes.subarray(0, HEAD))));
      const saved = this.#spilled < SPILL_LIMIT ? 'The whole output is' : `The first ${megabytes(SPILL_LIMIT)} are`;
      const where = this.#spilled ? ` ${saved} in ${this.#spillPath}` : '';
      text = `${head}\n[${this.#omitted} bytes omitted.${where}]\n${settled(bytes.toString('utf8', from, end))}`;
    }
    this.#length = bytes.copy(this.#buffer, 0, end);
    this.#omitted = 0;
    if (this.#spill !== undefined) closeSync(this.#spill);
    this.#spill = undefined;
    return text.replace(/^\n+/, '').trimEnd();
  }

  #save(bytes: Buffer): void {
    const part = bytes.subarray(0, SPILL_LIMIT - this.#spilled);
    if (!part.length) return;
    try {
      this.#spill ??= openSync(this.#spillPath, 'a', 0o600);
      appendFileSync(this.#spill, part);
      this.#spilled += part.length;
    } catch {
      // With a full disk the model still gets the start and the end, and is told of no file.
      this.#spilled = 0;
    }
  }
}
