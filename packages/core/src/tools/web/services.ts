// What the web tools need before they run. It loads at start-up, so it stays light.
import * as z from 'zod';
import type { Settings } from '../../config/settings.ts';
import type { Access } from '../../protocol/index.ts';
import { hostOfUrl } from '../../protocol/rules.ts';

export type Web = Settings['web'];

export const Query = z.string().trim().min(1).max(400);

const SEARCH_SERVICES = {
  tavily: ['https://api.tavily.com', '/search'],
  brave: ['https://api.search.brave.com', '/res/v1/web/search'],
  searxng: ['', '/search'],
} as const;

export const isWebAddress = (url: string): boolean =>
  url.length <= 8000 && URL.canParse(url) && /^https?:$/.test(new URL(url).protocol);

/** A bad address reaches nothing, and the tool says what is wrong with it when it runs. */
export const hostAccess = (url: string): Access[] =>
  isWebAddress(url) ? [{ kind: 'host', ...hostOfUrl(new URL(url)) }] : [];

/** People give either a service's home or its endpoint. */
function endpoint(address: string, path: string): string {
  if (!isWebAddress(address)) return address;
  const url = new URL(address);
  const given = url.pathname.replace(/\/$/, '');
  url.pathname = given.endsWith(path.slice(path.lastIndexOf('/'))) ? given : given + path;
  return url.href;
}

export function searchAddress({ search = 'tavily', search_url }: Web): string {
  const [home, path] = SEARCH_SERVICES[search];
  return endpoint(search_url ?? home, path);
}

export const wikipediaAddress = ({ wikipedia_url = 'https://en.wikipedia.org' }: Web): string =>
  endpoint(wikipedia_url, '/w/api.php');
