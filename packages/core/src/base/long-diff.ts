// The diff of two long texts. Comparing them takes time that grows with the square of the lines that differ, so the
// lines that only one of them has are set aside first. After a search and replace, that leaves nothing to compare.
import { diffArrays, type StructuredPatchHunk } from 'diff';

interface Row {
  sign: ' ' | '-' | '+';
  /** With its newline, if it has one. */
  text: string;
}

/** The indexes of the lines that both texts keep, in pairs. None if more than `effort` lines have been reordered. */
function commonLines(before: string[], after: string[], effort: number): [number, number][] {
  const alsoIn = (lines: string[], others: string[]) => {
    const known = new Set(others);
    return [...lines.keys()].filter((index) => known.has(lines[index] ?? ''));
  };
  const comparator = (a: number, b: number) => before[a] === after[b];
  const oldIndexes = alsoIn(before, after);
  const newIndexes = alsoIn(after, before);
  const pairs: [number, number][] = [];
  let oldAt = 0;
  let newAt = 0;
  for (const { added, removed, count } of diffArrays(oldIndexes, newIndexes, { comparator, maxEditLength: effort }) ??
    []) {
    if (!added && !removed)
      for (let n = 0; n < count; n++) pairs.push([oldIndexes[oldAt + n] ?? 0, newIndexes[newAt + n] ?? 0]);
    if (!added) oldAt += count;
    if (!removed) newAt += count;
  }
  return pairs;
}

function rowsOf(before: string[], after: string[], effort: number): Row[] {
  const rows: Row[] = [];
  let oldAt = 0;
  let newAt = 0;
  const end: [number, number] = [before.length, after.length];
  for (const [oldIndex, newIndex] of [...commonLines(before, after, effort), end]) {
    for (const text of before.slice(oldAt, oldIndex)) rows.push({ sign: '-', text });
    for (const text of after.slice(newAt, newIndex)) rows.push({ sign: '+', text });
    const kept = before[oldIndex];
    if (kept !== undefined) rows.push({ sign: ' ', text: kept });
    oldAt = oldIndex + 1;
    newAt = newIndex + 1;
  }
  return rows;
}

/** Takes lines with their newlines. Each hunk has `context` unchanged lines on either side. */
export function longDiff(before: string[], after: string[], context: number, effort: number): StructuredPatchHunk[] {
  const rows = rowsOf(before, after, effort);
  const isShown = new Uint8Array(rows.length);
  for (const [index, { sign }] of rows.entries())
    if (sign !== ' ') isShown.fill(1, Math.max(0, index - context), index + context + 1);

  const hunks: StructuredPatchHunk[] = [];
  let oldLine = 1;
  let newLine = 1;
  for (const [index, { sign, text }] of rows.entries()) {
    if (isShown[index] && !isShown[index - 1])
      hunks.push({ oldStart: oldLine, oldLines: 0, newStart: newLine, newLines: 0, lines: [] });
    if (sign !== '+') oldLine++;
    if (sign !== '-') newLine++;
    const hunk = isShown[index] ? hunks.at(-1) : undefined;
    if (!hunk) continue;
    hunk.oldLines = oldLine - hunk.oldStart;
    hunk.newLines = newLine - hunk.newStart;
    if (text.endsWith('\n')) hunk.lines.push(sign + text.slice(0, -1));
    else hunk.lines.push(sign + text, '\\ No newline at end of file');
  }
  return hunks;
}
