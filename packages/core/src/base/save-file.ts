import * as fs from 'node:fs';
import { dirname, join } from 'node:path';

/** Errors that mean only that the file cannot be swapped for another: a foreign owner, a closed folder, a mount. */
const CANNOT_SWAP = ['EPERM', 'EACCES', 'EROFS', 'EBUSY', 'EXDEV'];

export function swapIn(path: string, bytes: Buffer, old?: Pick<fs.Stats, 'mode'> & Partial<fs.Stats>): void {
  const temporary = join(dirname(path), `.tarn-${Math.random().toString(36).slice(2)}.tmp`);
  try {
    fs.writeFileSync(temporary, bytes, { flag: 'wx', mode: old ? 0o600 : 0o666 });
    if (old) {
      fs.chownSync(temporary, old.uid ?? -1, old.gid ?? -1);
      fs.chmodSync(temporary, old.mode & 0o7777);
    }
    fs.renameSync(temporary, path);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}

function overwrite(file: number, bytes: Buffer, old: Buffer): void {
  let overwritten = 0;
  const overlap = Math.min(bytes.length, old.length);
  try {
    // The file grows first, so that a full disk stops the write before any old byte is lost.
    for (let at = overlap; at < bytes.length; ) at += fs.writeSync(file, bytes, at, bytes.length - at, at);
    while (overwritten < overlap)
      overwritten += fs.writeSync(file, bytes, overwritten, overlap - overwritten, overwritten);
    fs.ftruncateSync(file, bytes.length);
  } catch (error) {
    fs.ftruncateSync(file, old.length);
    fs.writeSync(file, old, 0, overwritten, 0);
    throw error;
  }
}

/**
 * Gives an existing file new content, or on failure leaves it as it was. It stays the same file, with its links and
 * attributes. A watcher such as `node --watch` loses sight of a file that is swapped for another.
 */
export function writeInPlace(path: string, bytes: Buffer): void {
  const file = fs.openSync(path, 'r+');
  try {
    overwrite(file, bytes, fs.readFileSync(file));
  } finally {
    fs.closeSync(file);
  }
}

/** Writes a file whole or not at all, keeping its mode, owner and hard links. `path` has its symlinks resolved. */
export function saveFile(path: string, bytes: Buffer): void {
  const old = fs.statSync(path, { throwIfNoEntry: false });
  if (!old) {
    fs.mkdirSync(dirname(path), { recursive: true });
    swapIn(path, bytes);
    return;
  }
  fs.accessSync(path, fs.constants.W_OK);
  try {
    if (old.nlink === 1) return void swapIn(path, bytes, old);
  } catch (error) {
    if (!CANNOT_SWAP.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
  writeInPlace(path, bytes);
}
