// Makes the workspace what a list of changes says. Killed at any instant, it leaves each path as it was, as it should
// be, or beside a file named `.tarn-undo-…` by which the next run knows to finish it.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { projectName } from '../../../base/paths.ts';
import { messageOf } from '../../../protocol/failure.ts';
import { ALTER, LIST, Opener } from '../opener.ts';
import { absolutePath, namesIn, onDisk, outerFirst, statOf } from '../paths.ts';
import { hashOf } from '../store/refs.ts';
import { isDiskFull, OWN_PACK_BYTES, type Store } from '../store/store.ts';
import { type Change, type FileVersion, isUnkept, modeOf, type Unkept } from '../version.ts';

export interface Failure {
  path: string;
  /** `pruned` if the content is no longer in the store. After `full`, another try can succeed. */
  kind: 'pruned' | 'full' | 'disk';
  reason: string;
}

export const NOT_IN_STORE = 'its content is no longer in the store';

class MissingContent extends Error {}

/** Where a file's new content waits until it is whole. */
export function stagingPath(absolute: string): string {
  return join(dirname(absolute), `.tarn-undo-${projectName(absolute).split('-').at(-1)}`);
}

/** Where something that is not kept waits between its two places in the workspace. */
const parkingPath = (root: string, { id }: Unkept): string => join(root, `.tarn-undo-${id.replace(' ', '-')}`);

function failureOf(path: string, error: unknown): Failure {
  if (error instanceof MissingContent) return { path, kind: 'pruned', reason: NOT_IN_STORE };
  if (isDiskFull(error)) return { path, kind: 'full', reason: 'the disk is full' };
  const isOccupied = (error as NodeJS.ErrnoException).code === 'ENOTEMPTY';
  return { path, kind: 'disk', reason: isOccupied ? 'other files are in it' : messageOf(error) };
}

