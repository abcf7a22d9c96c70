import { writeFileSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { settled } from '../../base/printable.ts';
import { megabytes } from '../../base/wording.ts';
import { ByteLog } from './byte-log.ts';
import { excerptOf, type Focus, SHORT_OUTPUT } from './excerpt.ts';
import { Screen } from './screen.ts';
import { PASSED_LINES } from './signs.ts';

export const SPILL_LIMIT = 16 * 2 ** 20;
/** What is kept of the end, once the limit is passed. */
const END_BYTES = 20_000;
/** How much of each end of a vast output is searched for the cause of a failure. */
const EVIDENCE_BYTES = 2 ** 19;

/**
 * A command's unread output, as a terminal would leave it, in bounded memory. A progress bar is reduced to its last
 * state as it arrives, so it never pushes anything else out.
 */
export class Output {
  readonly #path: string;
  readonly #decoder = new StringDecoder();
  /** What has left the screen, up to the limit. */
  #start = new ByteLog();
  readonly #screen = new Screen();
  /** The latest bytes beyond the limit, which are not even decoded until they are read. */
  #endBuffer: Buffer | undefined;
  #bytesBeyond = 0;
  #files = 0;
  /** Bytes received so far. */
  total = 0;

  /** What is too long to show goes into a file at `path`, and at later readings into numbered ones beside it. */
  constructor(path: string) {
    this.#path = path;
  }

  push(chunk: Buffer): void {
    this.total += chunk.length;
    if (this.#start.length >= SPILL_LIMIT) this.#keepAsEnd(chunk);
    else this.#start.append(this.#screen.write(this.#decoder.write(chunk)));
  }

  /** Whether what is unread would be shown whole with any focus. */
  get isShort(): boolean {
    return this.#start.length + this.#screen.text.length <= SHORT_OUTPUT;
  }

  /** The last lines, for people to watch. */
  tail(): string {
    const latest = this.#end.length ? settled(this.#end.toString()) : this.#screen.text;
    return latest.slice(-2000).trimEnd().split('\n').slice(-10).join('\n');
  }

  /** All that is kept of what has come since `take`. */
  unread(): string {
    return this.#unreadBytes().toString().trimEnd();
  }

  /** The same, for those who look for the cause of a failure. A test that passed can have any word in its title. */
  evidence(): string {
    const bytes = this.#unreadBytes();
    const isVast = bytes.length > 2 * EVIDENCE_BYTES;
    const ends = isVast ? [bytes.subarray(0, EVIDENCE_BYTES), bytes.subarray(-EVIDENCE_BYTES)] : [bytes];
    return ends.join('').trimEnd().replace(PASSED_LINES, '');
  }

  /** What has come since the last call. While the command runs, a character that is still arriving is held back. */
  take(ended: boolean, focus: Focus = 'everything'): string {
    if (ended) this.#start.append(this.#screen.write(this.#decoder.end()));
    this.#start.append(this.#screen.clear());
    const start = this.#start.bytes;
    const text = this.unread();
    const isWhole = start.length <= SPILL_LIMIT && !this.#bytesBeyond;
    this.#start = new ByteLog();
    this.#bytesBeyond = 0;

    const excerpt = excerptOf(text, focus);
    if (excerpt === undefined) return text.replace(/^\n+/, '');
    const path = this.#save(start.subarray(0, SPILL_LIMIT));
    if (!path) return excerpt;
    return `${excerpt}\n[${isWhole ? 'The whole output is' : `The first ${megabytes(SPILL_LIMIT)} are`} in ${path}]`;
  }

  get #end(): Buffer {
    const length = Math.min(this.#bytesBeyond, END_BYTES);
    return this.#endBuffer?.subarray(END_BYTES - length) ?? Buffer.alloc(0);
  }

  /** The newest byte is the buffer's last. */
  #keepAsEnd(chunk: Buffer): void {
    const newest = chunk.subarray(-END_BYTES);
    this.#endBuffer ??= Buffer.alloc(END_BYTES);
    this.#endBuffer.copyWithin(0, newest.length);
    this.#endBuffer.set(newest, END_BYTES - newest.length);
    this.#bytesBeyond += chunk.length;
  }

  #unreadBytes(): Buffer {
    const lostBytes = this.#bytesBeyond - this.#end.length;
    const gap = lostBytes ? `\n[${megabytes(lostBytes)} were not kept.]\n` : '';
    return this.#start.followedBy(this.#screen.text + gap + settled(this.#end.toString()));
  }

  /** With a full disk the model still gets the excerpt, and is told of no file. */
  #save(bytes: Buffer): string | undefined {
    const path = this.#files ? this.#path.replace(/(\.log)?$/, `-${this.#files}$1`) : this.#path;
    this.#files++;
    try {
      writeFileSync(path, bytes, { flag: 'wx', mode: 0o600 });
      return path;
    } catch {
      return undefined;
    }
  }
}
