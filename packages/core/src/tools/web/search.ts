import * as z from 'zod';
import { oneLine } from '../../base/wording.ts';
import { askService } from './ask-service.ts';
import { isWebAddress, searchAddress, type Web } from './services.ts';

export interface Hit {
  title: string;
  url: string;
  snippet: string;
}

const text = z.string().catch('');
const Results = z.array(z.object({ title: text, url: text, content: text, description: text }));
const Listing = z.object({ results: Results, unresponsive_engines: z.array(z.unknown()).catch([]) });
const BraveListing = z.object({ web: z.object({ results: Results }).optional() });
const BRAVE_WORDS = 50;

async function resultsFor(
  query: string,
  limit: number,
  web: Web,
  signal: AbortSignal,
): Promise<z.infer<typeof Results>> {
  const { search = 'tavily', search_key: key } = web;
  const place = { address: searchAddress(web), setting: 'web.search_url' };
  const keyAdvice = `${key ? 'Check' : 'Set'} ${search.toUpperCase()}_API_KEY or web.search_key.`;
  switch (search) {
    case 'tavily': {
      const access: Record<string, string> = key
        ? { authorization: `Bearer ${key}` }
        : { 'x-tavily-access-mode': 'keyless' };
      const advice = { 401: keyAdvice, ...(!key && { 429: `The quota without a key is small. ${keyAdvice}` }) };
      const body = JSON.stringify({ query, max_results: limit, search_depth: 'basic' });
      const request = { method: 'POST', headers: { ...access, 'content-type': 'application/json' }, body, signal };
      return (await askService({ name: 'Tavily', ...place, answer: Listing, advice }, request)).results;
    }
    case 'brave': {
      if (!key) throw new Error(`Brave needs a key. ${keyAdvice}`);
      const q = query.split(/\s+/).slice(0, BRAVE_WORDS).join(' ');
      const answer = await askService(
        { name: 'Brave', ...place, answer: BraveListing, advice: { 401: keyAdvice, 403: keyAdvice } },
        { query: { q, count: String(limit) }, headers: { 'x-subscription-token': key }, signal },
      );
      const { readable } = await import('./readable.ts');
      const plain = (html: string) => readable(`<p>${html}</p>`).text;
      return (answer.web?.results ?? []).map((hit) => ({
        ...hit,
        title: plain(hit.title),
        content: plain(hit.description),
      }));
    }
    case 'searxng': {
      const advice = { 403: 'Add json to search.formats in its settings.yml.' };
      const { results, unresponsive_engines: down } = await askService(
        { name: 'SearXNG', ...place, answer: Listing, advice },
        { query: { q: query, format: 'json' }, signal },
      );
      if (results.length || !down.length) return results;
      throw new Error(`SearXNG found nothing, and these engines did not answer: ${oneLine(down.join('; '), 300)}`);
    }
  }
}

export const search = async (query: string, limit: number, web: Web, signal: AbortSignal): Promise<Hit[]> =>
  (await resultsFor(query, limit, web, signal))
    .filter(({ url }) => isWebAddress(url))
    .slice(0, limit)
    .map(({ title, url, content }) => ({
      title: oneLine(title, 200),
      url: new URL(url).href,
      snippet: oneLine(content, 500),
    }));
