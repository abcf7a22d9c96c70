// A copy of each repository, in case a command deletes it. Objects never change, so they are hard links and cost no space.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { type Change, idOf, statOf } from './version.ts';

const OBJECTS = /\/objects\/([\da-f]{2}|pack)$/;
const SPARED = /\.lock$|^(tmp_|lfs$|fsmonitor)/;
/** Where hard links are impossible, because the store is on another disk. */
const COPY_LIMIT = 256 * 2 ** 20;

const stampOf = (stats?: fs.Stats) => `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;

export class GitCopy {
  readonly #source: string;
  readonly #copy: string;
  readonly #stamps = new Map<string, string>();
  #objects = '';
  #copied = 0;

  constructor(source: string, copy: string) {
    [this.#source, this.#copy] = [source, copy];
  }

  /** Before a command. */
  update(): void {
    this.#objects = this.#identity();
    if (!this.#objects) return;
    if (fs.mkdirSync(this.#copy, { recursive: true, mode: 0o700 })) this.#stamps.clear();
    fs.utimesSync(this.#copy, new Date(), new Date());
    this.#mirror(this.#source, this.#copy);
  }

  /** After it. If the repository is gone, is another or has lost objects, the copy is put out of the reach of updates. */
  rescue(): Pick<Change, 'rescued' | 'damaged'> | undefined {
    if (!this.#objects || !fs.existsSync(this.#copy)) return undefined;
    const whole = this.#objects === this.#identity();
    if (whole && !this.#lostObjects()) return undefined;
    const rescued = `${this.#copy}-${Date.now()}`;
    fs.renameSync(this.#copy, rescued);
    this.#objects = '';
    return { rescued, damaged: whole || undefined };
  }

  /** Git itself removes objects only once it has written them into a new pack. */
  #lostObjects(): boolean {
    const names = (folder: string) =>
      fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => !/\.(?!pack$|idx$)/.test(name)) : [];
    const differences = (from: string, to: string, name: string) =>
      names(`${from}/objects/${name}`).some((file) => !fs.existsSync(`${to}/objects/${name}/${file}`));
    const touched = names(`${this.#copy}/objects`).filter(
      (name) =>
        name !== 'info' &&
        this.#stamps.get(`${this.#source}/objects/${name}`) !== stampOf(statOf(`${this.#source}/objects/${name}`)),
    );
    return (
      touched.some((name) => differences(this.#copy, this.#source, name)) &&
      !differences(this.#source, this.#copy, 'pack')
    );
  }

  #identity(): string {
    const objects = statOf(`${this.#source}/objects`);
    const whole = objects && ['HEAD', 'refs'].every((name) => fs.existsSync(`${this.#source}/${name}`));
    return whole && fs.readdirSync(`${this.#source}/objects`).length ? idOf(objects) : '';
  }

  #mirror(from: string, to: string): void {
    const stats = statOf(from);
    const stamp = stampOf(stats);
    const linked = OBJECTS.test(dirname(from));
    const unchanged = this.#stamps.get(from) === stamp;
    if (!stats || (unchanged && (stats.isFile() || OBJECTS.test(from)))) return;
    try {
      if (stats.isFile()) this.#take(from, to, linked, stats.size);
      if (stats.isDirectory()) {
        const names = new Set(fs.readdirSync(from).filter((name) => !SPARED.test(name)));
        if (!unchanged) fs.mkdirSync(to, { recursive: true });
        const present = new Set(unchanged ? [] : fs.readdirSync(to));
        for (const name of present) if (!names.has(name)) fs.rmSync(join(to, name), { recursive: true, force: true });
        for (const name of names)
          if (!(OBJECTS.test(from) && present.has(name))) this.#mirror(join(from, name), join(to, name));
      }
      if (!linked && Date.now() - stats.ctimeMs > 50) this.#stamps.set(from, stamp);
    } catch {
      // Git is at work there, or it cannot be read. The next command tries again.
    }
  }

  #take(from: string, to: string, linked: boolean, size: number): void {
    try {
      if (linked) return fs.linkSync(from, to);
    } catch {
      this.#copied += size;
      if (this.#copied > COPY_LIMIT) return;
    }
    fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
  }
}

/** Where the repository that has meanwhile been made in its place is put. */
export const replacedBy = (copy: string): string => `${copy}-replaced`;

export function restoreRepository(copy: string, target: string, damaged = false): void {
  if (!damaged && fs.existsSync(`${target}/HEAD`)) fs.cpSync(target, replacedBy(copy), { recursive: true });
  const part = damaged ? '/objects' : '';
  fs.cpSync(copy + part, target + part, {
    recursive: true,
    filter: (_, to) => !OBJECTS.test(dirname(to)) || !fs.existsSync(to),
  });
}
