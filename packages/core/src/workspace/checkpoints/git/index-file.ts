// Git's index also caches each file's times, which `git status` and editors refresh. See gitformat-index(5).
import { createHash, randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { askRepository } from '../../../base/ask-git.ts';
import type { Store } from '../store/store.ts';
import { same, type Version } from '../version.ts';

const HEADER_BYTES = 12;
const HASHES = [
  { algorithm: 'sha1', bytes: 20 },
  { algorithm: 'sha256', bytes: 32 },
];
/** In an entry, the mode follows the times, device and inode, and the object's name follows the owner and size. */
const MODE_AT = 24;
const OBJECT_AT = 40;
const HAS_MORE_FLAGS = 0x4000;

/** The length of the hashes in an index. Undefined if its checksum is wrong. Git can be told to leave that zero. */
function hashBytesOf(index: Buffer): number | undefined {
  const isSound = ({ algorithm, bytes }: (typeof HASHES)[number]) => {
    const checksum = index.subarray(-bytes);
    if (checksum.every((byte) => byte === 0)) return true;
    return createHash(algorithm).update(index.subarray(0, -bytes)).digest().equals(checksum);
  };
  return HASHES.findLast(isSound)?.bytes;
}

/** A copy of an index's entries with what is only cached set to zero. Undefined if it is damaged. */
function stagedIn(index: Buffer): Buffer | undefined {
  if (index.length < HEADER_BYTES + 20 || index.toString('latin1', 0, 4) !== 'DIRC') return undefined;
  const hashBytes = hashBytesOf(index);
  if (!hashBytes) return undefined;
  const isCompressed = index.readUInt32BE(4) === 4;
  const staged = Buffer.from(index);
  let at = HEADER_BYTES;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const flagsAt = at + OBJECT_AT + hashBytes;
    if (flagsAt + 2 > index.length) return undefined;
    staged.fill(0, at, at + MODE_AT);
    staged.fill(0, at + MODE_AT + 4, at + OBJECT_AT);
    let nameAt = flagsAt + (index.readUInt16BE(flagsAt) & HAS_MORE_FLAGS ? 4 : 2);
    // A compressed name starts with a number of any length, whose last byte is below 128.
    if (isCompressed) nameAt = index.subarray(nameAt).findIndex((byte) => byte < 128) + nameAt + 1;
    const end = index.indexOf(0, nameAt) + 1;
    if (!end) return undefined;
    at = isCompressed ? end : at + 8 * Math.ceil((end - at) / 8);
  }
  // The other entries of a split index are in a file that this first extension names.
  const isSplit = index.toString('latin1', at, at + 4) === 'link';
  return staged.subarray(0, isSplit ? at + 8 + index.readUInt32BE(at + 4) : at);
}

/** Whether two versions of the index stage the same. */
export function sameIndex(store: Store, a: Version | undefined, b: Version | undefined): boolean {
  if (same(a, b)) return true;
  if (a?.type !== 'file' || b?.type !== 'file' || (a.mode & 0o700) !== (b.mode & 0o700)) return false;
  const [first, second] = [a, b].map(({ ref }) => stagedIn(store.get(ref) ?? Buffer.alloc(0)));
  return Boolean(first && second?.equals(first));
}

/** What `git ls-files` says of a stored version of the index. Empty if the store does not have it. */
export function listIndex(
  store: Store,
  git: string | undefined,
  gitDir: string,
  index: Version | undefined,
  flags: string[],
): string {
  const copy = join(store.folder, 'packs', randomUUID().slice(0, 8));
  if (index?.type !== 'file' || !store.copyTo(index.ref, copy)) return '';
  const listing = askRepository(git, gitDir, ['ls-files', ...flags], copy);
  rmSync(copy);
  return listing;
}

/** Like `sameIndex`, for an index that is split over two files. A refresh moves entries between them. */
export function sameSplitIndex(
  store: Store,
  git: string | undefined,
  gitDir: string,
  versions: (Version | undefined)[],
): boolean {
  const [first, second] = versions.map((version) => listIndex(store, git, gitDir, version, ['--stage', '-v']));
  return Boolean(first) && first === second;
}
