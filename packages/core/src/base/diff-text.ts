// A unified diff as lines, with all that a frontend needs to draw one: numbers, syntax and the changed words.
import { changedWords, type Range } from './changed-words.ts';
import { spelledOut } from './printable.ts';

/** Lines are coloured this many at a time, so that a long diff costs only as much as is seen of it. */
const COLOURED_TOGETHER = 80;

export interface DiffLine {
  /** A `gap` stands between two hunks. A `remark` is such as "No newline at end of file". */
  kind: 'added' | 'removed' | 'kept' | 'gap' | 'remark';
  text: string;
  /** In the old file for a removed line, and otherwise in the new one. */
  number?: number;
  /** Where the line is, or would be, in the new file. */
  place: number;
  hunk: number;
  /** The index of the line that this one replaces, or that replaces it. */
  partner?: number;
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'kept' };
export const SIGNS = { added: '+', removed: '-', kept: ' ', gap: ' ', remark: ' ' };

/** A line as it stands in a unified diff. */
export const signedText = ({ kind, text }: DiffLine): string => SIGNS[kind] + text;

function parse(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let oldNumber = 0;
  let newNumber = 0;
  let hunk = -1;
  for (const raw of diff.split('\n').filter(Boolean)) {
    const header = raw.startsWith('@@') && /^@@ -(\d+)\S* \+(\d+)/.exec(raw);
    if (header) {
      oldNumber = Number(header[1]);
      newNumber = Number(header[2]);
      if (++hunk > 0) lines.push({ kind: 'gap', text: '…', place: newNumber, hunk });
      continue;
    }
    const kind = KINDS[raw.charAt(0)] ?? 'remark';
    const number = { added: newNumber, kept: newNumber, removed: oldNumber }[kind as string];
    lines.push({ kind, text: raw.slice(1), number, place: newNumber, hunk });
    if (kind === 'removed' || kind === 'kept') oldNumber++;
    if (kind === 'added' || kind === 'kept') newNumber++;
  }
  return lines;
}

/** Pairs each run of removed lines, in order, with the added lines that follow it. */
function pairUp(lines: DiffLine[]): void {
  let removed: number[] = [];
  let paired = 0;
  for (const [index, line] of lines.entries()) {
    if (line.kind === 'remark') continue;
    if (line.kind === 'added') {
      line.partner = removed[paired++];
      if (line.partner !== undefined) (lines[line.partner] as DiffLine).partner = index;
      continue;
    }
    if (paired || line.kind !== 'removed') removed = [];
    paired = 0;
    if (line.kind === 'removed') removed.push(index);
  }
}

function splitIntoLines<Span extends { text: string }>(spans: Span[]): Span[][] {
  const lines: Span[][] = [[]];
  for (const span of spans) {
    for (const [index, text] of span.text.split('\n').entries()) {
      if (index) lines.push([]);
      lines.at(-1)?.push({ ...span, text });
    }
  }
  return lines;
}

/** Undefined if the code cannot be coloured, or not yet. */
type Colour<Span> = (code: string, language: string) => Span[] | undefined;

export class DiffText<Span extends { text: string }> {
  readonly lines: DiffLine[];
  /** The file's ending, or else its name, as with a Makefile. */
  readonly #language: string;
  readonly #colour: Colour<Span>;
  /** By the index of a line. */
  readonly #syntax = new Map<number, Span[]>();

  constructor(path: string, diff: string, colour: Colour<Span>) {
    this.lines = parse(diff);
    pairUp(this.lines);
    this.#language = path.split(/[./]/).at(-1) ?? '';
    this.#colour = colour;
  }

  /** Control characters are named, since they could hide a change. A line's ending shows only where it has changed. */
  shownText(index: number): string {
    const { text, partner } = this.lines[index] as DiffLine;
    const endsOtherwise = partner !== undefined && !this.lines[partner]?.text.endsWith('\r');
    return spelledOut(text.replace(/\r$/, endsOtherwise ? '␍' : ''));
  }

  /** The parts of the shown text that differ from the line's partner. */
  changedWords(index: number): Range[] {
    const { kind, partner } = this.lines[index] as DiffLine;
    if (partner === undefined) return [];
    const own = this.shownText(index);
    const other = this.shownText(partner);
    return kind === 'added' ? changedWords(other, own).added : changedWords(own, other).removed;
  }

  /** A line is coloured together with its neighbours in its own file, since strings and comments can span lines. */
  syntaxOf(index: number): Span[] | undefined {
    const { kind, hunk, number } = this.lines[index] as DiffLine;
    if (number === undefined || this.#syntax.has(index)) return this.#syntax.get(index);
    const side = kind === 'removed' ? 'removed' : 'added';
    const start = index - (index % COLOURED_TOGETHER);
    const neighbours = this.lines
      .slice(start, start + COLOURED_TOGETHER)
      .flatMap((line, offset) => (line.hunk === hunk && [side, 'kept'].includes(line.kind) ? start + offset : []));
    const spans = this.#colour(neighbours.map((at) => this.shownText(at)).join('\n'), this.#language);
    if (!spans) return undefined;
    const colouredLines = splitIntoLines(spans);
    for (const [offset, at] of neighbours.entries()) this.#syntax.set(at, colouredLines[offset] ?? []);
    return this.#syntax.get(index);
  }
}
