import { closeSync, openSync, readSync } from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** How much of a file's start tells text from other data. */
const SAMPLE_BYTES = 8192;

export function startOf(path: string): Buffer {
  const start = Buffer.allocUnsafe(SAMPLE_BYTES);
  const file = openSync(path, 'r');
  try {
    return start.subarray(0, readSync(file, start));
  } finally {
    closeSync(file);
  }
}

/** A byte order mark decides, and nothing is guessed. */
export const encodingOf = (start: Uint8Array): Encoding => getBOMEncoding(start) ?? 'utf-8';

export const decode = (bytes: Uint8Array): string => new TextDecoder(encodingOf(bytes)).decode(bytes);

export const isBinary = (start: Uint8Array): boolean => decode(start.subarray(0, SAMPLE_BYTES)).includes('\0');

/** Old Mac programs, and some that export tables, end each line with a carriage return alone. */
export const endsLinesWithReturn = (text: string): boolean => !text.includes('\n') && text.includes('\r');

/** False for a file that cannot be opened. */
export function isBinaryFile(path: string): boolean {
  try {
    return isBinary(startOf(path));
  } catch {
    return false;
  }
}

export function requireText(start: Uint8Array, shown: string): void {
  if (!isBinary(start)) return;
  throw new Error(
    `${shown} holds NUL bytes, so it is binary, or text in an encoding such as UTF-16 without a byte order mark. Use a shell command such as file, xxd or iconv.`,
  );
}
