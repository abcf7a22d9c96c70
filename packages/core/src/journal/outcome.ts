// How a stored session's last turn ended. The end of its journal nearly always tells, so a long one costs no more.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Entry, Result } from '../protocol/index.ts';
import { currentBranch } from './branch.ts';
import { readJournal } from './read.ts';

const END_BYTES = 2 ** 16;

function entriesAtEnd(path: string): Entry[] {
  const buffer = Buffer.allocUnsafe(END_BYTES);
  const file = openSync(path, 'r');
  try {
    const start = Math.max(0, fstatSync(file).size - END_BYTES);
    const lines = buffer.toString('utf8', 0, readSync(file, buffer, { position: start })).split('\n');
    return lines.flatMap(entryIn);
  } finally {
    closeSync(file);
  }
}

/** The first and the last line may be cut. */
function entryIn(line: string): Entry[] {
  try {
    return [Object(JSON.parse(line))];
  } catch {
    return [];
  }
}

function beginsOrEndsWork(entry: Entry): boolean {
  if (entry.agent !== 'main') return false;
  return entry.type === 'result' || entry.type === 'reply' || (entry.type === 'user' && entry.origin === 'prompt');
}

/** `open` if that turn has no result: it still runs, or Tarn was killed. Undefined if there is no turn. */
export function outcomeOf(path: string): Result['status'] | 'open' | undefined {
  let last = entriesAtEnd(path).findLast((entry) => beginsOrEndsWork(entry) || entry.type === 'rewind');
  if (!last || last.type === 'rewind') last = currentBranch(readJournal(path).entries).findLast(beginsOrEndsWork);
  if (!last) return undefined;
  return last.type === 'result' ? last.status : 'open';
}
