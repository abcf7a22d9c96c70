import * as z from 'zod';
import { hostOfUrl } from '../../protocol/rules.ts';
import { defineTool } from '../tool.ts';
import { hostAccess, isWebAddress } from './services.ts';

export const webFetch = defineTool({
  name: 'web_fetch',
  description:
    'Read a public web page as text, 20,000 characters a call from offset. No JavaScript, PDFs or local addresses; 5 MB at most.',
  input: z.object({
    url: z.string().refine(isWebAddress, 'Give an http:// or https:// address of up to 8,000 characters'),
    offset: z.int().min(0).optional(),
  }),
  kind: () => 'fetch',
  replayable: false,
  subagents: 'all',
  subject: ({ url }) => url,
  access: ({ url }) => hostAccess(url),
  async run({ url, offset }, { settings, signal, require }) {
    const { fetchPage, excerpt } = await import('./page.ts');
    const admit = (next: URL) => require({ kind: 'host', ...hostOfUrl(next) });
    return excerpt(
      await fetchPage(url, { allowPrivate: settings.web.allow_private, admit, signal, links: true }),
      offset,
    );
  },
});
