// Brings a tree up to date. That costs one `lstat` for each entry that it visits, and reads only what has changed.
import { lstatSync, type Stats } from 'node:fs';
import { Pacer } from '../../base/pacer.ts';
import type { TreeWatch } from '../../platform/tree-watch.ts';
import type { Coverage } from './coverage.ts';
import { LIST, Opener } from './opener.ts';
import { absolutePath, childPath, namesIn, onDisk, statOf } from './paths.ts';
import { readVersion } from './read-version.ts';
import { lengthOf } from './store/refs.ts';
import { OWN_PACK_BYTES, type Store } from './store/store.ts';
import { matches, type Node, type Stamp, stampOf, type Tree } from './tree.ts';
import { type Change, idOf, isUnkept, modeOf, same, type Unkept, unkeptVersion, type Version } from './version.ts';

const SLICE_MS = 10;
/** File times come from a clock that can lag by this much. */
export const CLOCK_LAG_MS = 20;
/** Even when the limit is reached, a walk finds this share of it for what is new, so small files are always kept. */
const SPARE_SHARE = 1 / 8;

/** Leads a walk to what may have changed. */
export interface Guide {
  /** Told of the folders that enter and leave the tree. */
  watch: TreeWatch;
  /** Undefined if the folder must be listed whole. */
  namesToVisit(folder: string, stats: Stats): ReadonlySet<string> | undefined;
}

export interface WalkOptions {
  guide?: Guide;
  /** What was decided about each folder in an earlier session is decided again. */
  reconsiders?: boolean;
  /** Does not list a folder whose times have not changed, and passes over such a folder of git objects altogether. */
  quick?: boolean;
  /** Walks these folders, and not the whole tree. */
  only?: string[];
  /** A larger file is left as it was last seen. */
  largestRead?: number;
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
  /** The files that it has met with other hard links, and their inodes. Git's objects are left out. */
  linked: Map<string, number>;
  /** The files that it has read, the largest last. */
  read: string[];
  /** The files that it has left because of `largestRead`. */
  postponed: string[];
  /** The files that have changed and are still the same inode. */
  rewritten: Set<string>;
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
  readonly #linked = new Map<string, number>();
  readonly #postponed: string[] = [];
  readonly #rewritten = new Set<string>();
  readonly #pacer: Pacer;
  #passedOver = false;
  #visited = 0;

  constructor(tree: Tree, store: Store, coverage: Coverage, options: WalkOptions) {
    this.#tree = tree;
    this.#store = store;
    this.#coverage = coverage;
    this.#options = options;
    this.#pacer = new Pacer(SLICE_MS, options.signal);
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
    return {
      changes: this.#changes,
      blind: [...this.#blind],
      passedOver: this.#passedOver,
      linked: this.#linked,
      postponed: this.#postponed,
      rewritten: this.#rewritten,
      read: this.#unread.map(({ path }) => path),
    };
  }

  #visitRoot(path: string): void {
    const absolute = absolutePath(this.#coverage.root, path);
    const stats = statOf(absolute);
    if (!stats?.isDirectory()) return this.#remove(path);
    const known = this.#tree.get(path);
    this.#folders.push({ path, absolute, stats, stamp: stampOf(stats), known, admitted: false });
  }

  async #visitFolders(): Promise<void> {
    for (const folder of this.#folders) {
      this.#visitFolder(folder);
      if (this.#pacer.isDue) await this.#pacer.pause();
    }
    this.#folders.length = 0;
  }

  #visitFolder(folder: Folder): void {
    const { absolute, stats, known } = folder;
    // An empty folder may yet turn out to be regenerated, which only all its names can show.
    const names = known?.children?.size ? this.#options.guide?.namesToVisit(absolute, stats) : undefined;
    if (names) this.#visitNamed(folder, names);
    else this.#visitWhole(folder);
  }

