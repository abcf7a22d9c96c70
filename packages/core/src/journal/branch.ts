import type { Entry } from '../protocol/index.ts';

/** The entries that lead to the last one: all but those that a rewind went back over. */
export function currentBranch(entries: Entry[]): Entry[] {
  const branch: Entry[] = [];
  for (const entry of entries) {
    if (entry.type === 'rewind') branch.length = branch.findLastIndex(({ id }) => id <= (entry.parent ?? 0)) + 1;
    branch.push(entry);
  }
  return branch;
}
