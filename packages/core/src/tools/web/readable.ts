import { Readability } from '@mozilla/readability';
import { DOMParser } from 'linkedom/worker';
import { oneLine } from '../../base/wording.ts';
import { isWebAddress } from './services.ts';

/** What is used of a DOM node. */
interface Node {
  nodeType: number;
  nodeName: string;
  textContent: string;
  firstChild: Node | null;
  nextSibling: Node | null;
  getAttribute(name: string): string | null;
  hasAttribute(name: string): boolean;
}

const [ELEMENT, TEXT] = [1, 3];
const names = (list: string) => new Set(list.split(' '));
const SKIPPED = names('title script style noscript template svg canvas iframe nav select');
const PARAGRAPHS = names('p h1 h2 h3 h4 h5 h6 pre blockquote table ul ol dl section article header footer figure');
const LINES = names('div br li tr dt dd hr summary caption');
/** Readability's time grows with the depth of every node, so past this sum the whole page is given instead. */
const EFFORT_LIMIT = 200_000;
const DEPTH_LIMIT = 100;
/** An article that is less than this share of the page is more likely a wrong guess. */
const ARTICLE_SHARE = 0.3;

const [TAG_LIMIT, NESTING_LIMIT] = [100_000, 3000];
const OFTEN_UNCLOSED = names('p li dt dd tr td th option br hr img input meta link source wbr col area path use');

/** The parser cannot be interrupted, and its time grows with the tags times their nesting. */
function bounded(html: string): string {
  let [tags, depth] = [0, 0];
  for (const { 1: closing, 2: name = '', index } of html.matchAll(/<(\/?)([a-z]\w*)/gi)) {
    if (!OFTEN_UNCLOSED.has(name.toLowerCase())) depth = Math.max(0, depth + (closing ? -1 : 1));
    if (!closing && (++tags > TAG_LIMIT || depth > NESTING_LIMIT)) return html.slice(0, index);
  }
  return html;
}

function linkOf(node: Node, base: string): string | undefined {
  const href = node.getAttribute('href');
  const target = href && !href.startsWith('#') && URL.canParse(href, base) ? new URL(href, base).href : '';
  return isWebAddress(target) ? target : undefined;
}

/** Text with Markdown's headings, lists and code blocks. It keeps its own stack, since pages nest without limit. */
function render(root: Node, base?: string): { text: string; simple: boolean } {
  const out: string[] = [];
  const open: { node: Node; close(): void }[] = [];
  let [breaks, space, prefix, effort, deepest] = [0, false, '', 0, 0];
  const write = (text: string) => {
    out.push(breaks ? '\n'.repeat(breaks) : space ? ' ' : '', prefix, text);
    [breaks, space, prefix] = [0, false, ''];
  };
  const enter = (node: Node, name: string) => {
    const gap = PARAGRAPHS.has(name) ? 2 : Number(LINES.has(name));
    const before = out.length;
    const link = base && name === 'a' && linkOf(node, base);
    breaks = Math.max(breaks, gap);
    if (/^h\d$/.test(name)) prefix = `${'#'.repeat(Number(name[1]))} `;
    if (name === 'li') prefix = '- ';
    if ((name === 'td' || name === 'th') && !breaks) out.push(' |');
    space ||= name === 'td' || name === 'th';
    if (name === 'pre') write(`\`\`\`\n${node.textContent.replace(/^\n/, '').trimEnd()}\n\`\`\``);
    // Without a mark, 10² would read as 102.
    if (name === 'sup' && /^[-−]?\d+$/.test(node.firstChild?.nodeType === TEXT ? node.firstChild.textContent : ''))
      write('^');
    return () => {
      if (link && out.length > before) out.push(` <${link}>`);
      if (name === 'li' || /^h\d$/.test(name)) prefix = '';
      breaks = Math.max(breaks, gap);
    };
  };

  for (let node = root.firstChild; node || open.length; ) {
    if (!node) {
      const parent = open.pop();
      parent?.close();
      node = parent?.node.nextSibling ?? null;
      continue;
    }
    const name = node.nodeName.toLowerCase();
    effort += open.length;
    if (node.nodeType === ELEMENT && !SKIPPED.has(name) && !node.hasAttribute('hidden')) {
      deepest = Math.max(deepest, open.push({ node, close: enter(node, name) }));
      node = name === 'pre' ? null : node.firstChild;
      continue;
    }
    if (node.nodeType === TEXT) {
      const words = node.textContent.replace(/\s+/g, ' ');
      space ||= words.startsWith(' ');
      if (words.trim()) write(words.trim());
      space ||= words.endsWith(' ');
    }
    node = node.nextSibling;
  }
  return { text: out.join('').trim(), simple: effort < EFFORT_LIMIT && deepest < DEPTH_LIMIT };
}

/** A page's main text. With `base`, each link is followed by its address. */
export function readable(html: string, base?: string): { title: string; text: string } {
  const kept = bounded(html);
  const document = new DOMParser().parseFromString(kept.replace(/\r\n?/g, '\n'), 'text/html');
  const title = oneLine(document.querySelector('title')?.textContent ?? '', 200);
  const whole = render(document as unknown as Node, base);
  if (kept !== html) return { title, text: `${whole.text}\n\n[The rest of the page has too many tags to read.]` };
  // The parser does not supply the tags that a page leaves out, and Readability needs them.
  if (!whole.simple || !document.querySelector('html > body')) return { title, text: whole.text };
  const serializer = (node: unknown) => render(node as Node, base).text;
  const article = new Readability(document as never, { serializer, disableJSONLD: true }).parse()?.content ?? '';
  return { title, text: article.length > ARTICLE_SHARE * whole.text.length ? article : whole.text };
}