  #visitNamed(folder: Folder, names: ReadonlySet<string>): void {
    const { absolute, stats, known } = folder;
    // A stamp would say that the tree has all the names that the folder had at that time.
    if (!matches(known?.stamp, stats))
      this.#put({ ...folder, stamp: undefined }, { type: 'folder', mode: modeOf(stats) });
    this.#opener.open(absolute, stats, LIST);
    for (const name of names) this.#visitEntry(folder, name, known?.children?.get(name));
  }

  #visitWhole(folder: Folder): void {
    const { path, absolute, stats, known } = folder;
    const isUnchanged = matches(known?.stamp, stats);
    this.#opener.open(absolute, stats, LIST);
    const isWatched = this.#options.guide?.watch.add(absolute, stats, Math.max(this.#tree.size, this.#visited));
    // Its times are from before the watch began, and would hide what happened in between.
    const isQuick = isUnchanged && this.#options.quick && !isWatched;
    if (isQuick && this.#coverage.holdsOnlyObjects(path)) {
      this.#passedOver = true;
      return;
    }
    const hasSameNames = isQuick && this.#coverage.trustsTimesOf(stats);
    const names = hasSameNames && known?.children ? [...known.children.keys()] : this.#list(folder);
    if (!names) return statOf(absolute) ? this.#put(folder, unkeptVersion(stats, 'unreadable')) : this.#remove(path);
    // Once a folder's files are kept they stay so, whatever evidence a command puts beside them.
    if (this.#options.reconsiders || !known?.children?.size) {
      const reason = this.#coverage.whySkipped(path, { absolute, names }, this.#tree);
      if (reason) return this.#put(folder, unkeptVersion(stats, reason));
    }
    if (!isUnchanged) this.#put(folder, { type: 'folder', mode: modeOf(stats) });

    const children = (isUnchanged ? known : this.#tree.get(path))?.children ?? new Map<string, Node>();
    let stillThere = 0;
    const knownCount = children.size;
    for (const name of names) {
      const child = children.get(name);
      if (child) stillThere++;
      this.#visitEntry(folder, name, child);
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

  #visitEntry(folder: Folder, name: string, known: Node | undefined): void {
    this.#visited++;
    const absolute = `${folder.absolute}/${name}`;
    let stats: Stats | undefined;
    try {
      stats = lstatSync(onDisk(absolute), { throwIfNoEntry: false });
    } catch {
      // Its path is too long, or the folder is closed to this user. What was known of it still stands.
      this.#blind.add(folder.path);
      this.#tree.distrust(folder.path);
      this.#options.guide?.watch.distrust(folder.absolute);
      return;
    }
    if (stats && stats.nlink > 1 && stats.isFile() && !this.#coverage.holdsOnlyObjects(folder.path))
      this.#linked.set(childPath(folder.path, name), stats.ino);
    const mayFitNow = this.#options.reconsiders && isUnkept(known?.version);
    if (stats && !known?.children && matches(known?.stamp, stats) && !mayFitNow) return;

    const path = childPath(folder.path, name);
    if (!stats || this.#coverage.excludes(path, absolute)) return this.#remove(path);
    const entry: Entry = { path, absolute, stats, stamp: stampOf(stats), known };
    const unkept = this.#unkept.size && !known?.children ? this.#unkept.get(idOf(stats)) : undefined;
    const asUnkept = unkept && unkeptVersion(stats, unkept.reason);
    if (asUnkept && same(asUnkept, unkept)) this.#put(entry, asUnkept);
    else if (stats.isDirectory()) this.#queueFolder({ ...entry, admitted: folder.admitted });
    else if (stats.size > (this.#options.largestRead ?? Number.POSITIVE_INFINITY)) this.#postponed.push(path);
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
      if (this.#pacer.isDue) await this.#pacer.pause();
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

  #put({ path, absolute, stats, stamp, known }: Entry, version: Version | undefined): void {
    if (!version) return this.#remove(path);
    if (version.type !== 'folder') this.#options.guide?.watch.forget(absolute);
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
    const isRewritten = stats.isFile() && known?.inode === stats.ino;
    if (isRewritten) this.#rewritten.add(path);
    if (isRewritten && stats.nlink > 1) change.shared = true;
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
      if (node.children) this.#options.guide?.watch.forget(absolutePath(this.#coverage.root, path));
    }
  }
}

/** Gives what has changed since the last walk. With `reconsiders` that is not worked out. */
export function walkTree(tree: Tree, store: Store, coverage: Coverage, options: WalkOptions = {}): Promise<Walked> {
  return new Walk(tree, store, coverage, options).run();
}
