import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { messageOf, UsageError } from '../protocol/failure.ts';

const SIZE_LIMIT = 2 ** 20;

export function readText(path: string): string {
  try {
    if (statSync(path).size > SIZE_LIMIT) throw new Error('it is larger than 1 MB');
    const bytes = readFileSync(path);
    if (bytes.includes(0) || !isUtf8(bytes)) throw new Error('it is not UTF-8 text; save it as UTF-8');
    return new TextDecoder().decode(bytes);
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}.`);
  }
}

/** The file's text, or nothing if it is no small regular file. */
export function smallText(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size < 2 ** 20 ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}
