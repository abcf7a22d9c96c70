// One project's stored contents, in DATA/checkpoints/PROJECT/packs. Small contents are appended to a pack that only
// this process writes. A large one is a pack by itself, which the disk can clone.
import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { statOf } from '../paths.ts';
import { sharedFolder } from './notes.ts';
import { hashOf, lengthOf, placeOf, refTo } from './refs.ts';

const MEGABYTE = 2 ** 20;
export const OWN_PACK_BYTES = MEGABYTE;
/** Space is freed a pack at a time, so none grows far past this. */
const FULL_PACK_BYTES = 32 * MEGABYTE;
const RESERVE_BYTES = MEGABYTE;
const HOUR_MS = 3_600_000;

export const isDiskFull = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT', 'EFBIG'].includes((error as NodeJS.ErrnoException).code ?? '');

const digestOf = (bytes: Buffer) => createHash('sha1').update(bytes).digest('base64url');

/** Feeds a file to `consume` a piece at a time, so that its size costs no memory. */
function readInPieces(path: fs.PathLike, consume: (piece: Buffer) => void): void {
  const buffer = Buffer.allocUnsafe(MEGABYTE / 4);
  const fd = fs.openSync(path, 'r');
  try {
    for (let size = fs.readSync(fd, buffer); size; size = fs.readSync(fd, buffer)) consume(buffer.subarray(0, size));
  } finally {
    fs.closeSync(fd);
  }
}

function digestOfFile(path: fs.PathLike): string {
  const hash = createHash('sha1');
  readInPieces(path, (piece) => hash.update(piece));
  return hash.digest('base64url');
}

