import { type StructuredPatchHunk, structuredPatch } from 'diff';
import { longDiff } from '../../base/long-diff.ts';
import { clip } from '../../base/wording.ts';
import type { FileChange } from '../../protocol/index.ts';
import { lineNumbers, lineStart, linesOf, toText } from './bytes.ts';

const CONTEXT = 3;
const DIFF_CHARS = 100_000;
const BLOCK = 4096;

/** How many characters two strings share at their start or at their end, up to `limit`. */
function sharedLength(a: string, b: string, limit: number, fromEnd: boolean): number {
  const part = (text: string, at: number, size: number) =>
    fromEnd ? text.slice(text.length - at - size, text.length - at) : text.slice(at, at + size);
  let at = 0;
  for (const size of [BLOCK, 1]) while (at + size <= limit && part(a, at, size) === part(b, at, size)) at += size;
  return at;
}

/** Past `effort` reordered lines, one hunk replaces everything. */
export function hunksBetween(before: string, after: string, effort: number): StructuredPatchHunk[] {
  const oldLines = linesOf(before);
  const newLines = linesOf(after);
  const isShort = before && after && oldLines.length + newLines.length <= effort;
  if (!isShort) return longDiff(oldLines, newLines, CONTEXT, effort);
  return structuredPatch('', '', before, after, '', '', { context: CONTEXT }).hunks;
}

/** Only the part that changed is compared line by line. */
function compare(before: string, after: string): { header: string; lines: string[] }[] {
  const shorter = Math.min(before.length, after.length);
  const head = sharedLength(before, after, shorter, false);
  let start = lineStart(before, head);
  for (let i = 0; i < CONTEXT; i++) start = lineStart(before, start - 1);
  let end = before.length - sharedLength(before, after, shorter - head, true);
  for (let i = 0; i <= CONTEXT; i++) end = before.indexOf('\n', end) + 1 || before.length;

  const old = before.slice(start, end);
  const next = after.slice(start, end + after.length - before.length);
  const hunks = hunksBetween(old, next, 1000);
  const skipped = (lineNumbers(before, [start])[0] ?? 1) - 1;
  const range = (first: number, lines: number) => `${first + skipped - (lines ? 0 : 1)},${lines}`;
  return hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) => ({
    header: `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    lines,
  }));
}

const hunkText = ({ header, lines }: { header: string; lines: string[] }) => `${header}\n${lines.join('\n')}`;

/** The unified hunks between two versions of a file's bytes, each as bytes. */
export const hunksOf = (before: string, after: string): string[] => compare(before, after).map(hunkText);

/** The difference between two versions of a file's bytes. A very long one is cut, unless it is wanted `whole`. */
export function describeChange(path: string, before: string, after: string, whole = false): FileChange {
  const hunks = compare(before, after);
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const diff = hunks.map(hunkText).join('\n');
  return {
    path,
    added: lines.filter((line) => line[0] === '+').length,
    removed: lines.filter((line) => line[0] === '-').length,
    diff: whole ? toText(diff) : clip(toText(diff.slice(0, 4 * DIFF_CHARS)), DIFF_CHARS),
  };
}
