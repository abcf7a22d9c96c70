// Unified hunks as rows, with line numbers, syntax colours and the changed words marked.
import { basename, extname } from 'node:path';
import { spelledOut } from '@tarn/core';
import { highlighter } from './highlight.ts';
import { marked, type Row, wrap } from './rows.ts';
import { BOLD, DIM, GREEN, mix, RED, type Span } from './style.ts';
import { changedWords } from './word-diff.ts';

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
const SIGNS = { added: '+', removed: '-', kept: ' ', gap: ' ', remark: ' ' };
const COLOURS = { added: GREEN, removed: RED, kept: DIM, gap: DIM, remark: DIM };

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

function splitIntoLines(spans: Span[]): Span[][] {
  const lines: Span[][] = [[]];
  for (const { text, style } of spans) {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index) lines.push([]);
      lines.at(-1)?.push({ text: piece, style });
    }
  }
  return lines;
}

export class ParsedDiff {
  readonly lines: DiffLine[];
  readonly #language: string;
  readonly #digits: number;
  /** By the index of a line. */
  readonly #syntax = new Map<number, Span[]>();

  constructor(path: string, diff: string) {
    this.lines = parse(diff);
    pairUp(this.lines);
    this.#language = extname(path).slice(1) || basename(path);
    this.#digits = String(this.lines.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length;
  }

  rows(index: number, width: number): Row[] {
    const { kind, number = '' } = this.lines[index] as DiffLine;
    const isChange = kind === 'added' || kind === 'removed';
    const gutter = `${String(number).padStart(this.#digits)} ${SIGNS[kind]} `;
    const lead = { text: gutter, style: mix(isChange ? BOLD : '', COLOURS[kind]) };
    return wrap(this.#spans(index), width, { lead, hard: true });
  }

  /** Control characters are named, since they could hide a change. A line's ending shows only where it has changed. */
  #shownText(index: number): string {
    const { text, partner } = this.lines[index] as DiffLine;
    const endsOtherwise = partner !== undefined && !this.lines[partner]?.text.endsWith('\r');
    return spelledOut(text.replace(/\r$/, endsOtherwise ? '␍' : ''));
  }

  /** With no backgrounds to tell them apart, removed lines are all red, and kept ones are faint. */
  #spans(index: number): Span[] {
    const { kind, partner } = this.lines[index] as DiffLine;
    const plain = this.#shownText(index);
    const isInNewFile = kind === 'added' || kind === 'kept';
    const coloured = (isInNewFile && this.#syntaxOf(index)) || [{ text: plain }];
    let spans = coloured.map(({ text, style }): Span => {
      // A green string would make a kept line look added.
      if (kind === 'kept') return { text, style: [BOLD, GREEN, RED].includes(style ?? '') ? DIM : mix(DIM, style) };
      return { text, style: style === BOLD ? mix(BOLD, COLOURS[kind]) : style || COLOURS[kind] };
    });
    const other = partner === undefined ? undefined : this.#shownText(partner);
    if (other === undefined) return spans;
    const words = kind === 'added' ? changedWords(other, plain).added : changedWords(plain, other).removed;
    for (const [from, to] of words) spans = marked(spans, from, to, COLOURS[kind]);
    return spans;
  }

  /** A line is coloured together with its neighbours in the new file, since strings and comments can span lines. */
  #syntaxOf(index: number): Span[] | undefined {
    if (this.#syntax.has(index)) return this.#syntax.get(index);
    const { hunk } = this.lines[index] as DiffLine;
    const start = index - (index % COLOURED_TOGETHER);
    const neighbours = this.lines
      .slice(start, start + COLOURED_TOGETHER)
      .map((line, offset) => ({ line, at: start + offset }))
      .filter(({ line }) => line.hunk === hunk && (line.kind === 'added' || line.kind === 'kept'));
    const spans = highlighter.colour(neighbours.map(({ at }) => this.#shownText(at)).join('\n'), this.#language);
    if (!spans) return undefined;
    const colouredLines = splitIntoLines(spans);
    for (const [offset, { at }] of neighbours.entries()) this.#syntax.set(at, colouredLines[offset] ?? []);
    return this.#syntax.get(index);
  }
}
