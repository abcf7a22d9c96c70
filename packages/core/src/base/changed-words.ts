import { diffWordsWithSpace } from 'diff';

/** Lines that differ in more words than this, or share less than this part of their text, are simply different. */
const MOST_EDITS = 60;
const LEAST_SHARED = 0.4;

export type Range = [from: number, to: number];

/** Where a line and the one that replaces it differ. */
export function changedWords(before: string, after: string): { removed: Range[]; added: Range[] } {
  const sides = {
    removed: { text: before, at: 0, ranges: [] as Range[] },
    added: { text: after, at: 0, ranges: [] as Range[] },
  };
  let shared = 0;
  for (const { value, added, removed } of diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS }) ?? []) {
    if (!added && !removed) {
      shared += value.trim().length;
      sides.removed.at += value.length;
      sides.added.at += value.length;
      continue;
    }
    const side = added ? sides.added : sides.removed;
    const last = side.ranges.at(-1);
    // Changed words with only blanks between them read better as one change.
    if (last && !side.text.slice(last[1], side.at).trim()) last[1] = side.at + value.length;
    else side.ranges.push([side.at, side.at + value.length]);
    side.at += value.length;
  }
  const isAlike = shared >= LEAST_SHARED * Math.max(before.trim().length, after.trim().length);
  return isAlike ? { removed: sides.removed.ranges, added: sides.added.ranges } : { removed: [], added: [] };
}
