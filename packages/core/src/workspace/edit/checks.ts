import { type Stats, statSync } from 'node:fs';
import { dirname, parse } from 'node:path';
import { megabytes } from '../../base/wording.ts';
import { namesIn } from '../spelling.ts';

/** The largest file that can be edited. Reading has no limit. */
export const EDIT_LIMIT = 64 * 2 ** 20;

export function missing(shown: string, similar: string[] = []): Error {
  const advice = similar.length ? `Its folder has ${similar.join(', ')}` : 'Relative paths start at the workspace root';
  return new Error(`${shown} does not exist. ${advice}.`);
}

/** The names beside a path that differ from its own only in their ending or their case. */
function namesLike(path: string): string[] {
  const stemOf = (name: string) => parse(name).name.toLowerCase();
  return namesIn(dirname(path))
    .filter((name) => stemOf(name) === stemOf(path))
    .slice(0, 5);
}

/** Opening a FIFO or a device could block for ever, so this comes first. */
export function statFile(path: string, shown: string): Stats {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw missing(shown, namesLike(path));
  if (stats.isDirectory()) throw new Error(`${shown} is a folder. List it instead.`);
  if (!stats.isFile()) throw new Error(`${shown} is a pipe, socket or device, not a regular file.`);
  return stats;
}

export function requireEditable(size: number, shown: string): void {
  if (size > EDIT_LIMIT)
    throw new Error(`${shown} is over the ${megabytes(EDIT_LIMIT)} limit for edits. Use a shell command.`);
}
