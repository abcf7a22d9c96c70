import { graphemes, TAB, widthOf } from '../text/measure.ts';
import { CYAN, INVERSE, paint } from '../text/style.ts';
import type { Draft } from './draft.ts';

/** Only this much on either side of the caret is laid out, so a long draft costs no more than a short one. */
const REACH = 3000;

interface Cell {
  offset: number;
  shown: string;
  width: number;
  style?: string;
}

/** The draft's rows, wrapped at spaces. Each line ends in a blank cell, where the caret can stand. */
function layOut(draft: Draft, width: number, secret: boolean): { rows: Cell[][]; y: number } {
  const { text, caret } = draft;
  let offset = Math.max(0, (Math.floor(caret / REACH) - 1) * REACH);
  const rows: Cell[][] = [[]];
  let used = 0;
  for (const grapheme of [...graphemes(text.slice(offset, caret + REACH)), '\n']) {
    const label = draft.label(grapheme);
    const shown = grapheme === '\n' ? ' ' : secret ? '*' : (label ?? grapheme.replace('\t', TAB));
    const cell = { offset, shown, width: widthOf(shown), style: label && CYAN };
    const row = rows.at(-1) as Cell[];
    if (used + cell.width > width && row.length) {
      rows.push(row.splice(row.findLastIndex(({ shown }) => shown === ' ') + 1 || row.length));
      used = rows.at(-1)?.reduce((sum, { width }) => sum + width, 0) ?? 0;
    }
    rows.at(-1)?.push(cell);
    used += cell.width;
    offset += grapheme.length;
    if (grapheme !== '\n') continue;
    rows.push([]);
    used = 0;
  }
  rows.pop();
  return { rows, y: rows.findLastIndex(([first]) => first && first.offset <= caret) };
}

/** At most `height` rows around the caret, which is the one inverse cell. */
export function draftLines(draft: Draft, width: number, height: number, secret = false): string[] {
  const { rows, y } = layOut(draft, width, secret);
  const top = Math.max(0, Math.min(y - (height >> 1), rows.length - height));
  const caret = rows[y]?.findLast(({ offset }) => offset <= draft.caret);
  return rows
    .slice(top, top + height)
    .map((row) => row.map((cell) => paint(cell.shown, cell === caret ? INVERSE : cell.style)).join(''));
}

/** Moves the caret a row up or down. False at the first or last row. */
export function moveRow(draft: Draft, width: number, by: 1 | -1): boolean {
  const { rows, y } = layOut(draft, width, false);
  let x = rows[y]?.reduce((sum, cell) => sum + (cell.offset < draft.caret ? cell.width : 0), 0) ?? 0;
  const row = rows[y + by];
  const cell =
    row?.find(({ width }) => {
      x -= width;
      return x < 0;
    }) ?? row?.at(-1);
  if (cell) draft.caret = cell.offset;
  return Boolean(cell);
}