export class Store {
  readonly folder: string;
  /** The bytes that this process has added. */
  added = 0;
  /** For each hash, a reference that is known to be good. */
  readonly #known = new Map<string, string>();
  /** The packs that those references lead to, with their sizes. */
  readonly #packSizes = new Map<string, number>();
  #writing: { pack: string; fd: number; size: number } | undefined;
  #verifiedAt: number | undefined;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Gets ready for writing. False if some of what was stored has gone since, so that nothing can be taken as kept. */
  open(): boolean {
    const packs = join(this.folder, 'packs');
    const changedAt = statOf(packs)?.mtimeMs;
    if (changedAt !== undefined && changedAt === this.#verifiedAt) return true;
    this.#verifiedAt = changedAt;
    for (const folder of [packs, sharedFolder(this.folder)]) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const isIntact = [...this.#packSizes].every(([pack, size]) => this.#sizeOnDisk(pack) >= size);
    if (!isIntact) this.forget([...this.#packSizes.keys()]);
    return isIntact;
  }

  /** For packs that have been pruned. */
  forget(packs: string[]): void {
    if (!packs.length) return;
    this.close();
    for (const pack of packs) this.#packSizes.delete(pack);
    for (const [hash, ref] of this.#known) if (!this.#packSizes.has(placeOf(ref).pack)) this.#known.delete(hash);
  }

  /** Notes content that is stored already, so that it is not stored again. False if its pack is lost or cut short. */
  adopt(ref: string): boolean {
    const { hash, pack, offset, length } = placeOf(ref);
    if ((this.#packSizes.get(pack) ?? -1) < offset + length) {
      const size = this.#sizeOnDisk(pack);
      if (size < offset + length) return false;
      this.#packSizes.set(pack, size);
      this.#markUsed(pack);
    }
    this.#known.set(hash, ref);
    return true;
  }

  /** A good reference to the same content, which may since have been stored again. Undefined if it is gone. */
  find(ref: string): string | undefined {
    return this.adopt(ref) ? ref : this.#known.get(hashOf(ref));
  }

  put(bytes: Buffer): string {
    const hash = digestOf(bytes);
    return this.#known.get(hash) ?? this.#append(hash, bytes);
  }

  putFile(path: fs.PathLike, stats: fs.Stats): string {
    if (stats.size < OWN_PACK_BYTES) return this.put(fs.readFileSync(path));
    const hash = digestOfFile(path);
    const ref = this.#known.get(hash) ?? refTo({ hash, pack: `packs/${hash}`, offset: 0, length: stats.size });
    return this.adopt(ref) ? ref : this.#clone(path, stats, hash);
  }

  /** What the log is made of. If the disk is full, the reserve makes room for it, and for the journal's line. */
  putJson(value: unknown): string {
    const bytes = Buffer.from(JSON.stringify(value));
    if (this.freeBytes < bytes.length + RESERVE_BYTES / 8) fs.rmSync(this.#reserve, { force: true });
    return this.put(bytes);
  }

  /** Undefined if it has been pruned or damaged. */
  get(ref: string): Buffer | undefined {
    const { hash, pack, offset, length } = placeOf(ref);
    if (this.#sizeOnDisk(pack) < offset + length) return undefined;
    const bytes = Buffer.allocUnsafe(length);
    const fd = fs.openSync(join(this.folder, pack), 'r');
    fs.readSync(fd, bytes, 0, length, offset);
    fs.closeSync(fd);
    return digestOf(bytes) === hash ? bytes : undefined;
  }

  /** What comes back has passed its checksum, so it is what `putJson` was given. */
  getJson<T>(ref: string): T | undefined {
    const bytes = ref ? this.get(ref) : undefined;
    return bytes && JSON.parse(bytes.toString());
  }

  /** Writes the content to a file. False if it has been pruned or damaged. */
  copyTo(ref: string, path: fs.PathLike): boolean {
    const { pack } = placeOf(ref);
    if (pack !== `packs/${hashOf(ref)}`) {
      const bytes = this.get(ref);
      if (bytes) fs.writeFileSync(path, bytes, { mode: 0o600 });
      return Boolean(bytes);
    }
    const source = join(this.folder, pack);
    if (this.#sizeOnDisk(pack) !== lengthOf(ref) || digestOfFile(source) !== hashOf(ref)) return false;
    fs.copyFileSync(source, path, fs.constants.COPYFILE_FICLONE);
    return true;
  }

  /** Where an undo puts a file or folder that it takes away and has no copy of. */
  asidePath(id: string): string {
    return join(this.folder, `aside-${id.replace(' ', '-')}`, 'item');
  }

  /** The bytes that may be stored before the disk gets too full for the user's own work. */
  get freeBytes(): number {
    const { bavail, blocks, bsize } = fs.statfsSync(this.folder);
    if (!blocks) return Number.POSITIVE_INFINITY;
    const headroom = Math.min(1024 * MEGABYTE, (blocks * bsize) / 20, (bavail * bsize) / 2);
    return bavail * bsize - headroom;
  }

  /** Sets some space by, so that a command which fills the disk can still be recorded and undone. */
  fillReserve(): void {
    if (this.freeBytes < 2 * RESERVE_BYTES || statOf(this.#reserve)) return;
    fs.writeFileSync(this.#reserve, Buffer.alloc(RESERVE_BYTES), { mode: 0o600 });
  }

  close(): void {
    if (this.#writing) fs.closeSync(this.#writing.fd);
    this.#writing = undefined;
  }

  get #reserve(): string {
    return join(sharedFolder(this.folder), 'reserve');
  }

  #sizeOnDisk(pack: string): number {
    const stats = statOf(join(this.folder, pack));
    return stats?.isFile() ? stats.size : -1;
  }

  /** Pruning takes the packs that have been unused for longest. */
  #markUsed(pack: string): void {
    const path = join(this.folder, pack);
    const now = new Date();
    if (now.getTime() - (statOf(path)?.mtimeMs ?? 0) > HOUR_MS) fs.utimesSync(path, now, now);
  }

  #remember(hash: string, pack: string, offset: number, length: number): string {
    const ref = refTo({ hash, pack, offset, length });
    this.#known.set(hash, ref);
    this.#packSizes.set(pack, offset + length);
    this.added += length;
    return ref;
  }

  #append(hash: string, bytes: Buffer): string {
    if ((this.#writing?.size ?? 0) >= FULL_PACK_BYTES) this.close();
    if (!this.#writing) {
      const pack = `packs/${randomUUID().slice(0, 8)}`;
      this.#writing = { pack, fd: fs.openSync(join(this.folder, pack), 'wx', 0o600), size: 0 };
    }
    const { pack, fd, size } = this.#writing;
    let written = 0;
    while (written < bytes.length) written += fs.writeSync(fd, bytes, written, bytes.length - written, size + written);
    this.#writing.size += bytes.length;
    return this.#remember(hash, pack, size, bytes.length);
  }

  #clone(path: fs.PathLike, stats: fs.Stats, hashBefore: string): string {
    const copy = join(this.folder, 'packs', randomUUID().slice(0, 8));
    fs.copyFileSync(path, copy, fs.constants.COPYFILE_FICLONE);
    fs.chmodSync(copy, 0o600);
    // A file that is being written to may no longer be what was hashed.
    const isUnchanged = fs.statSync(path, { throwIfNoEntry: false })?.ctimeMs === stats.ctimeMs;
    const hash = isUnchanged ? hashBefore : digestOfFile(copy);
    const { size } = fs.statSync(copy);
    fs.renameSync(copy, join(this.folder, 'packs', hash));
    return this.#remember(hash, `packs/${hash}`, 0, size);
  }
}
