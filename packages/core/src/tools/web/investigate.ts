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
const SHORTEST_LEAD = 4;
const QUERY_CHARS = 400;

interface Source {
  title: string;
  url: string;
  quotes: string[];
}

/** The other words that the passages use most. */
function leadsIn(quotes: string[], terms: string[]): string[] {
  const counts = new Map<string, number>();
  for (const word of quotes.flatMap(termsOf)) {
    if (word.length >= SHORTEST_LEAD && !terms.includes(word)) counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([word]) => word);
}

/** Asks for what the passages lack, or else follows their leads, or else asks for less. Undefined once all is tried. */
function nextQuery(terms: string[], quotes: string[], asked: string[]): string | undefined {
  const missing = missingFrom(quotes, terms);
  const found = terms.filter((term) => !missing.includes(term));
  const forWhatIsMissing = missing.length ? [...missing, ...found.slice(0, 2)] : [];
  const withLeads = [...terms, ...leadsIn(quotes, terms).slice(0, 2)];
  const longerHalf = terms.toSorted((a, b) => b.length - a.length).slice(0, Math.ceil(terms.length / 2));
  return [forWhatIsMissing, withLeads, longerHalf]
    .map((words) => words.join(' ').slice(0, QUERY_CHARS))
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

/** What has been searched for and read on one question. */
class Investigation {
  readonly #context: ToolContext;
  readonly #terms: string[];
  readonly #asked: string[] = [];
  readonly #failures: string[] = [];
  readonly #sources: Source[] = [];
  readonly #triedAddresses = new Set<string>();
  #unread: Hit[] = [];

  constructor(question: string, context: ToolContext) {
    this.#context = context;
    this.#terms = termsOf(question);
  }

  get hasUnread(): boolean {
    return this.#unread.length > 0;
  }

  get isAnswered(): boolean {
    return this.#useful.length >= ENOUGH_SOURCES && !missingFrom(this.#quotes, this.#terms).length;
  }

  get #useful(): Source[] {
    return this.#sources.filter(({ quotes }) => quotes.length);
  }

  get #quotes(): string[] {
    return this.#sources.flatMap(({ quotes }) => quotes);
  }

  nextQuery(): string | undefined {
    return nextQuery(this.#terms, this.#quotes, this.#asked);
  }

  /** Fails only if none of the first searches works. */
  async searchFor(queries: string[]): Promise<void> {
    const { settings, signal } = this.#context;
    const isFirst = !this.#asked.length;
    this.#asked.push(...queries);
    const searches = await Promise.allSettled(queries.map((query) => search(query, HITS, settings.web, signal)));
    const errors = searches.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
    if (isFirst && errors.length === searches.length) throw errors[0];
    this.#failures.push(...errors.map((error) => `- a search: ${oneLine(messageOf(error), 300)}`));

    // The first result of every search comes before any second one, and what earlier rounds left comes last.
    const listings = searches.map((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
    const ranked = listings.flatMap((hits) => hits.map((hit, rank) => ({ hit, rank })));
    const hits = [...ranked.sort((a, b) => a.rank - b.rank).map(({ hit }) => hit), ...this.#unread];
    const byAddress = new Map(hits.map((hit) => [hit.url.replace(/#.*/, ''), hit]));
    this.#unread = [...byAddress].flatMap(([url, hit]) => (this.#triedAddresses.has(url) ? [] : { ...hit, url }));
  }

  async readSomePages(): Promise<void> {
    const hits = this.#unread.splice(0, PAGES_A_ROUND);
    for (const { url } of hits) this.#triedAddresses.add(url);
    const pages = await Promise.allSettled(hits.map((hit) => read(hit, this.#terms, this.#context)));
    this.#context.signal.throwIfAborted();
    for (const [index, page] of pages.entries()) {
      if (page.status === 'rejected') {
        this.#failures.push(`- ${oneLine(`${hits[index]?.url}: ${messageOf(page.reason)}`, 400)}`);
        continue;
      }
      // A copy of a page is no second source.
      const known = this.#quotes;
      this.#sources.push({ ...page.value, quotes: page.value.quotes.filter((quote) => !known.includes(quote)) });
    }
  }

  report(): ToolOutput {
    const useful = this.#useful;
    const failures = this.#failures;
    const missing = missingFrom(this.#quotes, this.#terms);
    const findings = useful.map(({ title, url, quotes }, index) =>
      [`[${index + 1}] ${title}`, url, ...quotes.map((quote) => `> ${quote}`)].join('\n'),
    );
    const parts = useful.length
      ? ['Each passage is word for word on its page.', ...findings]
      : ['No page had a passage on this. Try other words.'];
    if (useful.length && missing.length) parts.push(`No passage mentions: ${missing.join(', ')}`);
    if (failures.length) parts.push(`Not read:\n${failures.join('\n')}`);
    parts.push(`Read ${count(this.#sources.length, 'page')}. Searched for: ${this.#asked.join(' | ')}`);
    const headline = count(useful.length, 'source') + (failures.length ? `, ${failures.length} not read` : '');
    return { text: parts.join('\n\n'), headline };
  }
}

export async function investigate(
  { question, queries, rounds }: { question: string; queries: string[]; rounds: number },
  context: ToolContext,
): Promise<ToolOutput> {
  const investigation = new Investigation(question, context);
  let toAsk = [...new Set([question, ...queries])];
  for (let round = 1; round <= rounds; round++) {
    context.progress(`Round ${round}: ${toAsk.join(' | ') || 'reading more results'}`);
    await investigation.searchFor(toAsk);
    await investigation.readSomePages();
    const query = investigation.nextQuery();
    if (investigation.isAnswered || (!query && !investigation.hasUnread)) break;
    toAsk = query ? [query] : [];
  }
  return investigation.report();
}
