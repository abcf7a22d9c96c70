import * as z from 'zod';
import type { ToolOutput } from '../../protocol/index.ts';
import { USER_AGENT } from '../../providers/user-agent.ts';
import { askService } from './ask-service.ts';
import { excerpt } from './page.ts';
import { type Web, wikipediaAddress } from './services.ts';

const ARTICLE_CHARS = 8000;
const Matches = z.object({ search: z.array(z.object({ title: z.string() })) });
const Articles = z.object({
  pages: z.record(z.string(), z.object({ title: z.string(), extract: z.string().optional() })),
});

export async function readArticle(
  words: string,
  offset: number | undefined,
  web: Web,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const address = wikipediaAddress(web);
  // Wikipedia allows far more requests from a caller that says how it can be reached.
  const headers = { 'user-agent': web.contact ? `${USER_AGENT} (${web.contact})` : USER_AGENT };
  const ask = async <Answer>(query: z.ZodType<Answer>, parameters: Record<string, string>) =>
    askService(
      {
        name: 'Wikipedia',
        address,
        setting: 'web.wikipedia_url',
        advice: { 429: web.contact ? undefined : 'It allows more requests once web.contact gives an email address.' },
        answer: z.object({ query }).transform((all) => all.query),
      },
      { query: { action: 'query', format: 'json', ...parameters }, headers, signal },
    );

  const { search } = await ask(Matches, { list: 'search', srsearch: words, srlimit: '6' });
  const titles = search.map(({ title }) => title);
  const best = titles.find((title) => title.toLowerCase() === words.toLowerCase()) ?? titles[0];
  if (!best) return { text: 'No article matches. Try fewer or other words.', headline: 'no article' };

  const { pages } = await ask(Articles, { prop: 'extracts', explaintext: '1', redirects: '1', titles: best });
  const { title = best, extract } = Object.values(pages)[0] ?? {};
  const url = new URL(`../wiki/${encodeURIComponent(title.replaceAll(' ', '_'))}`, address).href;
  const output = excerpt({ url, title, text: extract || '(The article has no text.)' }, offset, ARTICLE_CHARS);
  const others = titles.filter((other) => other !== best);
  return others.length && !offset
    ? { ...output, text: `${output.text}\n\nOther matches: ${others.join('; ')}` }
    : output;
}
