// A copy of each repository, in case a command deletes it. Objects never change, so they are hard links and cost no space.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { idOf, statOf } from './version.ts';

const OBJECTS = /\/objects\/([\da-f]{2}|pack)$/;
const SPARED = /\.lock$|^(tmp_|lfs$|fsmonitor)/;
/** Where hard links are impossible, because the store is on another disk. */
const COPY_LIMIT = 256 * 2 ** 20;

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

  /** After it. If the repository is gone or is another, this puts the copy out of the reach of updates and says where. */
  rescue(): string | undefined {
    if (!this.#objects || this.#objects === this.#identity() || !fs.existsSync(this.#copy)) return undefined;
    const kept = `${this.#copy}-${Date.now()}`;
    fs.renameSync(this.#copy, kept);
    this.#objects = '';
    return kept;
  }

  #identity(): string {
    const objects = statOf(`${this.#source}/objects`);
    const whole = objects && ['HEAD', 'refs'].every((name) => fs.existsSync(`${this.#source}/${name}`));
    return whole && fs.readdirSync(`${this.#source}/objects`).length ? idOf(objects) : '';
  }

  #mirror(from: string, to: string): void {
    const stats = statOf(from);
    const stamp = `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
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

/** Whatever a later repository holds stays, apart from its refs and index. */
export function restoreRepository(copy: string, target: string): void {
  fs.cpSync(copy, target, { recursive: true, filter: (_, to) => !OBJECTS.test(dirname(to)) || !fs.existsSync(to) });
}