/** Between disks it copies, and removes the original only once the copy is whole. */
function move(from: string, to: string): void {
  try {
    fs.renameSync(onDisk(from), onDisk(to));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    const staging = stagingPath(to);
    if (!statOf(to)) {
      fs.rmSync(staging, { recursive: true, force: true });
      fs.cpSync(from, staging, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
      fs.renameSync(staging, to);
    }
    fs.rmSync(from, { recursive: true });
  }
}

/** What root creates in a user's project should belong to that user. */
function adoptOwner(path: string, model: fs.Stats | undefined): void {
  if (process.getuid?.() !== 0 || !model || (model.uid === 0 && model.gid === 0)) return;
  try {
    fs.lchownSync(onDisk(path), model.uid, model.gid);
  } catch {
    // Some disks, and some containers, have no such owner to give.
  }
}

export const isSocketOrPipe = (stats: fs.Stats | undefined): boolean => Boolean(stats?.isSocket() || stats?.isFIFO());

/** Whether it is still the same file afterwards. That matters to its other hard links, and to programs that watch it. */
function isWrittenInPlace({ shared, gitDir }: Change, current: fs.Stats): boolean {
  const user = process.getuid?.();
  if (!current.isFile() || (user !== 0 && current.uid !== user)) return false;
  if (shared) return true;
  // A program that is running cannot be written to.
  const isProgram = (current.mode & 0o111) !== 0;
  return current.nlink === 1 && current.size < OWN_PACK_BYTES && !gitDir && !isProgram;
}

class Applier {
  readonly #store: Store;
  readonly #root: string;
  readonly #opener = new Opener();
  /** Folders that have been found to be true ones, with no link on the way to them. */
  readonly #reached = new Map<string, fs.Stats>();
  /** For the id of what is not kept, where it has been put back. */
  readonly #broughtBack = new Map<string, string>();
  readonly #failures = new Map<string, Failure>();

  constructor(store: Store, root: string) {
    this.#store = store;
    this.#root = root;
  }

  run(changes: Change[]): Failure[] {
    const ordered = changes.toSorted((a, b) => outerFirst(a.path, b.path));
    const arriving = new Set(changes.flatMap(({ after }) => (isUnkept(after) ? after.id : [])));
    try {
      // Removals come first: they free space, and a name that differs only in its letter case.
      for (const change of ordered.toReversed()) this.#attempt(change, (path) => this.#remove(change, path, arriving));
      for (const change of ordered) this.#attempt(change, (path) => this.#create(change, path));
    } finally {
      this.#opener.close();
    }
    return [...this.#failures.values()];
  }

  #attempt({ path }: Change, work: (absolute: string) => void): void {
    try {
      if (!this.#failures.has(path)) work(absolutePath(this.#root, path));
    } catch (error) {
      this.#failures.set(path, failureOf(path, error));
    }
  }

  /** Makes sure of a folder, and creates it if it is missing. */
  #reach(folder: string): fs.Stats {
    const known = this.#reached.get(folder);
    if (known) return known;
    if (folder !== this.#root && folder !== '/') this.#reach(dirname(folder));
    if (!statOf(folder)) this.#makeFolder(folder, 0o777);
    const stats = fs.lstatSync(onDisk(folder));
    if (!stats.isDirectory()) throw new Error('a link or a file stands in place of its folder');
    this.#opener.open(folder, stats, LIST);
    this.#reached.set(folder, stats);
    return stats;
  }

  #openParent(path: string): fs.Stats {
    const stats = this.#reach(dirname(path));
    this.#opener.open(dirname(path), stats, ALTER);
    return stats;
  }

  #makeFolder(path: string, mode: number): void {
    const parent = this.#openParent(path);
    fs.mkdirSync(onDisk(path), { mode });
    adoptOwner(path, parent);
  }

  #remove({ before, after }: Change, path: string, arriving: Set<string>): void {
    const staysOfItsKind = before?.type === after?.type && (after?.type === 'file' || after?.type === 'folder');
    if (!before || staysOfItsKind) return;
    this.#openParent(path);
    if (isUnkept(before)) {
      const to = arriving.has(before.id) ? parkingPath(this.#root, before) : this.#store.asidePath(before.id);
      fs.mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
      if (arriving.has(before.id)) this.#openParent(to);
      // Hard links share an id, and the first of them has gone there already.
      if (statOf(to)?.ino === fs.lstatSync(onDisk(path)).ino) fs.unlinkSync(onDisk(path));
      else move(path, to);
    } else if (before.type === 'folder') {
      this.#removeEmptyFolder(path);
    } else {
      fs.unlinkSync(onDisk(path));
    }
  }

  /** Never recursively: a folder goes only if all that was in it has gone. Sockets and pipes hold no data. */
  #removeEmptyFolder(path: string): void {
    this.#opener.open(path, this.#reach(path), ALTER);
    for (const child of namesIn(path).map((name) => `${path}/${name}`))
      if (isSocketOrPipe(statOf(child))) fs.unlinkSync(onDisk(child));
    fs.rmdirSync(onDisk(path));
    this.#reached.delete(path);
    this.#opener.forget(path);
  }

  #create(change: Change, path: string): void {
    const { before, after } = change;
    if (!after) return;
    if (after.type === 'folder') return this.#setFolder(path, after.mode);
    const parent = this.#openParent(path);
    const current = statOf(path);
    const replacesFile = before?.type === 'file' && after.type === 'file';
    if (isSocketOrPipe(current)) fs.unlinkSync(onDisk(path));
    else if (current && !replacesFile) throw new Error('something else stands in its place');

    if (after.type === 'file') {
      this.#writeFile(change, after, path, replacesFile ? current : undefined, parent);
    } else if (after.type === 'link') {
      fs.symlinkSync(onDisk(after.target), onDisk(path));
      adoptOwner(path, parent);
    } else {
      this.#bringBack(after, path);
    }
  }

  #bringBack(version: Unkept, path: string): void {
    const twin = this.#broughtBack.get(version.id);
    const source = [parkingPath(this.#root, version), this.#store.asidePath(version.id)].find(statOf);
    if (twin) fs.linkSync(onDisk(twin), onDisk(path));
    else if (source) move(source, path);
    else throw new MissingContent();
    this.#broughtBack.set(version.id, path);
  }

  /** It stays open until all that belongs in it is there. */
  #setFolder(path: string, mode: number): void {
    if (isSocketOrPipe(statOf(path))) fs.unlinkSync(onDisk(path));
    if (!statOf(path)) this.#makeFolder(path, ALTER);
    if (path !== this.#root) this.#reach(dirname(path));
    this.#reach(path);
    fs.chmodSync(onDisk(path), mode | ALTER);
    this.#reached.set(path, fs.lstatSync(onDisk(path)));
    if ((mode & ALTER) === ALTER) this.#opener.forget(path);
    else this.#opener.closeWith(path, mode);
  }

  #writeFile(
    change: Change,
    version: FileVersion,
    path: string,
    current: fs.Stats | undefined,
    parent: fs.Stats,
  ): void {
    const { before, shared, ignored } = change;
    const hasContent = before?.type === 'file' && hashOf(before.ref) === hashOf(version.ref);
    const staging = stagingPath(path);
    if (current && hasContent && (shared || current.nlink === 1)) {
      fs.chmodSync(onDisk(path), version.mode);
      // A run that was cut short may have left only the mode to set.
      fs.rmSync(onDisk(staging), { force: true });
      return;
    }
    this.#stage(version, staging);
    if (current && isWrittenInPlace(change, current)) {
      fs.chmodSync(onDisk(path), modeOf(current) | 0o200);
      fs.copyFileSync(onDisk(staging), onDisk(path), fs.constants.COPYFILE_FICLONE);
      adoptOwner(path, current);
      fs.chmodSync(onDisk(path), version.mode);
      fs.unlinkSync(onDisk(staging));
    } else {
      adoptOwner(staging, current ?? parent);
      fs.chmodSync(onDisk(staging), version.mode);
      fs.renameSync(onDisk(staging), onDisk(path));
    }
    // Sources must look new to a build tool, and what it built must not. Data is best left with its own date too.
    if (ignored && version.mtime) fs.utimesSync(onDisk(path), new Date(), version.mtime / 1000);
  }

  #stage({ ref }: FileVersion, staging: string): void {
    // One from a run that was cut short marks the file beside it as half written, so it stays until that is whole.
    const leftOver = statOf(staging);
    if (leftOver?.isFile() && leftOver.nlink === 1) fs.chmodSync(onDisk(staging), 0o600);
    else if (leftOver) fs.unlinkSync(onDisk(staging));
    try {
      if (!this.#store.copyTo(ref, onDisk(staging))) throw new MissingContent();
    } catch (error) {
      if (!leftOver) fs.rmSync(onDisk(staging), { force: true });
      throw error;
    }
  }
}

/** Each `before` must be what is there now. Gives the changes that could not be made, with the reason. */
export function applyChanges(store: Store, root: string, changes: Change[]): Failure[] {
  return new Applier(store, root).run(changes);
}
