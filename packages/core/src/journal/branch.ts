import type { Entry } from '../protocol/index.ts';
import { addTotals, NO_TOTALS, type Totals } from '../protocol/totals.ts';

/** The tokens and dollars that an entry stands for, if any. */
export function spendingOf(entry: Entry): Totals | undefined {
  if (entry.type === 'reply') return entry.attempt ? undefined : entry;
  if (entry.type === 'side_call') return entry;
  return entry.type === 'rewind' ? entry.abandoned : undefined;
}

function totalSpending(entries: Entry[]): Totals {
  return entries.flatMap((entry) => spendingOf(entry) ?? []).reduce(addTotals, NO_TOTALS);
}

/**
 * The entries that lead to the last one: all but those that a rewind went back over.
 * Money does not come back with a rewind, so each `rewind` entry is given what the entries that it dropped had cost.
 */
export function currentBranch(entries: Entry[]): Entry[] {
  const branch: Entry[] = [];
  for (const entry of entries) {
    if (entry.type !== 'rewind') {
      branch.push(entry);
      continue;
    }
    const lastKept = branch.findLastIndex(({ id }) => id <= (entry.parent ?? 0));
    const dropped = branch.splice(lastKept + 1);
    // The files do not go back with the conversation, so their story stays whole.
    for (const each of dropped) {
      if (each.type === 'snapshot' || each.type === 'checkpoint') branch.push(each);
    }
    // A rewind that comes from another branch has been counted there, perhaps with entries that this list lacks.
    branch.push({ ...entry, abandoned: entry.abandoned ?? totalSpending(dropped) });
  }
  return branch;
}
