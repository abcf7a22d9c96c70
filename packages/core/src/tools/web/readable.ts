import { Readability } from '@mozilla/readability';
import { DOMParser } from 'linkedom/worker';
import { oneLine } from '../../base/wording.ts';
import { type Node, render, tagSet } from './html-text.ts';

/** Readability's time grows with the depth of every node, so past these limits the whole page is given instead. */
const TOTAL_DEPTH_LIMIT = 200_000;
const DEPTH_LIMIT = 100;
/** An article that is less than this share of the page is more likely a wrong guess. */
const ARTICLE_SHARE = 0.3;

const TAG_LIMIT = 100_000;
const NESTING_LIMIT = 3000;
const OFTEN_UNCLOSED = tagSet('p li dt dd tr td th option br hr img input meta link source wbr col area path use');

/** As much of a page as can be parsed quickly. The parser cannot be interrupted, and slows with tags and nesting. */
function parsableStartOf(html: string): string {
  let tags = 0;
  let depth = 0;
  for (const match of html.matchAll(/<(\/?)([a-z]\w*)/gi)) {
    const [, slash, name = ''] = match;
    if (!OFTEN_UNCLOSED.has(name.toLowerCase())) depth = Math.max(0, depth + (slash ? -1 : 1));
    if (slash) continue;
    tags++;
    if (tags > TAG_LIMIT || depth > NESTING_LIMIT) return html.slice(0, match.index);
  }
  return html;
}

/** A page's main text. With `base`, each link is followed by its address. */
export function readable(html: string, base?: string): { title: string; text: string } {
  const parsable = parsableStartOf(html);
  const document = new DOMParser().parseFromString(parsable.replace(/\r\n?/g, '\n'), 'text/html');
  const title = oneLine(document.querySelector('title')?.textContent ?? '', 200);
  const whole = render(document as unknown as Node, base);
  if (parsable !== html) return { title, text: `${whole.text}\n\n[The rest of the page has too many tags to read.]` };

  const isTooDeep = whole.totalDepth >= TOTAL_DEPTH_LIMIT || whole.deepest >= DEPTH_LIMIT;
  // The parser does not supply the tags that a page leaves out, and Readability needs them.
  if (isTooDeep || !document.querySelector('html > body')) return { title, text: whole.text };
  const serializer = (node: unknown) => render(node as Node, base).text;
  const article = new Readability(document as never, { serializer, disableJSONLD: true }).parse()?.content ?? '';
  return { title, text: article.length > ARTICLE_SHARE * whole.text.length ? article : whole.text };
}
