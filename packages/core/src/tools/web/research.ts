import * as z from 'zod';
import { defineTool } from '../tool.ts';
import { hostAccess, Query, searchAddress } from './services.ts';

export const research = defineTool({
  name: 'research',
  description:
    'Investigate a question on the web: searches, reads up to 5 pages a round, and searches again for what is missing. Gives passages quoted exactly from those pages, with their addresses. It matches words, so use those that a source would use.',
  input: z.object({
    question: Query,
    queries: z.array(Query).max(3).default([]).describe('Further searches to start with'),
    rounds: z.int().min(1).max(4).default(3),
  }),
  kind: () => 'fetch',
  replayable: false,
  subject: ({ question }) => question,
  // The service chooses the pages and the model does not, so leave to search covers reading the results.
  access: (_input, { web }) => hostAccess(searchAddress(web)),
  async run(input, context) {
    return (await import('./investigate.ts')).investigate(input, context);
  },
});
