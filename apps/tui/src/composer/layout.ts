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

const widthOfCells = (cells: Cell[]) => cells.reduce((sum, { width }) => sum + width, 0);

function shownFor(grapheme: string, label: string | undefined, secret: boolean): string {
  if (grapheme === '\n') return ' ';
  return secret ? '*' : (label ?? grapheme.replace('\t', TAB));
}

/** The draft's rows, wrapped at spaces. Each line ends in a blank cell, where the caret can stand. */
function layOut(draft: Draft, width: number, secret: boolean): { rows: Cell[][]; caretRow: number } {
  const { text, caret } = draft;
  // It starts at a multiple of the reach, so that the rows do not shift with each move of the caret.
  let offset = Math.max(0, (Math.floor(caret / REACH) - 1) * REACH);
  const rows: Cell[][] = [];
  let row: Cell[] = [];
  let used = 0;
  const endRow = (length: number) => {
    rows.push(row.slice(0, length));
    row = row.slice(length);
    used = widthOfCells(row);
  };
  for (const grapheme of [...graphemes(text.slice(offset, caret + REACH)), '\n']) {
    const label = draft.label(grapheme);
    const shown = shownFor(grapheme, label, secret);
    const cell = { offset, shown, width: widthOf(shown), style: label && CYAN };
    if (used + cell.width > width && row.length) {
      const afterLastSpace = row.findLastIndex((each) => each.shown === ' ') + 1;
      endRow(afterLastSpace || row.length);
    }
    row.push(cell);
    used += cell.width;
    offset += grapheme.length;
    if (grapheme === '\n') endRow(row.length);
  }
  return { rows, caretRow: rows.findLastIndex(([first]) => first && first.offset <= caret) };
}

/** At most `height` rows around the caret, which is the one inverse cell. */
export function draftLines(draft: Draft, width: number, height: number, secret = false): string[] {
  const { rows, caretRow } = layOut(draft, width, secret);
  const top = Math.max(0, Math.min(caretRow - Math.floor(height / 2), rows.length - height));
  const caret = rows[caretRow]?.findLast(({ offset }) => offset <= draft.caret);
  const paintCell = (cell: Cell) => paint(cell.shown, cell === caret ? INVERSE : cell.style);
  return rows.slice(top, top + height).map((row) => row.map(paintCell).join(''));
}

/** The cell that covers a column, or else the row's last. */
function cellAt(row: Cell[], column: number): Cell | undefined {
  let end = 0;
  for (const cell of row) {
    end += cell.width;
    if (end > column) return cell;
  }
  return row.at(-1);
}

/** Moves the caret a row up or down. False at the first or last row. */
export function moveRow(draft: Draft, width: number, by: 1 | -1): boolean {
  const { rows, caretRow } = layOut(draft, width, false);
  const beforeCaret = rows[caretRow]?.filter(({ offset }) => offset < draft.caret) ?? [];
  const target = cellAt(rows[caretRow + by] ?? [], widthOfCells(beforeCaret));
  if (target) draft.caret = target.offset;
  return target !== undefined;
}
