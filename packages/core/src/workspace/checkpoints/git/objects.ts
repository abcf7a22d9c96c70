// Whether a file among git's objects is what its name says.
import { createHash } from 'node:crypto';
import { basename, dirname } from 'node:path';
import { inflateSync } from 'node:zlib';
import { lengthOf } from '../store/refs.ts';
import type { Store } from '../store/store.ts';
import type { Version } from '../version.ts';

/** Larger ones are taken to be sound, and are not read into memory. */
const MOST_BYTES = 256 * 2 ** 20;

const digestOf = (bytes: Buffer, hexLength: number) =>
  createHash(hexLength === 64 ? 'sha256' : 'sha1')
    .update(bytes)
    .digest('hex');

function matchesName(path: string, bytes: Buffer): boolean {
  const name = basename(path);
  if (path.includes('/lfs/objects/')) return digestOf(bytes, name.length) === name;
  const [, packName, ending] = /^pack-([\da-f]+)\.(\w+)$/.exec(name) ?? [];
  if (packName) {
    const checksumAt = -packName.length / 2;
    const checksum = bytes.subarray(checksumAt).toString('hex');
    return ending === 'promisor' || digestOf(bytes.subarray(0, checksumAt), packName.length) === checksum;
  }
  if (name.startsWith('sharedindex.')) return true;
  const objectName = basename(dirname(path)) + name;
  // Zlib passes over whatever follows its stream, and git does not.
  const { buffer, engine } = inflateSync(bytes, { info: true }) as unknown as {
    buffer: Buffer;
    engine: { bytesWritten: number };
  };
  return engine.bytesWritten === bytes.length && digestOf(buffer, objectName.length) === objectName;
}

export function isDamagedObject(store: Store, path: string, version: Version | undefined): boolean {
  if (version?.type !== 'file' || lengthOf(version.ref) > MOST_BYTES) return false;
  const bytes = store.get(version.ref);
  try {
    return bytes !== undefined && !matchesName(path, bytes);
  } catch {
    return true;
  }
}

/** The files of one pack have the same path but for their endings. */
export const packOf = (path: string): string => path.replace(/(\/pack-[\da-f]+)\.\w+$/, '$1');
