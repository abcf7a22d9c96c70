// Edits work on strings in which each character is one byte of the file. Nothing is decoded, so nothing outside
// an edit can change, whatever the file's encoding.

import { createHash } from 'node:crypto';

export const digestOf = (content: Buffer): string => createHash('sha1').update(content).digest('hex');

export const toBytes = (text: string): string => Buffer.from(text).toString('latin1');
export const toText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

export const BOM = toBytes('\ufeff');

/** Each line with its ending. */
export const linesOf = (text: string): string[] => (text ? text.split(/(?<=\n)/) : []);

export const lineStart = (text: string, offset: number): number =>
  offset > 0 ? text.lastIndexOf('\n', offset - 1) + 1 : 0;

/** The line numbers of ascending offsets. */
export function lineNumbers(text: string, offsets: number[]): number[] {
  let line = 1;
  let next = text.indexOf('\n');
  return offsets.map((offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf('\n', next + 1)) line++;
    return line;
  });
}

/** The ending of the line at `offset`, or of the one before if that has none. */
export function endingAt(text: string, offset: number): string {
  const next = text.indexOf('\n', offset);
  return text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}
