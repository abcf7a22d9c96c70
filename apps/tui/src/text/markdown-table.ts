import type { Tokens } from 'marked';
import { inline } from './markdown-inline.ts';
import { widthOf } from './measure.ts';
import { BLANK, type Row, textIn, wrap } from './rows.ts';
import { BOLD, DIM, type Span } from './style.ts';

const GAP = '  ';
const NARROWEST_COLUMN = 4;
/** With less room than this for each column, a table is drawn as records. */
const ROOM_FOR_A_COLUMN = 6;

type Cell = Span[];

interface Column {
  width: number;
  isRightAligned: boolean;
}

/** Each row becomes lines of `name: value`. */
function asRecords(names: Cell[], body: Cell[][], width: number): Row[] {
  const field = (cell: Cell, index: number) => wrap([...(names[index] ?? []), { text: ': ' }, ...cell], width);
  return body.flatMap((cells) => [...cells.flatMap(field), BLANK]);
}

/** Narrows the widest columns until all fit. */
function fittedWidths(naturalWidths: number[], room: number): number[] {
  for (let widest = room; ; widest--) {
    const widths = naturalWidths.map((width) => Math.min(width, widest));
    if (widths.reduce((sum, width) => sum + width, 0) <= room) return widths;
  }
}

function padded(text: Span[], { width, isRightAligned }: Column): Span[] {
  const padding = { text: ' '.repeat(Math.max(0, width - widthOf(textIn(text)))) };
  return isRightAligned ? [padding, ...text] : [...text, padding];
}

/** One row of the table, which is as high as its highest cell. */
function inColumns(cells: Cell[], columns: Column[]): Row[] {
  const wrapped = columns.map(({ width }, index) => wrap(cells[index] ?? [], width));
  const height = Math.max(...wrapped.map(({ length }) => length));
  return Array.from({ length: height }, (_, line) => {
    const spans = columns.flatMap((column, index) => [
      { text: index ? GAP : '' },
      ...padded(wrapped[index]?.[line]?.spans ?? [], column),
    ]);
    return { ...BLANK, spans };
  });
}

export function table({ header, rows, align }: Tokens.Table, width: number): Row[] {
  const names = header.map(({ tokens }) => inline(tokens, BOLD));
  const body = rows.map((row) => row.map(({ tokens }) => inline(tokens)));
  const room = width - GAP.length * (names.length - 1);
  if (room < ROOM_FOR_A_COLUMN * names.length) return asRecords(names, body, width);

  const naturalWidths = names.map((_, index) =>
    [names, ...body].reduce((widest, cells) => Math.max(widest, widthOf(textIn(cells[index] ?? []))), NARROWEST_COLUMN),
  );
  const widths = fittedWidths(naturalWidths, room);
  const columns = widths.map((each, index) => ({ width: each, isRightAligned: align[index] === 'right' }));
  const rule = { text: widths.map((each) => '─'.repeat(each)).join(GAP), style: DIM };
  return [
    ...inColumns(names, columns),
    { ...BLANK, lead: [rule] },
    ...body.flatMap((cells) => inColumns(cells, columns)),
  ];
}
