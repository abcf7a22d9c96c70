// Joins two sets of edits to one text, line by line.
import { linesOf } from '../edit/bytes.ts';
import { hunksBetween } from '../edit/diff.ts';

const MOST_REORDERED_LINES = 1000;

/** `lines` take the place of the base's lines from `start` up to `end`. */
interface Edit {
  start: number;
  end: number;
  lines: string[];
}

function editsBetween(base: string, edited: string): Edit[] {
  const editedLines = linesOf(edited);
  const edits: Edit[] = [];
  for (const { oldStart, newStart, lines } of hunksBetween(base, edited, MOST_REORDERED_LINES)) {
    let oldIndex = oldStart - 1;
    let newIndex = newStart - 1;
    const signs = lines.map((line) => line.charAt(0)).filter((sign) => sign !== '\\');
    for (const [run] of signs.join('').matchAll(/ +|[-+]+/g)) {
      const end = oldIndex + run.replaceAll('+', '').length;
      const newEnd = newIndex + run.replaceAll('-', '').length;
      if (!run.startsWith(' ')) edits.push({ start: oldIndex, end, lines: editedLines.slice(newIndex, newEnd) });
      oldIndex = end;
      newIndex = newEnd;
    }
  }
  return edits;
}

/** Undefined if the two change the same lines in different ways. */
export function merge(base: string, one: string, other: string): string | undefined {
  const baseLines = linesOf(base);
  const edits = [...editsBetween(base, one), ...editsBetween(base, other)];
  edits.sort((a, b) => a.start - b.start || a.end - b.end);
  const parts: string[][] = [];
  let last: Edit | undefined;
  for (const edit of edits) {
    const hasSamePlace = edit.start === last?.start && edit.end === last.end;
    if (hasSamePlace && edit.lines.join('') === last?.lines.join('')) continue;
    if (hasSamePlace || edit.start < (last?.end ?? 0)) return undefined;
    parts.push(baseLines.slice(last?.end ?? 0, edit.start), edit.lines);
    last = edit;
  }
  const merged = [...parts.flat(), ...baseLines.slice(last?.end ?? 0)];
  const joinsTwoLines = merged.slice(0, -1).some((line) => !line.endsWith('\n'));
  return joinsTwoLines ? undefined : merged.join('');
}
