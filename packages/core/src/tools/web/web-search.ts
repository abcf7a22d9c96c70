import * as z from 'zod';
import { count } from '../../base/wording.ts';
import { defineTool } from '../tool.ts';
import { hostAccess, Query, searchAddress } from './services.ts';

export const webSearch = defineTool({
  name: 'web_search',
  description: 'Search the web. Gives the title, address and a snippet of each result.',
  input: z.object({ query: Query, max_results: z.int().min(1).max(20).default(8) }),
  kind: () => 'fetch',
  replayable: false,
  subject: ({ query }) => query,
  access: (_input, { web }) => hostAccess(searchAddress(web)),
  async run({ query, max_results }, { settings, signal }) {
    const hits = await (await import('./search.ts')).search(query, max_results, settings.web, signal);
    const text = hits.map(({ title, url, snippet }, i) => `${i + 1}. ${title}\n${url}\n${snippet}`.trim()).join('\n\n');
    return { text: text || 'No results. Try other words.', headline: count(hits.length, 'result') };
  },
});
