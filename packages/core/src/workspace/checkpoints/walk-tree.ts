// Brings a tree up to date. That costs one `lstat` for each entry, and reads only the files that have changed.
import { lstatSync, type Stats } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { Coverage } from './coverage.ts';
import { LIST, Opener } from './opener.ts';
import { absolutePath, childPath, namesIn, onDisk, statOf } from './paths.ts';
import { readVersion } from './read-version.ts';
import { lengthOf } from './store/refs.ts';
import { OWN_PACK_BYTES, type Store } from './store/store.ts';
import { matches, type Node, type Stamp, stampOf, type Tree } from './tree.ts';
import { type Change, idOf, isUnkept, modeOf, same, type Unkept, unkeptVersion, type Version } from './version.ts';

const BUSY_MS = 40;
/** File times come from a clock that can lag by this much. */
export const CLOCK_LAG_MS = 20;
/** Even when the limit is reached, a walk finds this share of it for what is new, so small files are always kept. */
const SPARE_SHARE = 1 / 8;

export interface WalkOptions {
  /** What was decided about each folder in an earlier session is decided again. */
  reconsiders?: boolean;
  /** Does not list a folder whose times have not changed, and passes over such a folder of git objects altogether. */
  quick?: boolean;
  /** Walks these folders, and not the whole tree. */
  only?: string[];
  signal?: AbortSignal;
  /** Told how many bytes are about to be read. */
  onReading?(bytes: number): void;
}

export interface Walked {
  changes: Change[];
  /** The folders with an entry that could not be looked at. */
  blind: string[];
  /** Whether `quick` made a difference. */
  passedOver: boolean;
}

interface Entry {
  path: string;
  absolute: string;
  stats: Stats;
  /** Taken when it was looked at, since a stamp can be trusted only if the change that it shows was past by then. */
  stamp: Stamp | undefined;
  known: Node | undefined;
}

interface Folder extends Entry {
  siblings: string[];
  /** It is in an ignored folder that has been found small enough. */
  admitted: boolean;
}

const unkeptById = (tree: Tree) => new Map(Array.from(tree.unkept.values(), (version) => [version.id, version]));

class Walk {
  readonly #tree: Tree;
  readonly #store: Store;
  readonly #coverage: Coverage;
  readonly #options: WalkOptions;
  readonly #opener = new Opener();
  /** What is not kept stays so wherever it is moved, or a move would look like a deletion beside new files. */
  readonly #unkept: Map<string, Unkept>;
  readonly #folders: Folder[] = [];
  /** They wait until the rest has had its share of the limit. */
  readonly #newIgnoredFolders: Folder[] = [];
  readonly #unread: Entry[] = [];
  /** What has left its path, by inode. It may turn up at another. */
  readonly #displaced = new Map<number | undefined, Node>();
  readonly #changes: Change[] = [];
  readonly #blind = new Set<string>();
  #passedOver = false;
  #busySince = Date.now();

  constructor(tree: Tree, store: Store, coverage: Coverage, options: WalkOptions) {
    this.#tree = tree;
    this.#store = store;
    this.#coverage = coverage;
    this.#options = options;
    this.#unkept = options.reconsiders ? new Map() : unkeptById(tree);
  }

