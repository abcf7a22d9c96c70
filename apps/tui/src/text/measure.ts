import stringWidth from 'string-width';

export const TAB = '    ';
/** Text in which each code unit takes one cell. */
const NARROW = /^[ -~\xa1-\xac\xae-\u02af\u2010-\u2027\u2190-\u2193\u2500-\u259f●]*$/;
let segmenter: Intl.Segmenter | undefined;

export function graphemes(text: string): string[] {
  if (NARROW.test(text)) return [...text];
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

export const widthOf = (text: string): number =>
  NARROW.test(text) ? text.length : stringWidth(text.replaceAll('\t', TAB));

/** The length of the longest start of `text` that fits in `width` cells. */
export function fitting(text: string, width: number): number {
  if (NARROW.test(text.slice(0, width + 1))) return Math.max(0, Math.min(text.length, width));
  let [length, used] = [0, 0];
  for (const grapheme of graphemes(text.slice(0, 16 * width))) {
    used += widthOf(grapheme);
    if (used > width) break;
    length += grapheme.length;
  }
  return length;
}

export const truncate = (text: string, width: number): string =>
  fitting(text, width) === text.length ? text : `${text.slice(0, fitting(text, width - 1))}…`;

export const pad = (text: string, width: number): string => text + ' '.repeat(Math.max(0, width - widthOf(text)));

export const duration = (ms: number): string => {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(ms / 60_000)} m ${Math.floor(ms / 1000) % 60} s`;
};

export const tokens = (n: number): string =>
  n < 1000 ? `${n}` : n < 1e6 ? `${+(n / 1e3).toFixed(1)}k` : `${+(n / 1e6).toFixed(2)}M`;
export const percent = (part: number, whole: number): string => `${whole ? Math.round((100 * part) / whole) : 0}%`;
