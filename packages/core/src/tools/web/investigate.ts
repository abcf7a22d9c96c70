import { count, oneLine } from '../../base/wording.ts';
import { Rules } from '../../policy/rules.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import { hostOfUrl } from '../../protocol/rules.ts';
import type { ToolContext } from '../tool.ts';
import { withDeadline } from './download.ts';
import { fetchPage } from './page.ts';
import { missingFrom, quotesFrom, termsOf } from './passages.ts';
import { type Hit, search } from './search.ts';

const HITS = 10;
const PAGES_A_ROUND = 5;
const PAGE_MS = 15_000;
const ENOUGH_SOURCES = 3;

interface Source {
  title: string;
  url: string;
  quotes: string[];
}

/** Asks for what the passages lack. If they lack nothing, follows the words that they use most. */
function refine(terms: string[], quotes: string[], asked: string[]): string | undefined {
  const missing = missingFrom(quotes, terms);
  const tally = new Map<string, number>();
  for (const word of quotes.flatMap(termsOf))
    if (word.length > 3 && !terms.includes(word)) tally.set(word, (tally.get(word) ?? 0) + 1);
  const leads = [...tally].sort((a, b) => b[1] - a[1]).map(([word]) => word);
  const anchors = terms.filter((term) => !missing.includes(term)).slice(0, 2);
  const longest = terms.toSorted((a, b) => b.length - a.length).slice(0, Math.ceil(terms.length / 2));
  return [missing.length ? [...missing, ...anchors] : [], [...terms, ...leads.slice(0, 2)], longest]
    .map((words) => words.join(' ').slice(0, 400))
    .find((query) => query && !asked.includes(query));
}

/** Nobody is asked about a page, so a rule that would ask keeps it out, as one that forbids does. */
async function read(hit: Hit, terms: string[], { settings, workspace, signal }: ToolContext): Promise<Source> {
  const rules = new Rules(settings.permissions, workspace);
  const admit = (url: URL) => {
    const denying = rules.host('deny', hostOfUrl(url));
    if (denying) throw new Error(`the rule host(${denying}) forbids this`);
    const asking = rules.host('ask', hostOfUrl(url));
    if (asking) throw new Error(`the rule host(${asking}) asks about this`);
  };
  admit(new URL(hit.url));
  const { url, title, text } = await withDeadline(PAGE_MS, signal, (limited) =>
    fetchPage(hit.url, { allowPrivate: settings.web.allow_private, admit, signal: limited }),
  );
  return { url, title: title || hit.title, quotes: quotesFrom(text, terms, hit.snippet) };
}

function report(sources: Source[], terms: string[], asked: string[], failures: string[]): ToolOutput {
  const useful = sources.filter(({ quotes }) => quotes.length);
  const missing = missingFrom(
    useful.flatMap(({ quotes }) => quotes),
    terms,
  );
  const findings = useful.map(({ title, url, quotes }, i) =>
    [`[${i + 1}] ${title}`, url, ...quotes.map((quote) => `> ${quote}`)].join('\n'),
  );
  const parts = [
    useful.length ? 'Each passage is word for word on its page.' : 'No page had a passage on this. Try other words.',
    ...findings,
    useful.length && missing.length && `No passage mentions: ${missing.join(', ')}`,
    failures.length && `Not read:\n${failures.join('\n')}`,
    `Read ${count(sources.length, 'page')}. Searched for: ${asked.join(' | ')}`,
  ];
  const headline = count(useful.length, 'source') + (failures.length ? `, ${failures.length} not read` : '');
  return { text: parts.filter(Boolean).join('\n\n'), headline };
}

export async function investigate(
  { question, queries, rounds }: { question: string; queries: string[]; rounds: number },
  context: ToolContext,
): Promise<ToolOutput> {
  const { settings, signal, progress } = context;
  const terms = termsOf(question);
  const asked: string[] = [];
  const failures: string[] = [];
  const sources: Source[] = [];
  const tried = new Set<string>();
  const quoted = new Set<string>();
  let waiting: Hit[] = [];
  let next = [...new Set([question, ...queries])];

  for (let round = 1; round <= rounds && next.length + waiting.length; round++) {
    progress(`Round ${round}: ${next.join(' | ') || 'reading more results'}`);
    asked.push(...next);
    const searches = await Promise.allSettled(next.map((query) => search(query, HITS, settings.web, signal)));
    const errors = searches.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
    if (round === 1 && errors.length === searches.length) throw errors[0];
    failures.push(...errors.map((error) => `- a search: ${oneLine(messageOf(error), 300)}`));

    // The first result of every search comes before any second one, and what earlier rounds left comes last.
    const ranked = searches.flatMap((outcome) => (outcome.status === 'fulfilled' ? [...outcome.value.entries()] : []));
    const hits = [...ranked.sort(([a], [b]) => a - b).map(([, hit]) => hit), ...waiting];
    const byAddress = new Map(hits.map((hit) => [hit.url.replace(/#.*/, ''), hit]));
    waiting = [...byAddress].flatMap(([url, hit]) => (tried.has(url) ? [] : { ...hit, url }));
    const batch = waiting.splice(0, PAGES_A_ROUND);
    for (const { url } of batch) tried.add(url);

    const pages = await Promise.allSettled(batch.map((hit) => read(hit, terms, context)));
    signal.throwIfAborted();
    for (const [i, page] of pages.entries()) {
      if (page.status === 'rejected') failures.push(`- ${oneLine(`${batch[i]?.url}: ${messageOf(page.reason)}`, 400)}`);
      // A copy of a page is no second source.
      else sources.push({ ...page.value, quotes: page.value.quotes.filter((q) => !quoted.has(q) && quoted.add(q)) });
    }

    const enough = sources.filter(({ quotes }) => quotes.length).length >= ENOUGH_SOURCES;
    if (enough && !missingFrom([...quoted], terms).length) break;
    const query = refine(terms, [...quoted], asked);
    next = query ? [query] : [];
  }
  return report(sources, terms, asked, failures);
}
