import { printable } from '../../base/printable.ts';
import { clip } from '../../base/wording.ts';
import type { Workspace } from '../workspace.ts';
import { rg } from './rg.ts';

const COLUMN_LIMIT = 300;
const BYTES_BEFORE_MATCH = 100;
/** A line that matches starts `12:7:`, with the match's offset in bytes, and one that is only near it starts `12-`. */
const PREFIX = /^(\d+)(?::(\d+):|-)/;

export interface Line {
  number: number;
  matches: boolean;
  text: string;
}

/** Of a long line, the part round the match. */
function excerpt(bytes: Buffer, column: number): string {
  const isShort = bytes.length <= COLUMN_LIMIT || column <= 2 * BYTES_BEFORE_MATCH;
  const start = isShort ? 0 : column - BYTES_BEFORE_MATCH;
  const part = bytes.toString('utf8', start, start + 4 * (COLUMN_LIMIT + 1));
  const text = printable(part.replaceAll('\r', ' ')).trimEnd();
  if (!start) return clip(text, COLUMN_LIMIT);
  // The cut can fall inside a character.
  return `[column ${column}] …${clip(text.replace(/^\ufffd+/, ''), COLUMN_LIMIT)}`;
}

/** The lines of each file that match, with those around them. */
export async function matchingLines(
  workspace: Workspace,
  { files, args, signal }: { files: string[]; args: string[]; signal: AbortSignal },
): Promise<Map<string, Line[]>> {
  const byFile = new Map<string, Line[]>(files.map((file) => [file, []]));
  const format = ['--line-number', '--column', '--with-filename', '--no-context-separator', '--text'];
  await rg(workspace, { targets: files, args: [...format, ...args], signal }, (file, rest) => {
    const [prefix = '', number, column] = PREFIX.exec(rest.toString('latin1', 0, 40)) ?? [];
    const text = excerpt(rest.subarray(prefix.length), Number(column ?? 0));
    byFile.get(file)?.push({ number: Number(number), matches: column !== undefined, text });
    return true;
  });
  return byFile;
}
