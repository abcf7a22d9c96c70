/** Each step up leaves the old buffer behind as garbage, so there are few. Memory that is never written costs nothing. */
const GROWTH = 8;
const NO_BYTES = Buffer.alloc(0);

/** Text that is gathered as UTF-8 in one buffer, so that a long one can be decoded or saved without being copied first. */
export class ByteLog {
  #buffer = NO_BYTES;
  #length = 0;

  get length(): number {
    return this.#length;
  }

  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  append(text: string): void {
    this.#length = this.followedBy(text).length;
  }

  /** Its bytes and then those of a text, which it does not keep. They are good until the next call. */
  followedBy(text: string): Buffer {
    const needed = this.#length + Buffer.byteLength(text);
    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(needed, this.#length * GROWTH));
      this.bytes.copy(larger);
      this.#buffer = larger;
    }
    this.#buffer.write(text, this.#length);
    return this.#buffer.subarray(0, needed);
  }
}
