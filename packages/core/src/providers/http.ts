import { Agent, type IncomingMessage, type RequestOptions, request } from 'node:http';
import { isIP, type LookupFunction } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { getProxyForUrl } from 'proxy-from-env';
import { bareHost, isLoopback } from '../base/addresses.ts';
import { connectionError, ProviderError } from './errors.ts';
import { USER_AGENT } from './user-agent.ts';

const BODY_LIMIT = 8 * 2 ** 20;
const OPENING_LIMIT_MS = 10_000;
/** An idle socket is retired after this long, before a router forgets it. It does not limit a request. */
export const IDLE_SOCKET_MS = 60_000;
const agents = new Map<string, Promise<Agent>>();
const ignore = () => {};

/** Plain HTTP to this machine never goes through a proxy, where it would mean the proxy's own machine. */
export const proxyFor = (url: string): string =>
  url.startsWith('http:') && isLoopback(url) ? '' : getProxyForUrl(url);

async function createAgent(secure: boolean, proxy: string, pinned: boolean): Promise<Agent> {
  // A pinned request shares no socket, since that could lead to an address that nobody checked.
  const options = pinned ? {} : { keepAlive: true, timeout: IDLE_SOCKET_MS };
  if (!proxy) return new (secure ? (await import('node:https')).Agent : Agent)(options);
  if (secure || pinned) return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options);
  return new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
}

export interface HttpRequest {
  method?: string;
  headers: Record<string, string>;
  /** A text, or bytes in pieces. */
  body?: string | Buffer[];
  signal: AbortSignal;
  /** Connects to one of these, and looks up no name. */
  addresses?: string[];
}

const preferIpv4 = (addresses: string[]) => addresses.find((address) => isIP(address) === 4) ?? addresses[0];

/** Stands in for a second look-up of a name, which could give an address that nobody has checked. */
export function lookupGiving(addresses: string[]): LookupFunction {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  const first = preferIpv4(addresses) ?? '';
  return (_name, { all }, done) => process.nextTick(() => (all ? done(null, found) : done(null, first, isIP(first))));
}

/** A proxy would look the name up again, so it is asked for a tunnel to the address. */
function pinnedTo(addresses: string[], url: string, proxy: string, headers: HttpRequest['headers']) {
  const { host, hostname } = new URL(url);
  const first = preferIpv4(addresses);
  if (!first) throw new ProviderError('unreachable', `${hostname} has no address.`);
  const servername = isIP(bareHost(hostname)) ? undefined : hostname;
  return proxy ? { hostname: first, servername, headers: { ...headers, host } } : { lookup: lookupGiving(addresses) };
}

/** Resolves at the headers of a response, whatever its status. There is no time limit but the signal. */
export async function openResponse(url: string, { body, signal, addresses, ...given }: HttpRequest) {
  // Beside a string, Node would write the headers as UTF-8 too, where HTTP has Latin-1.
  const pieces = typeof body === 'string' ? [Buffer.from(body)] : body;
  const headers: HttpRequest['headers'] = { 'user-agent': USER_AGENT, ...given.headers };
  if (pieces) headers['content-length'] = String(pieces.reduce((sum, { length }) => sum + length, 0));
  const { protocol, host } = new URL(url);
  const proxy = proxyFor(url);
  const options: RequestOptions = { ...given, headers, ...(addresses && pinnedTo(addresses, url, proxy, headers)) };
  const key = `${protocol}${proxy} ${Boolean(addresses)}`;
  if (!agents.has(key)) agents.set(key, createAgent(protocol === 'https:', proxy, Boolean(addresses)));
  const agent = await agents.get(key);
  const send = protocol === 'https:' ? (await import('node:https')).request : request;
  let answered = false;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    // A request that still waits for a proxy's tunnel does not notice the signal.
    signal.addEventListener('abort', () => reject(connectionError(new Error('no answer in time'), host)));
    const attempt = () => {
      // Without `timeout: 0`, each chunk of a stream would restart the timer that is meant for idle sockets.
      const sent = send(url, { ...options, agent, signal, timeout: 0 }, resolve);
      // An abort just as a response ends raises its error on a socket that Node has stopped listening to.
      sent.on('socket', (socket) => socket.off('error', ignore).on('error', ignore));
      for (const piece of pieces ?? []) sent.write(piece);
      sent.end().on('error', (error: NodeJS.ErrnoException) => {
        // The server closed an idle socket just as it was reused, as llama.cpp does after every reply.
        const stale = sent.reusedSocket && !answered && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
        if (stale) attempt();
        else reject(connectionError(error, proxy ? `${host} through ${new URL(proxy).host}` : host));
      });
    };
    attempt();
  });

  answered = true;
  return response;
}

/**
 * Leaves a secure connection to this address open for the next request. Node pools a socket only once it has carried a
 * request, so this sends one, with no key and no body. A failure is left for the next request to meet and report.
 */
export async function openConnection(url: string): Promise<void> {
  if (!url.startsWith('https:')) return;
  const signal = AbortSignal.timeout(OPENING_LIMIT_MS);
  const response = await openResponse(url, { method: 'OPTIONS', headers: {}, signal }).catch(ignore);
  response?.on('error', ignore).resume();
}

/** Resolves at the headers of a successful response. */
export async function httpRequest(url: string, options: HttpRequest): Promise<IncomingMessage> {
  const response = await openResponse(url, options);
  const status = response.statusCode ?? 0;
  if (status < 300) return response;
  const details = await readBody(response);
  if (status < 400) {
    // Following it could hand the key to another host.
    throw new ProviderError('fatal', `${url} redirects to ${response.headers.location}. Set the base URL to match.`);
  }
  const { reportedError } = await import('./read-error.ts');
  const error = reportedError(details, status, retryAfterMs(response));
  const mustNotRetry = error.kind === 'transient' && response.headers['x-should-retry'] === 'false';
  throw mustNotRetry ? new ProviderError('fatal', error.message, error.facts) : error;
}

/** The body without its compression, which some gateways apply unasked. */
export async function unpacked(response: IncomingMessage): Promise<Readable> {
  const encoding = response.headers['content-encoding']?.toLowerCase() ?? '';
  if (!/\b(br|gzip|deflate)\b/.test(encoding)) return response;
  const { createBrotliDecompress, createUnzip } = await import('node:zlib');
  // An error in either stream reaches whoever reads the result.
  return pipeline(response, encoding === 'br' ? createBrotliDecompress() : createUnzip(), ignore);
}

/** The body as JSON if it is that, or else as text. */
export async function readBody(response: IncomingMessage): Promise<unknown> {
  let text = '';
  try {
    for await (const chunk of (await unpacked(response)).setEncoding('utf8')) {
      text += chunk;
      if (text.length > BODY_LIMIT) break;
    }
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function retryAfterMs({ headers }: IncomingMessage): number | undefined {
  // The standard header holds either seconds or a date.
  const after = headers['retry-after'] ?? '';
  const readings = [
    Number(headers['retry-after-ms']),
    Number(after || Number.NaN) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return readings.find((ms) => ms >= 0);
}
