import { printable } from '@tarn/core';
import { asLink, withLinks } from './links.ts';
import { fitting, TAB, truncate, widthOf } from './measure.ts';
import { INVERSE, mix, paint, type Span } from './style.ts';

/** One line of the screen. */
export interface Row {
  /** Decoration, such as an indent or a line number, which is never copied. */
  lead: Span[];
  spans: Span[];
  /** What stood between this row and the next before wrapping. */
  joint: string;
}

export const BLANK: Row = { lead: [], spans: [], joint: '\n' };
export const textIn = (spans: Span[]): string => spans.map(({ text }) => text).join('');

function paintedSpan({ text, style, link }: Span): string {
  const shown = paint(text.replaceAll('\t', TAB), style);
  return link ? asLink(shown, link) : shown;
}

export const painted = (spans: Span[]): string => spans.map(paintedSpan).join('');
export const paintedRow = ({ lead, spans }: Row): string => painted([...lead, ...spans]);

/** Text for a single row, of which no screen shows more than this. */
export const flattened = (text: string): string => printable(text.slice(0, 500)).replace(/[\n\t]/g, ' ');

function slice(spans: Span[], from: number, to = Number.POSITIVE_INFINITY, first = 0): Span[] {
  const parts: Span[] = [];
  for (let [index, at] = [first, 0]; index < spans.length && at < to; index++) {
    const { text, style, link } = spans[index] as Span;
    if (at + text.length > from) parts.push({ text: text.slice(Math.max(0, from - at), to - at), style, link });
    at += text.length;
  }
  return parts;
}

/** Shows a stretch in inverse video, in its own colours or else in this one. */
export const marked = (spans: Span[], from: number, to: number, colour?: string): Span[] => [
  ...slice(spans, 0, from),
  ...slice(spans, from, to).map((span) => ({ ...span, style: mix(colour ?? span.style, INVERSE) })),
  ...slice(spans, to),
];

export interface WrapOptions {
  /** Goes before the first row. */
  lead?: Span;
  /** Goes before the others. Default: as many spaces. */
  hang?: Span;
  /** Breaks anywhere, as for code. */
  hard?: boolean;
}

/** All text reaches the screen through here or through `flattened`, and so loses its control characters. */
export function wrap(content: Span | Span[], width: number, { lead, hang, hard }: WrapOptions = {}): Row[] {
  const spans = [content].flat().flatMap(({ text, style }) => withLinks({ text: printable(text), style }));
  const indent = widthOf(lead?.text ?? '');
  const room = Math.max(4, width - indent);
  const rows: Row[] = [];
  // The spans that have been used up, and their length.
  let [offset, passed, base] = [0, 0, 0];
  for (const text of textIn(spans).split('\n')) {
    let start = 0;
    do {
      let end = start + (fitting(text.slice(start), room) || Math.min(1, text.length));
      const space = hard || end >= text.length ? 0 : text.slice(start, end + 1).lastIndexOf(' ');
      if (space > 0) end = start + space;
      const next = space > 0 ? end + 1 : end;
      const first = rows.length ? (hang ?? { text: ' '.repeat(indent) }) : lead;
      const joint = next >= text.length ? '\n' : text.slice(end, next);
      for (let span = spans[passed]; span && base + span.text.length <= offset + start; span = spans[++passed])
        base += span.text.length;
      rows.push({
        lead: first?.text ? [first] : [],
        spans: slice(spans, offset + start - base, offset + end - base, passed),
        joint,
      });
      start = next;
    } while (start < text.length);
    offset += text.length + 1;
  }
  return rows;
}

/** Exactly one row, cut to fit. A link that is cut still leads to its whole address. */
export function line(content: Span[], width: number): Row {
  const spans = content.flatMap(({ text, style }) => withLinks({ text: flattened(text), style }));
  const whole = textIn(spans);
  const kept = truncate(whole, width);
  return { ...BLANK, spans: kept === whole ? spans : [...slice(spans, 0, kept.length - 1), { text: '…' }] };
}

export const indented = (rows: Row[], lead: Span, hang = { text: ' '.repeat(widthOf(lead.text)) }): Row[] =>
  rows.map((row, index) => ({ ...row, lead: [index ? hang : lead, ...row.lead] }));
