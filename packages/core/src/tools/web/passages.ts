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

const ENGLISH_ENDING = /(?<=[a-z]{4})(ing|ed|es|s|e|y)$/;
const PUNCTUATION = /[^\p{L}\p{M}\p{N}]/gu;

/** Finds a term with any ending. */
function patternFor(term: string): RegExp {
  const stem = term.replace(ENGLISH_ENDING, '').replace(PUNCTUATION, '.');
  // Some scripts put no spaces between words.
  if (!/^\w/.test(term)) return new RegExp(stem, 'i');
  // A short word is the start of too many others.
  const end = /^\w{1,3}$/.test(term) ? 's?\\b' : '';
  return new RegExp(`\\b${stem}${end}`, 'i');
}

export function missingFrom(passages: string[], terms: string[]): string[] {
  const all = passages.join('\n');
  return terms.filter((term) => !patternFor(term).test(all));
}

const onOneLine = (text: string) => text.replace(/\s+/g, ' ').trim();

/** Where a text may be cut, the best first: after a sentence, after a word, or between two characters. */
const CUTS = [/^.*(?:[.!?](?= )|[。！？])/, /^.*\S(?= )/, /^.*[^\ud800-\udbff]/];

function firstPassageOf(text: string): string {
  if (text.length <= PASSAGE_CHARS) return text;
  const start = text.slice(0, PASSAGE_CHARS);
  return CUTS.find((cut) => cut.test(start))?.exec(start)?.[0] ?? start;
}

/** Paragraphs, with the long ones cut up. */
function* passagesOf(text: string): Generator<string> {
  for (const paragraph of text.split(/\n\s*\n/)) {
    let rest = onOneLine(paragraph);
    while (rest) {
      const passage = firstPassageOf(rest);
      yield passage;
      rest = rest.slice(passage.length).trimStart();
    }
  }
}

function bestPassages(text: string, terms: string[]): string[] {
  const patterns = terms.map(patternFor);
  const candidates = [...new Set(passagesOf(text))]
    .filter((passage) => passage.length >= SHORTEST && !passage.startsWith('#'))
    .map((passage) => ({ passage, found: patterns.filter((pattern) => pattern.test(passage)) }));
  // A word that is all over the page says little about any one passage.
  const passagesWith = (pattern: RegExp) => candidates.filter(({ found }) => found.includes(pattern)).length;
  const weights = new Map(
    patterns.map((pattern) => [pattern, Math.log(1 + candidates.length / passagesWith(pattern))]),
  );
  const scoreOf = (found: RegExp[]) => found.reduce((sum, pattern) => sum + (weights.get(pattern) ?? 0), 0);
  const fewestTerms = terms.length > 2 ? 2 : 1;
  return candidates
    .filter(({ found }) => found.length >= fewestTerms)
    .sort((a, b) => scoreOf(b.found) - scoreOf(a.found))
    .slice(0, QUOTES)
    .map(({ passage }) => passage);
}

/**
 * The best passages, each word for word on the page. A search engine's snippet may be stale or made up, so it counts
 * only if the page has it.
 */
export function quotesFrom(text: string, terms: string[], snippet = ''): string[] {
  const best = bestPassages(text, terms);
  const claim = onOneLine(snippet.replace(/^(\.{3}|…)|(\.{3}|…)$/g, ''));
  const isNew = claim.length >= SHORTEST && !best.some((quote) => quote.includes(claim) || claim.includes(quote));
  return isNew && onOneLine(text).includes(claim) ? [...best.slice(0, QUOTES - 1), claim] : best;
}
