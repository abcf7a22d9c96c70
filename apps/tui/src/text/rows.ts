import { printable } from '@tarn/core';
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
export const painted = (spans: Span[]): string =>
  spans.map(({ text, style }) => paint(text.replaceAll('\t', TAB), style)).join('');

function slice(spans: Span[], from: number, to = Number.POSITIVE_INFINITY, first = 0): Span[] {
  const parts: Span[] = [];
  for (let [index, at] = [first, 0]; index < spans.length && at < to; index++) {
    const { text, style } = spans[index] as Span;
    if (at + text.length > from) parts.push({ text: text.slice(Math.max(0, from - at), to - at), style });
    at += text.length;
  }
  return parts;
}

export const marked = (spans: Span[], from: number, to: number): Span[] => [
  ...slice(spans, 0, from),
  ...slice(spans, from, to).map(({ text, style }) => ({ text, style: mix(style, INVERSE) })),
  ...slice(spans, to),
];

interface WrapOptions {
  /** Goes before the first row. */
  lead?: Span;
  /** Goes before the others. Default: as many spaces. */
  hang?: Span;
  /** Breaks anywhere, as for code. */
  hard?: boolean;
}

/** All text reaches the screen through here or through `line`, and so loses its control characters. */
export function wrap(content: Span | Span[], width: number, { lead, hang, hard }: WrapOptions = {}): Row[] {
  const spans = [content].flat().map(({ text, style }) => ({ text: printable(text), style }));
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

/** Exactly one row, cut to fit, with `right` against the far edge. */
export function line(left: Span[], width: number, right: Span[] = []): Row {
  const fit = (spans: Span[], room: number) => {
    const clean = spans.map(({ text, style }) => ({
      text: printable(text.slice(0, 2000)).replace(/[\n\t]/g, ' '),
      style,
    }));
    const [whole, kept] = [textIn(clean), truncate(textIn(clean), room)];
    return kept === whole ? clean : [...slice(clean, 0, kept.length - 1), { text: '…' }];
  };
  if (!right.length) return { ...BLANK, spans: fit(left, width) };
  const end = fit(right, Math.floor(width * 0.7));
  const room = width - widthOf(textIn(end));
  const start = fit(left, room - 2);
  return { ...BLANK, spans: [...start, { text: ' '.repeat(Math.max(1, room - widthOf(textIn(start)))) }, ...end] };
}

export const indented = (rows: Row[], lead: Span, hang = { text: ' '.repeat(widthOf(lead.text)) }): Row[] =>
  rows.map((row, index) => ({ ...row, lead: [index ? hang : lead, ...row.lead] }));
