import type { Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { ITSELF, type Watch, watchFolder } from './inotify.ts';

/** Looking at all of a smaller tree costs less than setting up watches does. */
const SMALL_TREE = 500;
/** Past this many changed names a folder is listed afresh, so that an idle session does not collect them for ever. */
const MOST_NAMES = 2000;
/** What Node puts in a name that is not UTF-8. */
const GARBLED = '\ufffd';

const NO_NAMES: ReadonlySet<string> = new Set();

/** For each folder, the names in it that have changed, or that lead to something that has. */
export type Trail = Map<string, Set<string>>;

/** Adds the way to an absolute path. */
function extend(trail: Trail, path: string): void {
  for (let below = path; below !== '/'; below = dirname(below)) {
    const names = trail.get(dirname(below));
    if (names) return void names.add(basename(below));
    trail.set(dirname(below), new Set([basename(below)]));
  }
}

/**
 * Tells someone who keeps a picture of a tree where to look for changes. A folder that cannot be watched, or whose
 * events may have been lost, is simply listed whole. With no watches at all, that makes a full walk.
 */
export class TreeWatch {
  readonly #watches = new Map<string, { watch: Watch; inode: number }>();
  /** The folders whose events cannot be relied on until they have been listed again. */
  readonly #unsure = new Set<string>();
  #heard = new Map<string, Set<string>>();
  #isClosed = false;

  /** Whether any folder is watched. */
  get isActive(): boolean {
    return this.#watches.size > 0;
  }

  /** The share of the folders that the next look must list whole. */
  get unsureShare(): number {
    return this.isActive ? Math.min(1, this.#unsure.size / this.#watches.size) : 1;
  }

  has(folder: string): boolean {
    return this.#watches.has(folder);
  }

  /** Call just before listing a folder whole, with the number of entries in the tree so far. True if it is now watched. */
  add(folder: string, stats: Stats, treeSize: number): boolean {
    this.forget(folder);
    const onEvent = (name: string) => this.#watches.get(folder)?.watch === watch && this.#hear(folder, name);
    const onLost = () => {
      this.#watches.delete(folder);
      this.#unsure.add(folder);
    };
    const isWanted = !this.#isClosed && (this.isActive || treeSize >= SMALL_TREE);
    const watch: Watch | undefined = isWanted ? watchFolder(folder, stats, onEvent, onLost) : undefined;
    if (watch) this.#watches.set(folder, { watch, inode: stats.ino });
    else this.#unsure.add(folder);
    return watch !== undefined;
  }

  /** For a folder that has left the picture. */
  forget(folder: string): void {
    this.#watches.get(folder)?.watch.close();
    this.#watches.delete(folder);
    this.#unsure.delete(folder);
  }

  /** Has the next look list a folder whole. */
  distrust(folder: string): void {
    this.#unsure.add(folder);
  }

  /** The absolute paths that have been heard of since the last call. Wait for `allEventsHeard` first. */
  takeChanged(): string[] {
    const paths = [...this.#heard].flatMap(([folder, names]) => Array.from(names, (name) => `${folder}/${name}`));
    this.#heard = new Map();
    // Another folder may have that name now.
    for (const path of paths) if (this.#watches.has(path)) this.#unsure.add(path);
    return paths;
  }

  /** The way to these paths, and to each folder that must be listed whole. */
  trailTo(paths: Iterable<string>): Trail {
    const trail: Trail = new Map();
    if (this.isActive) for (const path of [...paths, ...this.#unsure]) extend(trail, path);
    return trail;
  }

  /** The only names in a folder that need a look. Undefined if it must be listed whole. */
  namesToVisit(trail: Trail, folder: string, stats: Stats): ReadonlySet<string> | undefined {
    const isCovered = this.#watches.get(folder)?.inode === stats.ino && !this.#unsure.has(folder);
    return isCovered ? (trail.get(folder) ?? NO_NAMES) : undefined;
  }

  /** From now on every folder is listed whole. */
  close(): void {
    this.#isClosed = true;
    for (const folder of this.#watches.keys()) this.forget(folder);
  }

  #hear(folder: string, name: string): void {
    const names = this.#heard.get(folder) ?? new Set();
    if (name === ITSELF || name.includes(GARBLED) || names.size >= MOST_NAMES) this.#unsure.add(folder);
    else this.#heard.set(folder, names.add(name));
  }
}
