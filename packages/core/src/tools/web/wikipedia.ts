import * as z from 'zod';
import { defineTool } from '../tool.ts';
import { hostAccess, Query, wikipediaAddress } from './services.ts';

export const wikipedia = defineTool({
  name: 'wikipedia',
  description:
    'Read the Wikipedia article that best matches a title or some words, 8,000 characters a call from offset. Also names other matches.',
  input: z.object({ query: Query, offset: z.int().min(0).optional() }),
  kind: () => 'fetch',
  replayable: false,
  subject: ({ query }) => query,
  access: (_input, { web }) => hostAccess(wikipediaAddress(web)),
  async run({ query, offset }, { settings, signal }) {
    return (await import('./article.ts')).readArticle(query, offset, settings.web, signal);
  },
});
