// Git's patch format, which git itself is not needed to write. See git-diff(1).
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import { hunksBetween } from '../edit/diff.ts';
import { onDisk } from './paths.ts';

const BASE85 = Buffer.from('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~');
/** A line of a binary patch holds this many bytes: a letter for their number, five characters for each four, a newline. */
const LINE_BYTES = 52;
const LINE_CHARACTERS = 1 + (LINE_BYTES / 4) * 5 + 1;
const PIECE_BYTES = 1024 * LINE_BYTES;
const NEWLINE = 0x0a;
const NOTHING = Buffer.alloc(0);

export const LINK_MODE = '120000';

export interface Side {
  path: string;
  mode: string;
  bytes: Buffer;
}

export const isText = (bytes: Buffer): boolean => !bytes.includes(0) && isUtf8(bytes);

function objectName(side: Side | undefined): string {
  if (!side) return '0'.repeat(40);
  return createHash('sha1').update(`blob ${side.bytes.length}\0`).update(side.bytes).digest('hex');
}

function quoted(path: string): string {
  if (path.isWellFormed() && !/["\\\0-\x1f]/.test(path)) return path;
  const bytes = Buffer.from(onDisk(path)).toString('latin1');
  const inOctal = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `"${bytes.replace(/["\\\0-\x1f\x80-\xff]/g, inOctal)}"`;
}

const linesOf = (lines: string[]) => Buffer.from(`${lines.join('\n')}\n`);

/** Written straight into a buffer, since a string for each line would take many times the file's size. */
function base85Lines(packed: Buffer): Buffer {
  const lines = Buffer.allocUnsafe(Math.ceil(packed.length / LINE_BYTES) * LINE_CHARACTERS);
  const padded = Buffer.alloc(LINE_BYTES);
  let end = 0;
  for (let start = 0; start < packed.length; start += LINE_BYTES) {
    const length = packed.copy(padded.fill(0), 0, start, start + LINE_BYTES);
    // The letters, which follow the ten digits, count from 1.
    lines[end++] = BASE85.readUInt8(9 + length);
    for (let at = 0; at < length; at += 4) {
      let word = padded.readUInt32BE(at);
      for (let digit = 4; digit >= 0; digit--) {
        lines[end + digit] = BASE85.readUInt8(word % 85);
        word = Math.floor(word / 85);
      }
      end += 5;
    }
    lines[end++] = NEWLINE;
  }
  return lines.subarray(0, end);
}

function* literal(bytes: Buffer): Generator<Buffer> {
  // In one piece, or zlib would hold the result twice while it joins them.
  const packed = deflateSync(bytes, { chunkSize: bytes.length + (bytes.length >> 8) + 64 });
  yield linesOf([`literal ${bytes.length}`]);
  for (let start = 0; start < packed.length; start += PIECE_BYTES)
    yield base85Lines(packed.subarray(start, start + PIECE_BYTES));
  yield linesOf(['']);
}

function modeLines(before: Side | undefined, after: Side | undefined): string[] {
  if (!before) return [`new file mode ${after?.mode}`];
  if (!after) return [`deleted file mode ${before.mode}`];
  return before.mode === after.mode ? [] : [`old mode ${before.mode}`, `new mode ${after.mode}`];
}

function hunkLines(before: string, after: string): string[] {
  const range = (start: number, lines: number) => `${lines ? start : start - 1},${lines}`;
  return hunksBetween(before, after, 2000).flatMap(({ oldStart, oldLines, newStart, newLines, lines }) =>
    [`@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`].concat(lines),
  );
}

/** Whether git would see a change. */
export function differs(before: Side | undefined, after: Side | undefined): boolean {
  if (!before || !after) return before !== after;
  return before.path !== after.path || before.mode !== after.mode || !before.bytes.equals(after.bytes);
}

/** One file's part of a patch, in pieces of whole lines. Each is made only when it is asked for. */
export function* filePatch(before: Side | undefined, after: Side | undefined): Generator<Buffer> {
  if (before && after && (before.mode === LINK_MODE) !== (after.mode === LINK_MODE)) {
    yield* filePatch(before, undefined);
    yield* filePatch(undefined, after);
    return;
  }
  const from = before?.path ?? after?.path ?? '';
  const to = after?.path ?? from;
  const oldName = quoted(`a/${from}`);
  const newName = quoted(`b/${to}`);
  const modes = modeLines(before, after);
  const renames = from === to ? [] : [`rename from ${quoted(from)}`, `rename to ${quoted(to)}`];
  const index = `index ${objectName(before)}..${objectName(after)}${modes.length ? '' : ` ${after?.mode}`}`;
  yield linesOf([`diff --git ${oldName} ${newName}`, ...modes, ...renames, index]);

  const oldBytes = before?.bytes ?? NOTHING;
  const newBytes = after?.bytes ?? NOTHING;
  if (oldBytes.equals(newBytes)) return;
  if (isText(oldBytes) && isText(newBytes)) {
    yield linesOf([`--- ${label(before, oldName)}`, `+++ ${label(after, newName)}`]);
    yield linesOf(hunkLines(oldBytes.toString(), newBytes.toString()));
  } else {
    yield linesOf(['GIT binary patch']);
    yield* literal(newBytes);
    yield* literal(oldBytes);
  }
}

function label(side: Side | undefined, name: string): string {
  if (!side) return '/dev/null';
  return name.includes(' ') ? `${name}\t` : name;
}
