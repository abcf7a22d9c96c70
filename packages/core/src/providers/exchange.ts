import type { IncomingMessage } from 'node:http';
import { finished, type Readable } from 'node:stream';
import { messageOf } from '../protocol/failure.ts';
import { ProviderError } from './errors.ts';
import { httpRequest, readBody, unpacked } from './http.ts';
import { inFrames } from './in-frames.ts';
import type { Transport } from './model.ts';
import { Headers } from './web-stand-ins.ts';

/** How long a finished reply's stream may stay open. Reading it to the end brings the usage and keeps the socket. */
export const CLOSING_MS = 2000;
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

/** Reads a body to its end, so that its connection can serve the next request. */
function drain(body: Readable): void {
  const givingUp = setTimeout(() => body.destroy(), CLOSING_MS).unref();
  finished(body.resume(), () => clearTimeout(givingUp));
}

/** One streamed request, with the `fetch` that an SDK sends it through. Node's own costs 60 ms and 30 MB more. */
export class Exchange implements Transport {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  /** The true cause of a failure, which the SDKs would wrap or drop. */
  failure: ProviderError | undefined;
  /** The model behind an Azure deployment. */
  servedModel: string | undefined;
  readonly #body: Buffer[];
  readonly #frameMs: number | undefined;
  #tail = '';

  /** With `frameMs`, the stream is handed on no more often than that. */
  constructor(body: Buffer[], frameMs?: number) {
    this.#body = body;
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
        body: this.#body,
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
    const body = await unpacked(response);
    const chunks = this.#frameMs ? inFrames(body, this.#frameMs) : body.iterator({ destroyOnReturn: false });
    try {
      for await (const chunk of chunks as AsyncIterable<Buffer>) {
        this.#tail = this.#tail.slice(-TAIL_BYTES) + chunk.subarray(-TAIL_BYTES).toString('latin1');
        yield chunk;
      }
    } finally {
      // The SDK stops reading at `[DONE]`, just before the response ends.
      if (this.sawDone) drain(body);
      else body.destroy();
    }
  }
}
