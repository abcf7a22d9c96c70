// A checkpoint names a file by its path from the workspace's root, which is ".", or else by its absolute path.
// A name on disk is bytes, and need not be UTF-8. In a name that is not, each byte above 127 is held as a lone
// surrogate from U+DC80 on, which JSON keeps and no real name has.
import { isUtf8 } from 'node:buffer';
import { type Dirent, lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isUnder } from '../../base/paths.ts';

const BYTE_OFFSET = 0xdc00;
const HELD_BYTE = /([\udc80-\udcff])/u;

function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 128 ? byte : BYTE_OFFSET + byte)));
}

/** The form of a path that `node:fs` needs. */
export function onDisk(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const parts = path.split(HELD_BYTE);
  return Buffer.concat(
    parts.map((part) => (HELD_BYTE.test(part) ? Buffer.of(part.charCodeAt(0) - BYTE_OFFSET) : Buffer.from(part))),
  );
}

export function namesIn(folder: string): string[] {
  const names = readdirSync(onDisk(folder));
  const mayBeGarbled = names.some((name) => name.includes('\ufffd'));
  return mayBeGarbled ? readdirSync(onDisk(folder), 'buffer').map(fromBytes) : names;
}

/** None if the folder cannot be read. */
export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

export const linkTarget = (link: string): string => fromBytes(readlinkSync(onDisk(link), 'buffer'));

/** Does not follow a link. Undefined if there is nothing, or it is out of reach. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const isOutside = (path: string): boolean => path.startsWith('/');

export const absolutePath = (root: string, path: string): string => resolve(root, path);

export const childPath = (folder: string, name: string): string => (folder === '.' ? name : `${folder}/${name}`);

/** Whether `path` is `folder`, or lies in it. */
export const isWithin = (path: string, folder: string): boolean =>
  folder === '.' ? !isOutside(path) : isUnder(path, folder);

/** The folders that hold a path, the nearest first. */
export function* ancestorsOf(path: string): Generator<string> {
  for (let below = path; dirname(below) !== below; below = dirname(below)) yield dirname(below);
}

const lengthOf = (path: string) => (path === '.' ? 0 : path.length);

/** An order in which each folder comes before what it holds. */
export const outerFirst = (a: string, b: string): number => lengthOf(a) - lengthOf(b);

export const alphabetically = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);
