import type { Message } from '../journal/fold-history.ts';

/** Gives a wire format's items for some messages, among which no reply is parted from the messages that follow it. */
export type Encode = (messages: Message[]) => object[];

const jsonItems = (items: object[]): string => (items.length ? `,${JSON.stringify(items).slice(1, -1)}` : '');

/**
 * One conversation as JSON. Every request repeats all of it, but what comes before the last reply no longer changes, so
 * that part is encoded once and kept as bytes.
 */
export class EncodedHistory {
  /** Only ever appended to, since a request that is still being sent reads from it. */
  #bytes = Buffer.alloc(0);
  #length = 0;
  #settledMessages = 0;

  /** The items for `messages`, each behind a comma. The messages must continue those of the last call. */
  update(messages: Message[], encode: Encode): Buffer[] {
    const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
    if (lastReply > this.#settledMessages) {
      this.#append(jsonItems(encode(messages.slice(this.#settledMessages, lastReply))));
      this.#settledMessages = lastReply;
    }
    const latest = jsonItems(encode(messages.slice(this.#settledMessages)));
    return [this.#bytes.subarray(0, this.#length), Buffer.from(latest)];
  }

  #append(json: string): void {
    const needed = this.#length + Buffer.byteLength(json);
    if (needed > this.#bytes.length) {
      const larger = Buffer.allocUnsafeSlow(2 * needed);
      this.#bytes.copy(larger, 0, 0, this.#length);
      this.#bytes = larger;
    }
    this.#length += this.#bytes.write(json, this.#length);
  }
}
