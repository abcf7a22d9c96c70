// Finds the parts of a page that bear on a question, by the words that they share.

const PASSAGE_CHARS = 600;
const SHORTEST = 30;
const QUOTES = 3;
const COMMON = new Set(
  `a about after all also an and any are as at be been before between but by can could did do does for from had has have
  how i if in into is it its many me more most much my no not of on one or other our out over should so some such than that
  the their them then there these they this those to up was we were what when where which who whom why will with would you
  your`.split(/\s+/),
);
const WORDS = new Intl.Segmenter(undefined, { granularity: 'word' });

/** The distinct words of a short text that could tell one passage from another. */
export function termsOf(text: string): string[] {
  const words = [...WORDS.segment(text.toLowerCase())].flatMap(({ segment, isWordLike }) =>
    isWordLike ? segment.replace(/['’]s$/, '') : [],
  );
  return [...new Set(words)].filter((word) => !COMMON.has(word));
}

/** Finds a term with any ending. Scripts that put no spaces between words are matched anywhere. */
function finder(term: string): RegExp {
  const stem = term.replace(/(?<=[a-z]{4})(ing|ed|es|s|e|y)$/, '').replace(/[^\p{L}\p{M}\p{N}]/gu, '.');
  return new RegExp(/^\w/.test(term) ? `\\b${stem}${/^\w{1,3}$/.test(term) ? 's?\\b' : ''}` : stem, 'i');
}

export function missingFrom(passages: string[], terms: string[]): string[] {
  const all = passages.join('\n');
  return terms.filter((term) => !finder(term).test(all));
}

const flat = (text: string) => text.replace(/\s+/g, ' ').trim();

/** Paragraphs, with the long ones cut after a sentence, or failing that after a word. */
function* passagesOf(text: string): Generator<string> {
  for (const paragraph of text.split(/\n\s*\n/)) {
    for (let rest = flat(paragraph); rest; ) {
      const head = rest.slice(0, PASSAGE_CHARS);
      const whole = rest.length <= PASSAGE_CHARS;
      const passage = whole
        ? head
        : (/^.*(?:[.!?](?= )|[。！？])|^.*\S(?= )|^.*[^\ud800-\udbff]/.exec(head)?.[0] ?? head);
      yield passage;
      rest = rest.slice(passage.length).trimStart();
    }
  }
}

/**
 * The best passages, each word for word on the page. A search engine's snippet may be stale or made up, so it counts
 * only if the page has it.
 */
export function quotesFrom(text: string, terms: string[], snippet = ''): string[] {
  const finders = terms.map(finder);
  const candidates = [...new Set(passagesOf(text))]
    .filter((passage) => passage.length >= SHORTEST && !passage.startsWith('#'))
    .map((passage) => ({ passage, has: finders.map((pattern) => pattern.test(passage)) }));
  // A word that is all over the page says little about any one passage.
  const weights = finders.map((_, i) =>
    Math.log(1 + candidates.length / candidates.filter(({ has }) => has[i]).length),
  );
  const best = candidates
    .filter(({ has }) => has.filter(Boolean).length >= Math.min(2, Math.ceil(terms.length / 2) || 1))
    .map(({ passage, has }) => ({ passage, score: weights.reduce((sum, weight, i) => sum + (has[i] ? weight : 0), 0) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, QUOTES)
    .map(({ passage }) => passage);
  const claim = flat(snippet.replace(/^(\.{3}|…)|(\.{3}|…)$/g, ''));
  const adds = claim.length >= SHORTEST && !best.some((quote) => quote.includes(claim) || claim.includes(quote));
  return adds && flat(text).includes(claim) ? [...best.slice(0, QUOTES - 1), claim] : best;
}
