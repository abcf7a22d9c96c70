import type { FetchLike } from '@modelcontextprotocol/client';
import { ProviderError } from '../../providers/errors.ts';
import { httpRequest, openResponse, readBody } from '../../providers/http.ts';
import { MESSAGE_LIMIT, TOO_LARGE } from './limits.ts';

const LOGIN_REQUEST_MS = 30_000;

/** The HTTP status with which a request was refused, or 0. */
export const statusOf = (error: unknown): number => (error instanceof ProviderError && error.facts.status) || 0;

/** A `fetch` for the small requests of a log-in, in which the SDK reads refusals itself. */
export const bufferedFetch: FetchLike = async (url, { method, headers, body } = {}) => {
  const response = await openResponse(String(url), {
    method,
    headers: Object.fromEntries(new Headers(headers)),
    body: body ? String(body) : undefined,
    signal: AbortSignal.timeout(LOGIN_REQUEST_MS),
  });
  const content = await readBody(response);
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  return new Response(text || null, {
    status: response.statusCode,
    headers: response.headers as Record<string, string>,
  });
};

/**
 * A `fetch` for the SDK that shares the providers' proxies and certificates, and throws on a refusal as they do.
 * `fail` hears of an answer that is too large or breaks off, since the SDK would go on waiting for it.
 */
export const fetchFor =
  (fail: (reason: string) => void): FetchLike =>
  async (url, { method, headers, body, signal } = {}) => {
    // The SDK's signal lasts as long as the connection, so no request may leave a listener on it.
    const request = new AbortController();
    const abort = () => request.abort();
    const forget = () => signal?.removeEventListener('abort', abort);
    signal?.throwIfAborted();
    signal?.addEventListener('abort', abort);
    const response = await httpRequest(String(url), {
      method,
      headers: Object.fromEntries(new Headers(headers)),
      body: typeof body === 'string' ? body : undefined,
      signal: request.signal,
    }).catch((error) => {
      forget();
      throw error;
    });
    const chunks = response.on('close', forget)[Symbol.asyncIterator]();
    let size = 0;
    const stream = new ReadableStream({
      async pull(controller) {
        const { done, value } = await chunks.next().catch((error) => {
          if (method === 'POST' && !request.signal.aborted) fail('its answer broke off');
          throw error;
        });
        if (done) return controller.close();
        size += value.length;
        // A GET stays open, and carries many messages.
        if (method === 'POST' && size > MESSAGE_LIMIT) fail(TOO_LARGE);
        controller.enqueue(value);
      },
      cancel: abort,
    });
    const { statusCode: status, headers: received } = response;
    return new Response(status === 204 ? null : stream, { status, headers: received as Record<string, string> });
  };
