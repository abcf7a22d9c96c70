import type { Span } from './style.ts';

const ADDRESS = /\bhttps?:\/\/[!#-;=?-_a-z~]+/g;
/** Terminals ignore a longer link. */
const LONGEST_LINK = 2000;

/** Punctuation after an address belongs to the sentence, as does a bracket that the address did not open. */
function withoutPunctuation(found: string): string {
  const address = found.replace(/[.,;:!?'*]+$/, '');
  const opener = { ')': '(', ']': '[' }[address.slice(-1)];
  const isUnopened = opener && address.split(opener).length < address.split(address.slice(-1)).length;
  return isUnopened ? withoutPunctuation(address.slice(0, -1)) : address;
}

/** Makes each web address a span of its own, which links to just what it shows. */
export function withLinks(span: Span): Span[] {
  const { text, style } = span;
  if (!text.includes('://')) return [span];
  const spans: Span[] = [];
  let used = 0;
  for (const { 0: found, index } of text.matchAll(ADDRESS)) {
    if (found.length > LONGEST_LINK) continue;
    const link = withoutPunctuation(found);
    spans.push({ text: text.slice(used, index), style }, { text: link, style, link });
    used = index + link.length;
  }
  return [...spans, { text: text.slice(used), style }];
}

/** OSC 8. The id tells the terminal that the pieces of a link on several rows are one. */
export function asLink(shown: string, link: string): string {
  const id = [...link].reduce((hash, character) => (hash * 31 + character.charCodeAt(0)) >>> 0, 0);
  return `\x1b]8;id=${id};${link}\x1b\\${shown}\x1b]8;;\x1b\\`;
}
