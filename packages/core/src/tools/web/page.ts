import { STATUS_CODES } from 'node:http';
import { clip, count, oneLine } from '../../base/wording.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import { checkedAddresses, type Resolver } from './address-guard.ts';
import { type Download, download } from './download.ts';
import { isWebAddress } from './services.ts';

const REDIRECTS = 10;
const EXCERPT_CHARS = 20_000;
const ACCEPT = 'text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5';
const TEXTUAL = /^$|^text\/|[/+](json|xml|yaml|toml|javascript)$|^application\/octet-stream$/;

export interface Page {
  /** After redirects. */
  url: string;
  title: string;
  text: string;
}

export interface FetchOptions {
  allowPrivate?: string[];
  /** Throws if a redirect must not lead to this host. */
  admit(url: URL): Promise<void> | void;
  signal: AbortSignal;
  /** Keeps the addresses of links. */
  links?: boolean;
  resolve?: Resolver;
}

function decode(body: Buffer, contentType: string): string {
  const marked = { efbb: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' }[body.toString('hex', 0, 2)];
  const declared =
    /charset=["']?([\w-]+)/i.exec(contentType) ??
    /<meta[^>]+charset=["']?([\w-]+)/i.exec(body.toString('latin1', 0, 2048));
  try {
    // Unless it streams, Node 20 reads windows-1252 as Latin-1, and loses quotes and the euro sign.
    return new TextDecoder(marked ?? declared?.[1]).decode(body, { stream: true });
  } catch {
    return body.toString();
  }
}

async function toPage(url: string, { headers, body }: Download, links = false): Promise<Page> {
  const contentType = headers['content-type'] ?? '';
  const type = contentType.replace(/;.*/, '').trim().toLowerCase();
  const text = TEXTUAL.test(type) ? decode(body, contentType) : undefined;
  if (text === undefined || text.startsWith('%PDF-') || text.slice(0, 8192).includes('\0'))
    throw new Error(`${url} is ${type || 'binary'}, and only text and HTML can be read.`);
  if (type ? !type.includes('html') : !/^\s*<(!doctype )?html/i.test(text))
    return { url, title: '', text: text.replaceAll('\r\n', '\n') };
  return { url, ...(await import('./readable.ts')).readable(text, links ? url : undefined) };
}

/** Every hop passes the address guard, and each new host `admit` as well. */
export async function fetchPage(address: string, options: FetchOptions): Promise<Page> {
  const { allowPrivate, admit, signal, resolve } = options;
  let url = new URL(address);
  const admitted = new Set([url.host]);
  for (let hop = 0; hop <= REDIRECTS; hop++) {
    if (!admitted.has(url.host)) await admit(url);
    admitted.add(url.host);
    const addresses = () => checkedAddresses(url, allowPrivate, resolve);
    const answer = await download(url.href, { headers: { accept: ACCEPT }, addresses, signal });
    const { status, headers } = answer;
    if (status < 300) return toPage(url.href, answer, options.links);
    if (status >= 400 || !headers.location)
      throw new Error(`${url.href} answered HTTP ${status} (${STATUS_CODES[status] ?? 'unknown'}).`);
    // Node reads headers as Latin-1, but servers write them in UTF-8.
    const location = Buffer.from(headers.location, 'latin1').toString();
    if (!URL.canParse(location, url.href) || !isWebAddress(new URL(location, url).href))
      throw new Error(`${url.href} redirects to ${oneLine(location, 200)}, which is not a web address.`);
    url = new URL(location, url);
  }
  throw new Error(`${address} redirects more than ${REDIRECTS} times.`);
}

/** One call's worth of a page. */
export function excerpt({ url, title, text }: Page, offset = 0, limit = EXCERPT_CHARS): ToolOutput {
  const size = count(text.length, 'character');
  if (offset && offset >= text.length) throw new Error(`The text has only ${size}.`);
  const rest = text.slice(offset);
  const shown = (rest.length > limit ? clip(rest, limit).slice(0, -1) : rest).toWellFormed();
  const end = offset + shown.length;
  const more = end < text.length ? `\n\n[The text has ${size}. Continue with offset ${end}.]` : '';
  const body = shown || '(The page has no text. It may need JavaScript.)';
  return { text: `${title}\n${url}\n\n${body}${more}`.trimStart(), headline: oneLine(title, 60) || size };
}
