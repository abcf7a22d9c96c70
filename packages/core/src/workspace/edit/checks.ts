import { type Stats, statSync } from 'node:fs';
import { megabytes } from '../../base/wording.ts';

/** The largest file that can be edited. Reading has no limit. */
export const EDIT_LIMIT = 64 * 2 ** 20;

export const missing = (shown: string): Error =>
  new Error(`${shown} does not exist. Relative paths start at the workspace root.`);

/** Opening a FIFO or a device could block for ever, so this comes first. */
export function statFile(path: string, shown: string): Stats {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw missing(shown);
  if (stats.isDirectory()) throw new Error(`${shown} is a folder. List it instead.`);
  if (!stats.isFile()) throw new Error(`${shown} is a pipe, socket or device, not a regular file.`);
  return stats;
}

export function requireEditable(size: number, shown: string): void {
  if (size > EDIT_LIMIT)
    throw new Error(`${shown} is over the ${megabytes(EDIT_LIMIT)} limit for edits. Use a shell command.`);
}
