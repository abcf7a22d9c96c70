// Each project keeps its commands' private home and their layers in a folder under `caches`.
import { readdirSync, renameSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeInBackground } from '../../platform/scratch.ts';

const UNUSED_MS = 60 * 24 * 60 * 60 * 1000;

export function markAsUsed(store: string): void {
  const now = new Date();
  utimesSync(store, now, now);
}

/** Removes the stores of the other projects in which no command has run for a long time. */
export function pruneBeside(store: string): void {
  for (const name of readdirSync(dirname(store))) {
    const other = join(dirname(store), name);
    const usedAt = statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (other === store || Date.now() - usedAt < UNUSED_MS) continue;
    try {
      // A session that starts in that project now must not meet a half-removed store.
      renameSync(other, `${other}.unused`);
      removeInBackground(`${other}.unused`);
    } catch {
      // Another session has come first.
    }
  }
}
