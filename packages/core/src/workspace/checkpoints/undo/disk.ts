import type { Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { LIST, Opener } from '../opener.ts';
import { absolutePath, childPath, namesIn, statOf } from '../paths.ts';
import { readVersion } from '../read-version.ts';
import { isBytecodeCache, isRegenerated } from '../regenerated.ts';
import { lengthOf } from '../store/refs.ts';
import type { Store } from '../store/store.ts';
import { idOf, isUnkept, same, unkeptVersion, type Version } from '../version.ts';

/** A larger file is not copied just to find that it differs. If it has to go, it is moved into the store. */
const WORTH_COPYING_BYTES = 2 ** 26;

const folded = (path: string) => path.normalize().toLowerCase();

/** The paths of which another is the same but for letter case or accents. Some disks take such a pair for one file. */
function twinsAmong(paths: string[]): Set<string> {
  const counts = new Map<string, number>();
  for (const path of new Set(paths)) counts.set(folded(path), (counts.get(folded(path)) ?? 0) + 1);
  return new Set(paths.filter((path) => counts.get(folded(path)) !== 1));
}

/** What stands in the workspace now. It remembers what it reads, and so serves only until something is changed. */
export class Disk {
  readonly #store: Store;
  readonly #root: string;
  readonly #twins: Set<string>;
  readonly #opener = new Opener();
  readonly #versions = new Map<string, Version | undefined>();
  readonly #listings = new Map<string, string[]>();
  readonly #isOpenFolder = new Map<string, boolean>([['/', true]]);

  /** `paths` are those that will be asked about. */
  constructor(store: Store, root: string, paths: string[]) {
    this.#store = store;
    this.#root = root;
    this.#twins = twinsAmong(paths);
  }

  /** `likely` are versions that the path has had. A folder must be asked about before what is in it. */
  look(path: string, likely: (Version | undefined)[] = []): Version | undefined {
    if (!this.#versions.has(path)) this.#versions.set(path, this.#read(path, likely));
    return this.#versions.get(path);
  }

  /** The paths in a folder. None if it is no folder, or cannot be read. */
  children(folder: string): string[] {
    return this.#names(folder).map((name) => childPath(folder, name));
  }

  /** Undefined also if a link stands in place of one of its folders, since the path then names some other file. */
  stat(path: string): Stats | undefined {
    if (path !== '.' && !this.#enter(dirname(path))) return undefined;
    if (this.#twins.has(path) && !this.#names(dirname(path)).includes(basename(path))) return undefined;
    return statOf(absolutePath(this.#root, path));
  }

  /** Its version if it is a folder that tools make again. */
  asMadeByTools(path: string): Version | undefined {
    const stats = this.stat(path);
    if (!stats?.isDirectory()) return undefined;
    const absolute = absolutePath(this.#root, path);
    const listing = { absolute, names: this.#names(path) };
    if (isBytecodeCache(listing)) return unkeptVersion(stats, 'bytecode');
    return isRegenerated(listing) ? unkeptVersion(stats, 'regenerated') : undefined;
  }

  close(): void {
    this.#opener.close();
  }

  #read(path: string, likely: (Version | undefined)[]): Version | undefined {
    const stats = this.stat(path);
    if (!stats) return undefined;
    const absolute = absolutePath(this.#root, path);
    const refs = likely.flatMap((version) => (version?.type === 'file' ? version.ref : []));
    const sameSize = stats.isFile() ? refs.filter((ref) => lengthOf(ref) === stats.size) : [];
    // A file can go from being kept to being too large, and back.
    const unkept = likely.filter(isUnkept).findLast(({ id }) => id === idOf(stats));
    const asUnkept = unkept && unkeptVersion(stats, unkept.reason);
    if (asUnkept && (same(asUnkept, unkept) || !sameSize.length)) return asUnkept;
    if (stats.isDirectory()) return { type: 'folder', mode: this.#opener.trueMode(absolute, stats) };

    for (const ref of sameSize) this.#store.adopt(ref);
    if (stats.isFile() && stats.size > WORTH_COPYING_BYTES && !sameSize.length) return unkeptVersion(stats, 'size');
    return readVersion(this.#store, absolute, stats);
  }

  /** False unless it is a true folder. One that is not kept moves as a whole, so nothing in it counts by itself. */
  #enter(folder: string): boolean {
    let isOpen = this.#isOpenFolder.get(folder);
    if (isOpen === undefined) {
      const stats = this.stat(folder);
      isOpen = Boolean(stats?.isDirectory());
      if (stats && isOpen) this.#opener.open(absolutePath(this.#root, folder), stats, LIST);
      this.#isOpenFolder.set(folder, isOpen);
    }
    return isOpen && !isUnkept(this.#versions.get(folder));
  }

  #names(folder: string): string[] {
    let names = this.#listings.get(folder);
    if (!names) {
      try {
        names = this.#enter(folder) ? namesIn(absolutePath(this.#root, folder)) : [];
      } catch {
        names = [];
      }
      this.#listings.set(folder, names);
    }
    return names;
  }
}

/** Runs `work` with a view of the disk, and puts back any mode that looking had to change. */
export function withDisk<T>(store: Store, root: string, paths: string[], work: (disk: Disk) => T): T {
  const disk = new Disk(store, root, paths);
  try {
    return work(disk);
  } finally {
    disk.close();
  }
}
