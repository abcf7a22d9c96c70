import type { Entry } from '../protocol/index.ts';

/** The entries that lead to the last one: all but those that a rewind went back over. */
export function currentBranch(entries: Entry[]): Entry[] {
  const branch: Entry[] = [];
  for (const entry of entries) {
    if (entry.type === 'rewind') {
      // The files do not go back with the conversation, so their story stays whole.
      const abandoned = branch.splice(branch.findLastIndex(({ id }) => id <= (entry.parent ?? 0)) + 1);
      for (const kept of abandoned) if (kept.type === 'snapshot' || kept.type === 'checkpoint') branch.push(kept);
    }
    branch.push(entry);
  }
  return branch;
}
