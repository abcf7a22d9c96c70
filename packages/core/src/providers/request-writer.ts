import type { Endpoint } from '../config/endpoint-type.ts';
import type { Message } from '../journal/fold-history.ts';
import type { Adaptations } from './adaptations.ts';
import { EncodedHistory } from './encoded-history.ts';
import { fitHistory } from './fit-history.ts';
import type { Adapter, ModelRequest } from './model.ts';

type Body = Record<string, unknown>;

/** What is kept of a history between its requests. */
interface Kept {
  encoded: EncodedHistory;
  rewrittenIds: Map<string, string>;
  /** That of the adaptations under which it was encoded. */
  revision: number;
}

/** Writes the bodies of the requests to one model. */
export class RequestWriter {
  readonly #adapter: Adapter;
  readonly #adaptations: Adaptations;
  /** A history only grows at its end. Whatever rewrites its past, such as a compaction, makes a new list. */
  readonly #histories = new WeakMap<Message[], Kept>();

  constructor(adapter: Adapter, adaptations: Adaptations) {
    this.#adapter = adapter;
    this.#adaptations = adaptations;
  }

  /** The body as JSON, in pieces. */
  write(endpoint: Endpoint, request: ModelRequest): Buffer[] {
    const { historyField, encode } = this.#adapter;
    const { encoded, rewrittenIds } = this.#keptFor(request.messages);
    const items = encoded.update(request.messages, (stretch) => {
      const list = encode(fitHistory(endpoint, stretch, rewrittenIds), endpoint);
      return this.#adaptations.fitBody({ [historyField]: list })[historyField] as object[];
    });

    const { [historyField]: list, ...fields } = this.#withoutHistory(endpoint, request);
    const firstItems = Array.isArray(list) ? list : [];
    // The list goes last, and is left open for the history.
    const opening = JSON.stringify({ ...fields, [historyField]: firstItems }).slice(0, -']}'.length);
    return [Buffer.from(opening), ...(firstItems.length ? items : withoutFirstComma(items)), Buffer.from(']}')];
  }

  #withoutHistory(endpoint: Endpoint, request: ModelRequest): Body {
    const own = this.#adapter.body(endpoint, request);
    const fields = Object.entries({ ...own, ...endpoint.body }).filter(([, value]) => value !== null);
    return this.#adaptations.fitBody(Object.fromEntries(fields));
  }

  #keptFor(messages: Message[]): Kept {
    const { revision } = this.#adaptations;
    const known = this.#histories.get(messages);
    if (known?.revision === revision) return known;
    const fresh = { encoded: new EncodedHistory(), rewrittenIds: new Map(), revision };
    this.#histories.set(messages, fresh);
    return fresh;
  }
}

function withoutFirstComma(pieces: Buffer[]): Buffer[] {
  const [first, ...rest] = pieces.filter(({ length }) => length > 0);
  return first ? [first.subarray(1), ...rest] : [];
}