  async run(): Promise<Walked> {
    const startedAt = Date.now();
    try {
      for (const path of this.#options.only ?? this.#tree.roots) this.#visitRoot(path);
      await this.#visitFolders();
      for (const folder of this.#newIgnoredFolders) {
        if (this.#coverage.hasRoomForIgnored(folder.absolute, this.#tree.size)) this.#folders.push(folder);
        else this.#put(folder, unkeptVersion(folder.stats, 'size'));
        await this.#visitFolders();
      }
      await this.#readSmallestFirst();
    } finally {
      this.#opener.close();
    }
    if (!this.#options.only) this.#tree.walkedAt = startedAt;
    return { changes: this.#changes, blind: [...this.#blind], passedOver: this.#passedOver };
  }

  get #isBusy(): boolean {
    return Date.now() - this.#busySince > BUSY_MS;
  }

  /** Lets the thread hear of an interrupt. */
  async #pause(): Promise<void> {
    await setImmediate();
    this.#options.signal?.throwIfAborted();
    this.#busySince = Date.now();
  }

  #visitRoot(path: string): void {
    const absolute = absolutePath(this.#coverage.root, path);
    const stats = statOf(absolute);
    if (!stats?.isDirectory()) return this.#remove(path);
    const known = this.#tree.get(path);
    this.#folders.push({ path, absolute, stats, stamp: stampOf(stats), known, siblings: [], admitted: false });
  }

  async #visitFolders(): Promise<void> {
    for (const folder of this.#folders) {
      this.#visitFolder(folder);
      if (this.#isBusy) await this.#pause();
    }
    this.#folders.length = 0;
  }

  #visitFolder(folder: Folder): void {
    const { path, absolute, stats, known } = folder;
    const isUnchanged = matches(known?.stamp, stats);
    if (isUnchanged && this.#options.quick && this.#coverage.holdsOnlyObjects(path)) {
      this.#passedOver = true;
      return;
    }
    const hasSameNames = isUnchanged && this.#options.quick && this.#coverage.trustsTimesOf(stats);
    this.#opener.open(absolute, stats, LIST);
    const names = hasSameNames && known?.children ? [...known.children.keys()] : this.#list(folder);
    if (!names) return statOf(absolute) ? this.#put(folder, unkeptVersion(stats, 'unreadable')) : this.#remove(path);
    // Once a folder's files are kept they stay so, whatever evidence a command puts beside them.
    if (this.#options.reconsiders || !known?.children?.size) {
      const reason = this.#coverage.whySkipped(path, { absolute, names, siblings: folder.siblings }, this.#tree);
      if (reason) return this.#put(folder, unkeptVersion(stats, reason));
    }
    if (!isUnchanged) this.#put(folder, { type: 'folder', mode: modeOf(stats) });

    const children = (isUnchanged ? known : this.#tree.get(path))?.children ?? new Map<string, Node>();
    let stillThere = 0;
    const knownCount = children.size;
    for (const name of names) {
      const child = children.get(name);
      if (child) stillThere++;
      this.#visitEntry(folder, names, name, child);
    }
    if (stillThere === knownCount) return;
    const present = new Set(names);
    for (const name of [...children.keys()]) if (!present.has(name)) this.#remove(childPath(path, name));
  }

  #list({ absolute }: Folder): string[] | undefined {
    try {
      return namesIn(absolute);
    } catch {
      return undefined;
    }
  }

  #visitEntry(folder: Folder, siblings: string[], name: string, known: Node | undefined): void {
    const absolute = `${folder.absolute}/${name}`;
    let stats: Stats | undefined;
    try {
      stats = lstatSync(onDisk(absolute), { throwIfNoEntry: false });
    } catch {
      // Its path is too long, or the folder is closed to this user. What was known of it still stands.
      this.#blind.add(folder.path);
      this.#tree.distrust(folder.path);
      return;
    }
    const mayFitNow = this.#options.reconsiders && isUnkept(known?.version);
    if (stats && !known?.children && matches(known?.stamp, stats) && !mayFitNow) return;

    const path = childPath(folder.path, name);
    if (!stats || this.#coverage.excludes(path, absolute)) return this.#remove(path);
    const entry: Entry = { path, absolute, stats, stamp: stampOf(stats), known };
    const unkept = this.#unkept.size && !known?.children ? this.#unkept.get(idOf(stats)) : undefined;
    const asUnkept = unkept && unkeptVersion(stats, unkept.reason);
    if (asUnkept && same(asUnkept, unkept)) this.#put(entry, asUnkept);
    else if (stats.isDirectory()) this.#queueFolder({ ...entry, siblings, admitted: folder.admitted });
    else if (stats.isFile()) this.#unread.push(entry);
    else this.#put(entry, readVersion(this.#store, absolute, stats));
  }

  #queueFolder(folder: Folder): void {
    const needsRoom = !folder.known?.children && !folder.admitted && this.#coverage.isIgnoredData(folder);
    if (needsRoom) this.#newIgnoredFolders.push({ ...folder, admitted: true });
    else this.#folders.push(folder);
  }

