import type { IncomingMessage } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { within } from '../base/within.ts';
import { messageOf } from '../protocol/failure.ts';
import { ProviderError, reportedError } from './errors.ts';
import { httpRequest, readBody } from './http.ts';
import type { Transport } from './model.ts';
import { Headers } from './web-stand-ins.ts';

const FRAME_MS = 50;
const QUICK_MS = 200;
const BACKLOG_BYTES = 16_384;

/** One streamed request, with the `fetch` that an SDK sends it through. Node's own costs 60 ms and 30 MB more. */
export class Exchange implements Transport {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  /** The true cause of a failure, which the SDKs would wrap or drop. */
  failure: ProviderError | undefined;
  #tail = '';

  /** Some Chat servers end with `[DONE]` and no finish reason, and the SDK hides that marker. */
  get sawDone(): boolean {
    return /data: ?\[DONE\]\s*$/.test(this.#tail);
  }

  abort(failure?: ProviderError): void {
    this.failure ??= failure;
    this.#controller.abort();
  }

  readonly fetch: typeof fetch = async (url, init) => {
    try {
      const response = await httpRequest(String(url), {
        method: init?.method,
        headers: Object.fromEntries(new Headers(init?.headers)),
        body: init?.body as string,
        signal: this.signal,
      });
      const type = response.headers['content-type'] ?? '';
      if (type.includes('html')) {
        throw new ProviderError('fatal', `${url} answers with a web page, not a model's reply. Check the base URL.`);
      }
      if (type.includes('json')) {
        const whole = Object(await readBody(response));
        if (whole.error || !(whole.choices ?? whole.content ?? whole.output)) throw reportedError(whole);
        throw new ProviderError(
          'fatal',
          `${url} answers all at once although a stream was asked for. Turn on streaming there.`,
        );
      }
      const body = this.#chunks(response);
      return { ok: true, status: 200, url, headers: new Headers(response.headers), body } as unknown as Response;
    } catch (error) {
      this.abort(error instanceof ProviderError ? error : new ProviderError('fatal', messageOf(error)));
      throw error;
    }
  };

  async *#chunks(response: IncomingMessage): AsyncGenerator<Buffer> {
    const started = Date.now();
    let rested = false;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      // What the kernel held during the rest comes in with the next turn of the event loop, and belongs in this frame.
      if (rested) await setImmediate();
      this.#tail = this.#tail.slice(-24) + chunk.subarray(-24).toString('latin1');
      yield chunk;
      // Waking for each token costs far more than reading a frame's worth at once. A quick reply and a backlog never wait.
      const trickling = chunk.length < BACKLOG_BYTES && Date.now() - started > QUICK_MS;
      rested = trickling && !response.complete && !response.readableLength && !response.socket.readableLength;
      if (rested) await within(FRAME_MS, undefined, this.signal);
    }
  }
}
