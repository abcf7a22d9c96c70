import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { findRepository } from '../../base/git.ts';
import { isUnder, movePaths } from '../../base/paths.ts';
import { walk } from '../walk.ts';
import { copyRepository } from './copy-repository.ts';
import { FolderPlan } from './folder-plan.ts';

/** Files of an installation that can spell out the project's path, as an editable Python package's do. */
const POINTERS = /\/bin\/[^/]+$|\.(pth|egg-link)$|\/__editable__[^/]*$|\/pyvenv\.cfg$/;
/** A larger file in an installation's scaffold is a program or a library. */
const LARGEST_POINTER_BYTES = 2 ** 16;
/** Other attempts share the thread, and so does the user's interrupt. */
const LONGEST_STRETCH_MS = 20;
/** The file cannot be read, has just gone, or has a name that is not UTF-8. */
const PASSED_OVER = ['EACCES', 'ENOENT'];

class TreeCopier {
  readonly #source: string;
  readonly #target: string;
  readonly #plan: FolderPlan;
  /** The paths that stay where they are, with a link to each in the copy. */
  readonly #linked: string[] = [];

  constructor(source: string, target: string, data: string) {
    this.#source = source;
    this.#target = target;
    this.#plan = new FolderPlan(source, data);
  }

  async run(signal?: AbortSignal): Promise<void> {
    let stretchBegan = Date.now();
    for (const { path: folder, entries } of walk(this.#source, (path, isIgnored) => this.#enters(path, isIgnored))) {
      const mode = fs.statSync(`${this.#source}/${folder}`, { throwIfNoEntry: false })?.mode ?? 0;
      fs.mkdirSync(`${this.#target}/${folder}`);
      fs.chmodSync(`${this.#target}/${folder}`, mode | 0o700);
      for (const entry of entries) {
        this.#copyIfReadable(folder + entry.name, entry);
        if (Date.now() - stretchBegan < LONGEST_STRETCH_MS) continue;
        await setImmediate();
        signal?.throwIfAborted();
        stretchBegan = Date.now();
      }
    }
    this.#makeLinks();
  }

  #enters(path: string, isIgnored: boolean): boolean {
    const treatment = this.#plan.treatmentOf(path, isIgnored);
    if (treatment === 'link') this.#linked.push(path);
    return treatment === 'copy';
  }

  #copyIfReadable(path: string, entry: fs.Dirent): void {
    const repository = entry.name === '.git' && findRepository(`${this.#source}/${dirname(path)}`);
    if (repository) return copyRepository(repository, `${this.#target}/${path}`);
    try {
      if (entry.isSymbolicLink()) this.#copyLink(path);
      else if (entry.isFile()) this.#copyFile(path);
    } catch (error) {
      if (!PASSED_OVER.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }

  #copyLink(path: string): void {
    const link = `${this.#source}/${path}`;
    const written = fs.readlinkSync(link);
    const absolute = resolve(dirname(link), written);
    // A relative link out of the project would lead nowhere from the copy.
    const leadsTo = isUnder(absolute, this.#source) ? this.#translate(written) : absolute;
    fs.symlinkSync(leadsTo, `${this.#target}/${path}`);
  }

  #copyFile(path: string): void {
    const from = `${this.#source}/${path}`;
    const to = `${this.#target}/${path}`;
    const { size, mode, atime, mtime } = fs.statSync(from);
    const isInScaffold = this.#plan.isScaffold(dirname(path));
    const isLarge = size > LARGEST_POINTER_BYTES;
    if (isInScaffold && !isLarge && POINTERS.test(from)) {
      // As Latin-1, any bytes survive. The two paths are spelled in it too.
      const asBytes = (text: string) => Buffer.from(text).toString('latin1');
      const text = movePaths(fs.readFileSync(from, 'latin1'), asBytes(this.#source), asBytes(this.#target));
      fs.writeFileSync(to, text, { encoding: 'latin1', mode });
    } else if (isInScaffold && isLarge && !this.#plan.isWhole(dirname(path))) {
      this.#linked.push(path);
    } else {
      fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
      // Build tools go by these.
      fs.utimesSync(to, atime, mtime);
    }
  }

  #makeLinks(): void {
    for (const path of this.#linked) fs.symlinkSync(`${this.#source}/${path}`, `${this.#target}/${path}`);
    if (!fs.existsSync(`${this.#target}/.git/info`)) return;
    // A pattern such as `data/` does not match the link that stands for that folder.
    const patterns = this.#linked.filter((path) => !this.#plan.isScaffold(dirname(path))).map((path) => `/${path}\n`);
    fs.appendFileSync(`${this.#target}/.git/info/exclude`, `\n${patterns.join('')}`);
  }

  #translate(text: string): string {
    return movePaths(text, this.#source, this.#target);
  }
}

/** Copies a project to `target`, which must not exist yet. Tarn's own folder, `data`, is left out. */
export function copyTree(source: string, target: string, data: string, signal?: AbortSignal): Promise<void> {
  return new TreeCopier(source, target, data).run(signal);
}
