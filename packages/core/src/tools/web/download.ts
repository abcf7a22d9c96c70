import { setMaxListeners } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { within } from '../../base/within.ts';
import { megabytes } from '../../base/wording.ts';
import { messageOf } from '../../protocol/failure.ts';
import { ProviderError } from '../../providers/errors.ts';
import { type HttpRequest, openResponse, retryAfterMs, unpacked } from '../../providers/http.ts';

const SIZE_LIMIT = 5 * 2 ** 20;
const TIMEOUT_MS = 20_000;
const ATTEMPTS = 3;
/** A limit for each minute asks for a wait of up to a minute. */
const LONGEST_WAIT_MS = 65_000;
const TRANSIENT = [408, 429, 500, 502, 503, 504];
const HEADERS = { 'accept-encoding': 'gzip, br' };

export interface Download {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Ends `work` after `ms`, or at `outer`, even if it pays no heed to its signal. */
export async function withDeadline<T>(ms: number, outer: AbortSignal, work: (signal: AbortSignal) => Promise<T>) {
  outer.throwIfAborted();
  // Any number of calls may run together.
  setMaxListeners(0, outer);
  const controller = new AbortController();
  const outcome = work(controller.signal);
  if (await within(ms, Promise.allSettled([outcome]), outer)) return outcome;
  controller.abort();
  outer.throwIfAborted();
  throw new ProviderError('transient', `There was no complete answer in ${ms / 1000} s.`);
}

/** The limit counts unpacked bytes. */
async function readAll(response: IncomingMessage): Promise<Buffer> {
  const tooLarge = new ProviderError('fatal', `The answer is over the ${megabytes(SIZE_LIMIT)} limit.`);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    if (Number(response.headers['content-length']) > SIZE_LIMIT) throw tooLarge;
    for await (const chunk of await unpacked(response)) {
      size += chunk.length;
      if (size > SIZE_LIMIT) throw tooLarge;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    response.destroy();
    throw error === tooLarge ? error : new ProviderError('transient', `The answer broke off: ${messageOf(error)}.`);
  }
}

type Request = Omit<HttpRequest, 'addresses'> & { addresses?(): Promise<string[] | undefined> };

/** One response, whatever its status, after retrying what may heal. It follows no redirect. */
export async function download(url: string, request: Request): Promise<Download> {
  for (let attempt = 1; ; attempt++) {
    let delayMs = 300 * 3 ** (attempt - 1);
    try {
      const { response, body } = await withDeadline(TIMEOUT_MS, request.signal, async (signal) => {
        const addresses = await request.addresses?.();
        signal.throwIfAborted();
        const headers = { ...HEADERS, ...request.headers };
        const response = await openResponse(url, { ...request, headers, addresses, signal });
        // Of a redirect or an error, the body is only a detail.
        const reading = readAll(response);
        return {
          response,
          body: await (Number(response.statusCode) < 300 ? reading : reading.catch(() => Buffer.of())),
        };
      });
      const { statusCode: status = 0, headers } = response;
      delayMs = retryAfterMs(response) ?? delayMs;
      if (!TRANSIENT.includes(status) || attempt === ATTEMPTS || delayMs > LONGEST_WAIT_MS)
        return { status, headers, body };
    } catch (error) {
      if (!(error instanceof ProviderError && error.kind === 'transient') || attempt === ATTEMPTS) throw error;
    }
    await within(delayMs, undefined, request.signal);
  }
}
