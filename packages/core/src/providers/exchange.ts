import type { IncomingMessage } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { within } from '../base/within.ts';
import { messageOf } from '../protocol/failure.ts';
import { ProviderError } from './errors.ts';
import { httpRequest, readBody, unpacked } from './http.ts';
import type { Transport } from './model.ts';
import { Headers } from './web-stand-ins.ts';

/** A reply that is over within this time is never paced. */
const QUICK_MS = 200;
/** Nor is a backlog, which arrives in chunks of at least this size. */
const BACKLOG_BYTES = 16_384;
/** Enough of a stream's end to hold its closing marker. */
const TAIL_BYTES = 24;

/** Throws if a successful response is not the stream that was asked for. */
async function requireStream(url: string, response: IncomingMessage): Promise<void> {
  const type = response.headers['content-type'] ?? '';
  if (type.includes('html')) {
    throw new ProviderError('fatal', `${url} answers with a web page, not a model's reply. Check the base URL.`);
  }
  if (!type.includes('json')) return;
  const whole = Object(await readBody(response));
  const isReply = !whole.error && (whole.choices ?? whole.content ?? whole.output);
  const { reportedError } = await import('./read-error.ts');
  if (!isReply) throw reportedError(whole);
  throw new ProviderError(
    'fatal',
    `${url} answers all at once although a stream was asked for. Turn on streaming there.`,
  );
}

const hasMoreReady = (response: IncomingMessage) =>
  response.complete || response.readableLength > 0 || response.socket.readableLength > 0;

/** One streamed request, with the `fetch` that an SDK sends it through. Node's own costs 60 ms and 30 MB more. */
export class Exchange implements Transport {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  /** The true cause of a failure, which the SDKs would wrap or drop. */
  failure: ProviderError | undefined;
  /** The model behind an Azure deployment. */
  servedModel: string | undefined;
  readonly #frameMs: number | undefined;
  #tail = '';

  /** With `frameMs`, a slow stream is read no more often than that. */
  constructor(frameMs?: number) {
    this.#frameMs = frameMs;
  }

  /** Whether the stream ended with `[DONE]`, a marker that the SDK hides. */
  get sawDone(): boolean {
    return /data: ?\[DONE\]\s*$/.test(this.#tail);
  }

  abort(failure?: ProviderError): void {
    this.failure ??= failure;
    this.#controller.abort();
  }

  readonly fetch: typeof fetch = async (address, init) => {
    const url = String(address);
    try {
      const response = await httpRequest(url, {
        method: init?.method,
        headers: Object.fromEntries(new Headers(init?.headers)),
        body: init?.body as string,
        signal: this.signal,
      });
      await requireStream(url, response);
      const headers = new Headers(response.headers);
      this.servedModel = headers.get('x-ms-served-model') ?? undefined;
      // All that the SDKs read of a streamed response.
      return { ok: true, status: response.statusCode, url, headers, body: this.#read(response) } as unknown as Response;
    } catch (error) {
      this.abort(error instanceof ProviderError ? error : new ProviderError('fatal', messageOf(error)));
      throw error;
    }
  };

  async *#read(response: IncomingMessage): AsyncGenerator<Buffer> {
    const started = Date.now();
    let hasRested = false;
    for await (const chunk of (await unpacked(response)) as AsyncIterable<Buffer>) {
      // What the kernel held during the rest comes in with the next turn of the event loop, and belongs in this frame.
      if (hasRested) await setImmediate();
      hasRested = false;
      this.#tail = this.#tail.slice(-TAIL_BYTES) + chunk.subarray(-TAIL_BYTES).toString('latin1');
      yield chunk;
      // Waking for each token costs far more than reading a frame's worth at once.
      const isTrickling = chunk.length < BACKLOG_BYTES && Date.now() - started > QUICK_MS;
      if (this.#frameMs && isTrickling && !hasMoreReady(response)) {
        await within(this.#frameMs, undefined, this.signal);
        hasRested = true;
      }
    }
  }
}