  async #readSmallestFirst(): Promise<void> {
    if (!this.#unread.length) return;
    const { keptBytes } = this.#coverage.limits;
    let room = keptBytes - this.#tree.keptBytes;
    let wanted = 0;
    for (const { known, stats } of this.#unread) {
      if (known?.version.type === 'file') room += lengthOf(known.version.ref);
      if (known && known.inode !== stats.ino) this.#displaced.set(known.inode, known);
      wanted += stats.size;
    }
    let spare = this.#tree.keptBytes ? keptBytes * SPARE_SHARE : 0;
    const mostAdded = this.#store.added + this.#store.freeBytes;
    this.#options.onReading?.(Math.min(wanted, room));

    for (const entry of this.#unread.sort((a, b) => a.stats.size - b.stats.size)) {
      const { size } = entry.stats;
      if (size >= OWN_PACK_BYTES && this.#coverage.isSaidRegenerated(entry.absolute)) {
        this.#put(entry, unkeptVersion(entry.stats, 'regenerated'));
        continue;
      }
      const tooLarge = unkeptVersion(entry.stats, 'size');
      const fitsSpare = size > room && size <= spare && !same(entry.known?.version, tooLarge);
      const fits = (size <= room || fitsSpare) && this.#store.added + size <= mostAdded;
      if (fits && fitsSpare) spare -= size;
      if (fits) room -= size;
      this.#put(entry, this.#movedVersion(entry) ?? (fits ? this.#read(entry) : tooLarge));
      if (this.#isBusy) await this.#pause();
    }
  }

  /** A file whose folder has been moved is the same in all else, and need not be read again. */
  #movedVersion({ stats }: Entry): Version | undefined {
    const node = this.#displaced.get(stats.ino);
    return matches(node?.stamp, stats) ? node?.version : undefined;
  }

  #read({ absolute, stats }: Entry): Version | undefined {
    return readVersion(this.#store, absolute, stats);
  }

  #put({ path, stats, stamp, known }: Entry, version: Version | undefined): void {
    if (!version) return this.#remove(path);
    const before = known?.version;
    const isSame = same(before, version);
    if (known?.children && version.type !== 'folder') this.#noteRemoved(this.#tree.remove(path).slice(1));
    if (known && known.inode !== stats.ino) this.#displaced.set(known.inode, known);
    // A folder that is not kept is known by its id alone, and has no stamp.
    if (version.type === 'skipped') {
      if (!isSame || this.#options.reconsiders) this.#tree.set(path, version, undefined, stats.ino);
    } else if (!isSame || !matches(known?.stamp, stats)) {
      this.#tree.set(path, version, stamp, stats.ino);
    }
    if (isSame || this.#options.reconsiders) return;

    const change: Change = { path, before, after: version };
    if (stats.isFile() && stats.nlink > 1 && known?.inode === stats.ino) change.shared = true;
    if (!before && !isUnkept(version) && this.#cameFromElsewhere(stats)) change.foreign = true;
    this.#changes.push(change);
  }

  /** It is older than the last walk, which did not see it anywhere. */
  #cameFromElsewhere(stats: Stats): boolean {
    const isOld = stats.birthtimeMs > 0 && stats.birthtimeMs < this.#tree.walkedAt - CLOCK_LAG_MS;
    return stats.isFile() && isOld && stats.nlink === 1 && !this.#displaced.has(stats.ino);
  }

  #remove(path: string): void {
    this.#noteRemoved(this.#tree.remove(path));
  }

  #noteRemoved(removed: [string, Node][]): void {
    for (const [path, node] of removed) {
      this.#changes.push({ path, before: node.version });
      this.#displaced.set(node.inode, node);
    }
  }
}

/** Gives what has changed since the last walk. With `reconsiders` that is not worked out. */
export function walkTree(tree: Tree, store: Store, coverage: Coverage, options: WalkOptions = {}): Promise<Walked> {
  return new Walk(tree, store, coverage, options).run();
}
