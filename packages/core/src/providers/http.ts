import { Agent, type IncomingMessage, request } from 'node:http';
import { getProxyForUrl } from 'proxy-from-env';
import { connectionError, ProviderError, reportedError } from './errors.ts';

const BODY_LIMIT = 8 * 2 ** 20;
const agents = new Map<string, Promise<Agent>>();

export const isLoopback = (url: string): boolean =>
  /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(new URL(url).hostname);

/** Plain HTTP to this machine never goes through a proxy, where it would mean the proxy's own machine. */
export const proxyFor = (url: string): string =>
  url.startsWith('http:') && isLoopback(url) ? '' : getProxyForUrl(url);

async function createAgent(secure: boolean, proxy: string): Promise<Agent> {
  // The timeout retires an idle socket before a router forgets it. It does not limit a request.
  // With no buffer, a socket that is not being read leaves its data to the kernel, and wakes nobody.
  const options = { keepAlive: true, timeout: 60_000, highWaterMark: 1 };
  if (!proxy) return new (secure ? (await import('node:https')).Agent : Agent)(options);
  if (secure) return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options);
  return new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
}

export interface HttpRequest {
  method?: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
}

/** Resolves at the headers of a successful response. There is no time limit but the signal. */
export async function httpRequest(url: string, { body, signal, ...options }: HttpRequest): Promise<IncomingMessage> {
  const { protocol, host } = new URL(url);
  const proxy = proxyFor(url);
  const key = protocol + proxy;
  if (!agents.has(key)) agents.set(key, createAgent(protocol === 'https:', proxy));
  const agent = await agents.get(key);
  const send = protocol === 'https:' ? (await import('node:https')).request : request;
  let answered = false;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    // A request that still waits for a proxy's tunnel does not notice the signal.
    signal.addEventListener('abort', () => reject(connectionError(new Error('no answer in time'), host)));
    const attempt = () => {
      const sent = send(url, { ...options, agent, signal }, resolve);
      sent.end(body).on('error', (error: NodeJS.ErrnoException) => {
        // The server closed an idle socket just as it was reused, as llama.cpp does after every reply.
        const stale = sent.reusedSocket && !answered && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
        if (stale) attempt();
        else reject(connectionError(error, proxy ? `${host} through ${new URL(proxy).host}` : host));
      });
    };
    attempt();
  });

  answered = true;
  const status = response.statusCode ?? 0;
  if (status < 300) return response;
  const details = await readBody(response);
  if (status < 400) {
    // Following it could hand the key to another host.
    throw new ProviderError('fatal', `${url} redirects to ${response.headers.location}. Set the base URL to match.`);
  }
  const error = reportedError(details, status, retryAfterMs(response));
  if (error.kind === 'transient' && response.headers['x-should-retry'] === 'false') error.kind = 'fatal';
  throw error;
}

/** The body as JSON if it is that, or else as text. */
export async function readBody(response: IncomingMessage): Promise<unknown> {
  let text = '';
  try {
    for await (const chunk of response.setEncoding('utf8')) {
      text += chunk;
      if (text.length > BODY_LIMIT) break;
    }
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function retryAfterMs({ headers }: IncomingMessage): number | undefined {
  const after = headers['retry-after'] ?? '';
  return [Number(headers['retry-after-ms']), Number(after || Number.NaN) * 1000, Date.parse(after) - Date.now()].find(
    (ms) => ms >= 0,
  );
}
