import type { Node } from 'jsonc-parser';
import { endingAt } from '../../workspace/edit/bytes.ts';

const BEFORE_COMMA = /(?:\s|\/\/[^\r\n]*(?![^\r\n])|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?=,)/y;
const REST_OF_LINE = /[ \t]*(?:\/\/[^\r\n]*)?\r?\n/y;
const BLANKS = /[ \t]*(?![ \t/])/y;

export const endOf = (node: Node): number => node.offset + node.length;
/** In an object, a value goes with its key. */
const entryOf = (node: Node) => (node.parent?.type === 'property' ? node.parent : node);

/** Collects changes to a JSON text, laid out like their neighbours. Every other character stays as it is. */
export class JsonSplicer {
  readonly #text: string;
  readonly #edits: [start: number, end: number, text: string][] = [];
  readonly #ending: string;
  /** One level of indentation, or nothing if new values go on one line. */
  readonly #unit: string;
  readonly #space: string;

  constructor(text: string, root: Node, pretty: boolean) {
    this.#text = text;
    this.#ending = endingAt(text, 0);
    const first = root.children?.[0];
    this.#unit = pretty ? (first ? (this.#indentOf(first) ?? '') : '  ') : '';
    this.#space = !first || /"\s*:\s|,\s/.test(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, '""')) ? ' ' : '';
  }

  set(node: Node, value: unknown): void {
    const wasInline = node.children?.[0] && this.#indentOf(node.children[0]) === undefined;
    this.#edits.push([
      node.offset,
      endOf(node),
      this.#write(value, wasInline ? undefined : this.#indentOf(entryOf(node))),
    ]);
  }

  /** A new key goes last. An index counts from the end if it is negative. */
  insert(parent: Node, key: string | number, value: unknown): void {
    const entries = parent.children ?? [];
    const entry = (indent?: string) =>
      (typeof key === 'string' ? `${JSON.stringify(key)}:${this.#space}` : '') + this.#write(value, indent);
    const gap = (indent?: string) => (indent === undefined ? this.#space : this.#ending + indent);
    const before = typeof key === 'number' ? entries.at(Math.max(key, -entries.length)) : undefined;
    if (before) {
      const indent = this.#indentOf(before);
      this.#edits.push([before.offset, before.offset, `${entry(indent)},${gap(indent)}`]);
      return;
    }

    const last = entries.at(-1);
    const from = last ? endOf(last) : parent.offset + 1;
    // Comments after the last entry stay with it.
    const tail = this.#text.slice(from, endOf(parent) - 1).trimEnd();
    const at = from + tail.length;
    const outer = this.#indentOf(entryOf(parent));
    const opensUp = tail.includes('//') || (!last && this.#unit && outer !== undefined);
    const indent = (last && this.#indentOf(last)) ?? (opensUp ? (outer ?? '') + this.#unit : undefined);
    if (last) {
      const trailing = this.#commaAfter(last) !== undefined;
      if (!trailing) this.#edits.push([from, from, ',']);
      this.#edits.push([at, at, gap(indent) + entry(indent) + (trailing ? ',' : '')]);
    } else {
      this.#edits.push([at, endOf(parent) - 1, opensUp ? gap(indent) + entry(indent) + gap(outer ?? '') : entry()]);
    }
  }

  remove(nodes: Node[]): void {
    const doomed = new Set(nodes.map(entryOf));
    for (const parent of new Set([...doomed].map((entry) => entry.parent))) {
      if (!parent?.children) throw new Error('The whole document cannot be removed.');
      const { children: entries } = parent;
      const survivor = entries.findLast((entry) => !doomed.has(entry));
      const hasComments = () =>
        [...entries.map(({ offset }) => offset), endOf(parent)].some((end, i) => {
          const previous = entries[i - 1];
          return this.#text.slice(previous ? endOf(previous) : parent.offset, end).includes('/');
        });
      if (!survivor && !hasComments()) {
        this.#edits.push([parent.offset + 1, endOf(parent) - 1, '']);
        continue;
      }
      for (const entry of entries) if (doomed.has(entry)) this.#removeEntry(entry);
      if (survivor && this.#commaAfter(entries.at(-1) ?? survivor) === undefined) this.#removeComma(survivor);
    }
  }

  /** A change inside something that is replaced or removed has no effect. */
  result(): string {
    const parts: string[] = [];
    let done = 0;
    for (const [start, end, text] of this.#edits.sort(([a], [b]) => a - b)) {
      if (start >= done) parts.push(this.#text.slice(done, start), text);
      done = Math.max(done, end);
    }
    return parts.join('') + this.#text.slice(done);
  }

  /** An entry that has its lines to itself takes them along, with a comment at their end. */
  #removeEntry(entry: Node): void {
    const indent = this.#indentOf(entry);
    const comma = this.#commaAfter(entry);
    const end = comma === undefined ? endOf(entry) : comma + 1;
    const lineEnd = this.#skip(REST_OF_LINE, end);
    if (indent !== undefined && lineEnd) this.#edits.push([entry.offset - indent.length, lineEnd, '']);
    else this.#edits.push([entry.offset, endOf(entry), '']);
    this.#removeComma(entry);
  }

  #removeComma(entry: Node): void {
    const comma = this.#commaAfter(entry);
    if (comma !== undefined) this.#edits.push([comma, this.#skip(BLANKS, comma + 1) ?? comma + 1, '']);
  }

  #commaAfter(entry: Node): number | undefined {
    return this.#skip(BEFORE_COMMA, endOf(entry));
  }

  #skip(pattern: RegExp, from: number): number | undefined {
    pattern.lastIndex = from;
    return pattern.test(this.#text) ? pattern.lastIndex : undefined;
  }

  /** Undefined unless the node is the first thing on its line. */
  #indentOf({ offset }: Node): string | undefined {
    let start = offset;
    while (this.#text[start - 1] === ' ' || this.#text[start - 1] === '\t') start--;
    return start === 0 || this.#text[start - 1] === '\n' ? this.#text.slice(start, offset) : undefined;
  }

  #write(value: unknown, indent?: string): string {
    if (this.#unit && indent !== undefined)
      return JSON.stringify(value, null, this.#unit).replaceAll('\n', this.#ending + indent);
    if (!this.#space) return JSON.stringify(value);
    return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ', ');
  }
}
