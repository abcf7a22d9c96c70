import type { Node } from 'jsonc-parser';
import { endingAt } from '../../workspace/edit/bytes.ts';

/** Blanks and comments, up to a comma. */
const BEFORE_COMMA = /(?:\s|\/\/[^\r\n]*(?![^\r\n])|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?=,)/y;
/** Blanks and a comment, with the line's ending. */
const REST_OF_LINE = /[ \t]*(?:\/\/[^\r\n]*)?\r?\n/y;
/** Blanks, unless a comment follows them. */
const BLANKS = /[ \t]*(?![ \t/])/y;
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const SPACED_PUNCTUATION = /"\s*:\s|,\s/;
const DEFAULT_INDENT = '  ';

/** The blanks at the start of a line. Undefined for something that shares its line with what comes before it. */
type Indent = string | undefined;

export const endOf = (node: Node): number => node.offset + node.length;
const closingBracketOf = (container: Node) => endOf(container) - 1;
/** In an object, a value goes with its key. */
const entryOf = (node: Node) => (node.parent?.type === 'property' ? node.parent : node);

/** Collects changes to a JSON text, laid out like their neighbours. Every other character stays as it is. */
export class JsonSplicer {
  readonly #text: string;
  readonly #edits: { start: number; end: number; text: string }[] = [];
  readonly #lineEnding: string;
  /** One level of indentation, or nothing if new values go on one line. */
  readonly #indentUnit: string;
  /** What follows a colon or a comma within a line. */
  readonly #space: string;

  constructor(text: string, root: Node, pretty: boolean) {
    const firstEntry = root.children?.[0];
    this.#text = text;
    this.#lineEnding = endingAt(text, 0);
    const ownIndent = firstEntry ? this.#indentOf(firstEntry) : DEFAULT_INDENT;
    this.#indentUnit = pretty ? (ownIndent ?? '') : '';
    const isSpaced = !firstEntry || SPACED_PUNCTUATION.test(text.replace(STRING, '""'));
    this.#space = isSpaced ? ' ' : '';
  }

  set(node: Node, value: unknown): void {
    const firstEntry = node.children?.[0];
    const wasOnOneLine = firstEntry !== undefined && this.#indentOf(firstEntry) === undefined;
    const indent = wasOnOneLine ? undefined : this.#indentOf(entryOf(node));
    this.#replace(node.offset, endOf(node), this.#format(value, indent));
  }

  /** A new key goes last. An index counts from the end if it is negative. */
  insert(parent: Node, key: string | number, value: unknown): void {
    const entries = parent.children ?? [];
    const label = typeof key === 'string' ? `${JSON.stringify(key)}:${this.#space}` : '';
    const entryAt = (indent: Indent) => label + this.#format(value, indent);
    const following = typeof key === 'number' ? entries.at(Math.max(key, -entries.length)) : undefined;
    if (following) {
      const indent = this.#indentOf(following);
      this.#insertAt(following.offset, `${entryAt(indent)},${this.#gapBefore(indent)}`);
    } else {
      this.#append(parent, entryAt);
    }
  }

  remove(nodes: Node[]): void {
    const doomed = new Set(nodes.map(entryOf));
    const parents = new Set([...doomed].map((entry) => entry.parent));
    for (const parent of parents) {
      if (!parent?.children) throw new Error('The whole document cannot be removed.');
      const entries = parent.children;
      const lastSurvivor = entries.findLast((entry) => !doomed.has(entry));
      if (!lastSurvivor && !this.#hasCommentsBetweenEntries(parent)) {
        this.#replace(parent.offset + 1, closingBracketOf(parent), '');
        continue;
      }
      for (const entry of entries.filter((each) => doomed.has(each))) this.#removeEntry(entry);
      if (lastSurvivor && !this.#hasTrailingComma(parent)) this.#removeComma(lastSurvivor);
    }
  }

  /** A change inside something that is replaced or removed has no effect. */
  result(): string {
    const parts: string[] = [];
    let done = 0;
    for (const { start, end, text } of this.#edits.sort((a, b) => a.start - b.start)) {
      if (start >= done) parts.push(this.#text.slice(done, start), text);
      done = Math.max(done, end);
    }
    return parts.join('') + this.#text.slice(done);
  }

  #replace(start: number, end: number, text: string): void {
    this.#edits.push({ start, end, text });
  }

  #insertAt(offset: number, text: string): void {
    this.#replace(offset, offset, text);
  }

