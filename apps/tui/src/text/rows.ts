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

/** However little room there is, a row holds this many cells. */
const NARROWEST = 4;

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

/** The spans that hold a stretch of the text. Offsets count from the start of `spans[first]`. */
function slice(spans: Span[], from: number, to = Number.POSITIVE_INFINITY, first = 0): Span[] {
  const parts: Span[] = [];
  let offset = 0;
  for (let index = first; index < spans.length && offset < to; index++) {
    const { text, style, link } = spans[index] as Span;
    if (offset + text.length > from)
      parts.push({ text: text.slice(Math.max(0, from - offset), to - offset), style, link });
    offset += text.length;
  }
  return parts;
}

/** Gives `slice` for stretches that come in order. It never looks again at the spans that it has passed. */
function slicerOf(spans: Span[]): (from: number, to: number) => Span[] {
  let first = 0;
  let passedLength = 0;
  return (from, to) => {
    for (let span = spans[first]; span && passedLength + span.text.length <= from; span = spans[first]) {
      passedLength += span.text.length;
      first++;
    }
    return slice(spans, from - passedLength, to - passedLength, first);
  };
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

/** Where the first row of a line ends, and where the next begins. A space between the two is not shown. */
function firstBreak(text: string, room: number, hard = false): { end: number; next: number } {
  const fits = fitting(text, room) || Math.min(1, text.length);
  const space = hard || fits >= text.length ? -1 : text.lastIndexOf(' ', fits);
  return space > 0 ? { end: space, next: space + 1 } : { end: fits, next: fits };
}

/** All text reaches the screen through here or through `flattened`, and so loses its control characters. */
export function wrap(content: Span | Span[], width: number, { lead, hang, hard }: WrapOptions = {}): Row[] {
  const spans = [content].flat().flatMap(({ text, style }) => withLinks({ text: printable(text), style }));
  const indent = widthOf(lead?.text ?? '');
  const laterLead = hang ?? { text: ' '.repeat(indent) };
  const room = Math.max(NARROWEST, width - indent);
  const spansBetween = slicerOf(spans);
  const rows: Row[] = [];
  let offset = 0;
  for (let rest of textIn(spans).split('\n')) {
    do {
      const { end, next } = firstBreak(rest, room, hard);
      const ownLead = rows.length ? laterLead : lead;
      rows.push({
        lead: ownLead?.text ? [ownLead] : [],
        spans: spansBetween(offset, offset + end),
        joint: next >= rest.length ? '\n' : rest.slice(end, next),
      });
      rest = rest.slice(next);
      offset += next;
    } while (rest);
    offset += '\n'.length;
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
