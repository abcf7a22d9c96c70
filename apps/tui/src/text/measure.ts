import stringWidth from 'string-width';
import { NARROW } from './narrow.ts';
import { Segmenter } from './segmenter.ts';

export const TAB = '    ';
const widths = new Map<string, number>();
const segmenter = new Segmenter();

/** The segmenter takes quadratic time, so it gets a piece at a time. */
export function* graphemes(text: string): Generator<string> {
  for (let at = 0; at < text.length; ) {
    const piece = text.slice(at, at + 64);
    const found = Array.from(segmenter.segment(piece), ({ segment }) => segment);
    // The piece's end may have cut the last one, or the one before it.
    if (at + piece.length < text.length) found.length = Math.max(1, found.length - 2);
    for (const grapheme of found) at += grapheme.length;
    yield* found;
  }
}

function cellsOf(grapheme: string): number {
  if (!widths.has(grapheme)) widths.set(grapheme, stringWidth(grapheme.replace('\t', TAB)));
  return widths.get(grapheme) as number;
}

export const widthOf = (text: string): number =>
  NARROW.test(text) ? text.length : [...graphemes(text)].reduce((sum, grapheme) => sum + cellsOf(grapheme), 0);

/** The length of the longest start of `text` that fits in `width` cells. */
export function fitting(text: string, width: number): number {
  if (NARROW.test(text.slice(0, width + 1))) return Math.max(0, Math.min(text.length, width));
  let length = 0;
  let used = 0;
  for (const grapheme of graphemes(text)) {
    used += cellsOf(grapheme);
    if (used > width) break;
    length += grapheme.length;
  }
  return length;
}

export const truncate = (text: string, width: number): string =>
  fitting(text, width) === text.length ? text : `${text.slice(0, fitting(text, width - 1))}…`;

export const pad = (text: string, width: number): string => text + ' '.repeat(Math.max(0, width - widthOf(text)));

/** Cuts the start of a path, since its end tells more. */
export function shortPath(path: string, width: number): string {
  const parts = path.split('/');
  let shown = path;
  for (let dropped = 1; widthOf(shown) > width && dropped < parts.length; dropped++) {
    shown = `…/${parts.slice(dropped).join('/')}`;
  }
  return shown;
}
