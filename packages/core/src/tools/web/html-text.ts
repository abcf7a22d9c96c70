// Turns a document into text with Markdown's headings, lists and code blocks.
import { isWebAddress } from './services.ts';

/** What is used of a DOM node. */
export interface Node {
  nodeType: number;
  nodeName: string;
  textContent: string;
  firstChild: Node | null;
  nextSibling: Node | null;
  getAttribute(name: string): string | null;
  hasAttribute(name: string): boolean;
}

export interface Rendered {
  text: string;
  deepest: number;
  /** The depths of all nodes, added up. */
  totalDepth: number;
}

const ELEMENT = 1;
const TEXT = 3;
export const tagSet = (list: string): Set<string> => new Set(list.split(' '));
const SKIPPED = tagSet('title script style noscript template svg canvas iframe nav select');
const PARAGRAPHS = tagSet('p h1 h2 h3 h4 h5 h6 pre blockquote table ul ol dl section article header footer figure');
const LINES = tagSet('div br li tr dt dd hr summary caption');

/** Holds back what separates two pieces of text until the second comes, so that empty elements leave nothing behind. */
class Writer {
  /** What the next text starts with, such as a list's dash. */
  marker = '';
  readonly #pieces: string[] = [];
  #lineBreaks = 0;
  #needsSpace = false;

  get text(): string {
    return this.#pieces.join('').trim();
  }

  /** Grows whenever something is written. */
  get progress(): number {
    return this.#pieces.length;
  }

  breakLines(count: number): void {
    this.#lineBreaks = Math.max(this.#lineBreaks, count);
  }

  write(text: string): void {
    const space = this.#needsSpace ? ' ' : '';
    this.#pieces.push('\n'.repeat(this.#lineBreaks) || space, this.marker, text);
    this.#lineBreaks = 0;
    this.#needsSpace = false;
    this.marker = '';
  }

  /** Any run of blanks counts as one space. */
  writeWords(text: string): void {
    const words = text.replace(/\s+/g, ' ');
    if (words.startsWith(' ')) this.#needsSpace = true;
    if (words.trim()) this.write(words.trim());
    if (words.endsWith(' ')) this.#needsSpace = true;
  }

  /** Puts it right after the last text, ahead of any separator. */
  attach(text: string): void {
    this.#pieces.push(text);
  }

  startCell(): void {
    if (!this.#lineBreaks) this.attach(' |');
    this.#needsSpace = true;
  }
}

function linkOf(node: Node, base: string): string | undefined {
  const href = node.getAttribute('href');
  if (!href || href.startsWith('#') || !URL.canParse(href, base)) return undefined;
  const target = new URL(href, base).href;
  return isWebAddress(target) ? target : undefined;
}

function markerOf(tag: string): string | undefined {
  if (tag === 'li') return '- ';
  return /^h\d$/.test(tag) ? `${'#'.repeat(Number(tag[1]))} ` : undefined;
}

function lineBreaksAround(tag: string): number {
  if (PARAGRAPHS.has(tag)) return 2;
  return LINES.has(tag) ? 1 : 0;
}

const holdsNumber = ({ firstChild }: Node) =>
  firstChild?.nodeType === TEXT && /^[-−]?\d+$/.test(firstChild.textContent);

/** Writes what comes before an element's content. Gives the function that writes what comes after it. */
function openElement(writer: Writer, node: Node, tag: string, base: string | undefined): () => void {
  const progressBefore = writer.progress;
  const marker = markerOf(tag);
  writer.breakLines(lineBreaksAround(tag));
  if (marker) writer.marker = marker;
  if (tag === 'td' || tag === 'th') writer.startCell();
  if (tag === 'pre') writer.write(['```', node.textContent.replace(/^\n/, '').trimEnd(), '```'].join('\n'));
  // Without a mark, 10² would read as 102.
  if (tag === 'sup' && holdsNumber(node)) writer.write('^');
  return () => {
    const link = base && tag === 'a' ? linkOf(node, base) : undefined;
    if (link && writer.progress > progressBefore) writer.attach(` <${link}>`);
    if (marker) writer.marker = '';
    writer.breakLines(lineBreaksAround(tag));
  };
}

/** With `base`, each link is followed by its address. It keeps its own stack, since pages nest without limit. */
export function render(root: Node, base?: string): Rendered {
  const writer = new Writer();
  const open: { node: Node; close(): void }[] = [];
  let deepest = 0;
  let totalDepth = 0;
  let node = root.firstChild;
  while (node || open.length) {
    if (!node) {
      const parent = open.pop();
      parent?.close();
      node = parent?.node.nextSibling ?? null;
      continue;
    }
    const tag = node.nodeName.toLowerCase();
    totalDepth += open.length;
    if (node.nodeType === ELEMENT && !SKIPPED.has(tag) && !node.hasAttribute('hidden')) {
      open.push({ node, close: openElement(writer, node, tag, base) });
      deepest = Math.max(deepest, open.length);
      node = tag === 'pre' ? null : node.firstChild;
    } else {
      if (node.nodeType === TEXT) writer.writeWords(node.textContent);
      node = node.nextSibling;
    }
  }
  return { text: writer.text, deepest, totalDepth };
}