  #append(parent: Node, entryAt: (indent: Indent) => string): void {
    const last = parent.children?.at(-1);
    const afterLast = last ? endOf(last) : parent.offset + 1;
    // Comments after the last entry stay with it.
    const comments = this.#text.slice(afterLast, closingBracketOf(parent)).trimEnd();
    const place = afterLast + comments.length;
    const parentsIndent = this.#indentOf(entryOf(parent));
    const isFirstOfIndented = !last && this.#indentUnit !== '' && parentsIndent !== undefined;
    const needsOwnLine = comments.includes('//') || isFirstOfIndented;
    const ownLinesIndent = needsOwnLine ? (parentsIndent ?? '') + this.#indentUnit : undefined;

    if (!last) {
      const onOwnLine = () =>
        this.#gapBefore(ownLinesIndent) + entryAt(ownLinesIndent) + this.#gapBefore(parentsIndent ?? '');
      this.#replace(place, closingBracketOf(parent), needsOwnLine ? onOwnLine() : entryAt(undefined));
      return;
    }
    const indent = this.#indentOf(last) ?? ownLinesIndent;
    const entry = this.#gapBefore(indent) + entryAt(indent);
    if (this.#hasTrailingComma(parent)) {
      this.#insertAt(place, `${entry},`);
    } else {
      this.#insertAt(afterLast, ',');
      this.#insertAt(place, entry);
    }
  }

  /** An entry that has its lines to itself takes them along, with a comment at their end. */
  #removeEntry(entry: Node): void {
    const indent = this.#indentOf(entry);
    const comma = this.#commaAfter(entry);
    const end = comma === undefined ? endOf(entry) : comma + 1;
    const lineEnd = this.#endOfMatch(REST_OF_LINE, end);
    if (indent !== undefined && lineEnd) this.#replace(entry.offset - indent.length, lineEnd, '');
    else this.#replace(entry.offset, endOf(entry), '');
    this.#removeComma(entry);
  }

  #removeComma(entry: Node): void {
    const comma = this.#commaAfter(entry);
    if (comma !== undefined) this.#replace(comma, this.#endOfMatch(BLANKS, comma + 1) ?? comma + 1, '');
  }

  #hasCommentsBetweenEntries(parent: Node): boolean {
    const entries = parent.children ?? [];
    const gapStarts = [parent.offset, ...entries.map(endOf)];
    const gapEnds = [...entries.map(({ offset }) => offset), endOf(parent)];
    return gapStarts.some((start, index) => this.#text.slice(start, gapEnds[index]).includes('/'));
  }

  #hasTrailingComma(parent: Node): boolean {
    const last = parent.children?.at(-1);
    return last !== undefined && this.#commaAfter(last) !== undefined;
  }

  #commaAfter(entry: Node): number | undefined {
    return this.#endOfMatch(BEFORE_COMMA, endOf(entry));
  }

  /** Undefined unless the pattern matches right at `from`. */
  #endOfMatch(pattern: RegExp, from: number): number | undefined {
    pattern.lastIndex = from;
    return pattern.test(this.#text) ? pattern.lastIndex : undefined;
  }

  #indentOf({ offset }: Node): Indent {
    let start = offset;
    while (this.#text[start - 1] === ' ' || this.#text[start - 1] === '\t') start--;
    const startsLine = start === 0 || this.#text[start - 1] === '\n';
    return startsLine ? this.#text.slice(start, offset) : undefined;
  }

  #gapBefore(indent: Indent): string {
    return indent === undefined ? this.#space : this.#lineEnding + indent;
  }

  #format(value: unknown, indent: Indent): string {
    if (this.#indentUnit && indent !== undefined) {
      return JSON.stringify(value, null, this.#indentUnit).replaceAll('\n', this.#lineEnding + indent);
    }
    if (!this.#space) return JSON.stringify(value);
    // Only indented JSON has spaces after its colons, so that is made and its lines are joined.
    return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ', ');
  }
}
