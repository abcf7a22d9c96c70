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

function overwrite(path: string, bytes: Buffer, oldSize: number): void {
  try {
    // The file grows first, so that a full disk stops the write before any old byte is lost.
    fs.appendFileSync(path, bytes.subarray(oldSize));
  } catch (error) {
    fs.truncateSync(path, oldSize);
    throw error;
  }
  fs.writeFileSync(path, bytes.subarray(0, oldSize), { flag: 'r+' });
  fs.truncateSync(path, bytes.length);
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
  overwrite(path, bytes, old.size);
}
