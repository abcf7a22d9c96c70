// Contents live in append-only packs: DATA/checkpoints/PROJECT/GENERATION/PACK. Each process writes a pack of its own,
// and a reference says where its bytes are, so there is no index to lock or to tear. Space is freed a generation at a time.
import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';

export const LIMITS = { generation: 2 * 2 ** 30, total: 5 * 2 ** 30, days: 30 };

const list = (folder: string) =>
  fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => join(folder, name)) : [];
const stat = (path: string) => fs.statSync(path, { throwIfNoEntry: false });
const sizeOf = (folder: string) => list(folder).reduce((sum, file) => sum + (stat(file)?.size ?? 0), 0);
const digest = (bytes: Buffer) => createHash('sha1').update(bytes).digest('base64url');

/** A reference reads HASH:PACK:OFFSET:LENGTH. */
export const hashOf = (ref: string): string => ref.slice(0, ref.indexOf(':'));

export class Store {
  readonly folder: string;
  readonly #known = new Map<string, string>();
  #generation = '';
  #pack: { name: string; fd: number; size: number } | undefined;
  #size = 0;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Makes sure that there is a generation with room. True if it is another than before, and so holds nothing known. */
  open(): boolean {
    const now = new Date();
    const usable = this.#generation && this.#size < LIMITS.generation && fs.existsSync(this.#path());
    if (!usable) {
      this.close();
      this.#known.clear();
      const newest = list(this.folder)
        .filter((path) => /\/g\d+$/.test(path))
        .sort()
        .at(-1);
      this.#size = newest ? sizeOf(newest) : 0;
      const fresh = !newest || this.#size >= LIMITS.generation;
      [this.#generation, this.#size] = fresh
        ? [`g${now.getTime()}`, 0]
        : [newest.slice(this.folder.length + 1), this.#size];
      fs.mkdirSync(this.#path(), { recursive: true, mode: 0o700 });
    }
    fs.utimesSync(this.#path(), now, now);
    if (!usable) this.#prune();
    return !usable;
  }

  /** The last snapshot that any session took, from which the next one need read only what has changed. */
  get latest(): string {
    return fs.existsSync(this.#path('latest')) ? fs.readFileSync(this.#path('latest'), 'utf8') : '';
  }

  set latest(ref: string) {
    fs.writeFileSync(this.#path('latest'), ref, { mode: 0o600 });
  }

  /** Notes content that is stored already. False if its pack has since been lost or cut short. */
  adopt(ref: string, sizes: Map<string, number>): boolean {
    const [hash = '', pack = '', offset, length] = ref.split(':');
    if (!sizes.has(pack))
      sizes.set(pack, pack.startsWith(`${this.#generation}/`) ? (stat(join(this.folder, pack))?.size ?? -1) : -1);
    return Number(offset) + Number(length) <= (sizes.get(pack) ?? -1) && Boolean(this.#known.set(hash, ref));
  }

  put(bytes: Buffer): string {
    const hash = digest(bytes);
    let ref = this.#known.get(hash);
    if (ref) return ref;
    if (!this.#pack) {
      const name = `${this.#generation}/${randomUUID().slice(0, 8)}`;
      this.#pack = { name, fd: fs.openSync(join(this.folder, name), 'wx', 0o600), size: 0 };
    }
    const pack = this.#pack;
    for (let done = 0; done < bytes.length; )
      done += fs.writeSync(pack.fd, bytes, done, bytes.length - done, pack.size + done);
    ref = `${hash}:${pack.name}:${pack.size}:${bytes.length}`;
    pack.size += bytes.length;
    this.#size += bytes.length;
    this.#known.set(hash, ref);
    return ref;
  }

  /** Undefined if it has been pruned or damaged. */
  get(ref: string): Buffer | undefined {
    const [hash, pack = '', offset, length] = ref.split(':');
    if (!stat(join(this.folder, pack))?.isFile()) return undefined;
    const [fd, bytes] = [fs.openSync(join(this.folder, pack), 'r'), Buffer.allocUnsafe(Number(length))];
    fs.readSync(fd, bytes, 0, bytes.length, Number(offset));
    fs.closeSync(fd);
    return digest(bytes) === hash ? bytes : undefined;
  }

  putJson(value: unknown): string {
    return this.put(Buffer.from(JSON.stringify(value)));
  }

  /** What comes back has passed its checksum, so it is what `putJson` was given. */
  getJson<T>(ref: string): T | undefined {
    const bytes = ref ? this.get(ref) : undefined;
    return bytes && JSON.parse(bytes.toString());
  }

  close(): void {
    if (this.#pack) fs.closeSync(this.#pack.fd);
    this.#pack = undefined;
  }

  #path(name = ''): string {
    return join(this.folder, this.#generation, name);
  }

  /** Across all projects, the least recently used go first. */
  #prune(): void {
    const all = list(dirname(this.folder))
      .flatMap(list)
      .map((path) => ({ path, used: stat(path)?.mtimeMs ?? 0 }));
    let total = 0;
    for (const { path, used } of all.sort((a, b) => b.used - a.used)) {
      total += sizeOf(path);
      const spare = total > LIMITS.total || Date.now() - used > LIMITS.days * 86_400_000;
      if (spare && path !== this.#path()) fs.rmSync(path, { recursive: true, force: true });
    }
  }
}
