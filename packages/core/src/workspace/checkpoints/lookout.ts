// Says where a walk must look. In a large tree that is where the kernel has reported a change. It reports nothing of a
// write through a memory map or through a hard link elsewhere, so those are looked for by the files' times.
import type { Stats } from 'node:fs';
import { dirname } from 'node:path';
import { Pacer } from '../../base/pacer.ts';
import { isUnder } from '../../base/paths.ts';
import { allEventsHeard } from '../../platform/inotify.ts';
import { TreeWatch } from '../../platform/tree-watch.ts';
import { absolutePath, isWithin, statOf } from './paths.ts';
import { matches, type Node, type Tree } from './tree.ts';
import { type Change, idOf } from './version.ts';
import type { Guide, Walked } from './walk-tree.ts';

const ENTRIES_PER_MS = 300;
/** A file that a program has mapped, such as a database, is most likely among those that changed last. */
const MOST_RECENT = 64;
const SWEEP_SLICE_MS = 2;

function looksChanged(node: Node, absolute: string): boolean {
  const stats = statOf(absolute);
  if (!stats) return true;
  return node.version.type === 'skipped' ? node.version.id !== idOf(stats) : !matches(node.stamp, stats);
}

/** A comparison of the whole tree with the disk. It changes nothing, and so can run beside anything else. */
interface Sweep {
  /** By `performance.now()`. */
  began: number;
  done: Promise<void>;
  stop: AbortController;
}

export class Lookout {
  readonly #root: string;
  readonly #tree: Tree;
  readonly #watch = new TreeWatch();
  /** The inodes of the files that have other hard links. These and the recent ones are looked at before every walk. */
  readonly #linked = new Map<string, number>();
  #recent: string[] = [];
  /** Absolute paths that look changed, although no event may have said so. */
  readonly #suspects = new Set<string>();
  /** The absolute paths that the last walk knew to have changed since the one before. Undefined if that one saw everything. */
  #heard: Set<string> | undefined;
  readonly #foundLate = new Set<string>();
  #running: Sweep | undefined;
  /** When the last sweep that was completed began. The first walk sees as much as one. */
  #sweptAt = performance.now();
  #lastWalkWasWhole = true;

  constructor(root: string, tree: Tree) {
    this.#root = root;
    this.#tree = tree;
  }

  /** About how long the next walk takes. It goes by size, so that a busy machine does not change what Tarn does. */
  get walkMs(): number {
    return (this.#tree.size * this.#watch.unsureShare + this.#linked.size) / ENTRIES_PER_MS;
  }

  /** Whether the last walk may have passed over a change. */
  get mayHaveMissed(): boolean {
    return !this.#lastWalkWasWhole;
  }

  /** For a walk that is to find all that has changed until now. */
  async guide(): Promise<Guide> {
    if (this.#watch.isActive) await allEventsHeard();
    const wasWhole = this.#lastWalkWasWhole;
    this.#lastWalkWasWhole = !this.#watch.isActive;
    const watched = this.#watch.isActive ? this.#changedAmong([...this.#linked.keys(), ...this.#recent]) : [];
    const heard = [...this.#watch.takeChanged(), ...watched];
    const guide = this.#guideTo([...heard, ...this.#suspects]);
    this.#heard = wasWhole ? undefined : new Set(heard);
    this.#suspects.clear();
    this.#foundLate.clear();
    return guide;
  }

  /** Takes in what a walk has met. If a file has got a new name, it gives the guide to the others, which may have changed. */
  learn({ linked, read, postponed, rewritten }: Walked): Guide | undefined {
    for (const path of postponed) this.#suspects.add(absolutePath(this.#root, path));
    for (const path of rewritten) if (this.#wasUnheard(path)) this.#foundLate.add(path);
    this.#recent = [...new Set([...this.#recent, ...read.slice(-MOST_RECENT)])].slice(-MOST_RECENT);
    const newlyLinked = new Set(
      [...linked].flatMap(([path, inode]) => (this.#linked.get(path) === inode ? [] : inode)),
    );
    for (const [path, inode] of linked) this.#linked.set(path, inode);
    for (const path of read) if (!linked.has(path)) this.#linked.delete(path);
    if (!newlyLinked.size || this.#lastWalkWasWhole) return undefined;
    const others = this.#tree.pathsWithInodes(newlyLinked).filter((path) => !linked.has(path));
    const paths = others.map((path) => absolutePath(this.#root, path));
    for (const path of paths) this.#heard?.add(path);
    return paths.length ? this.#guideTo(paths) : undefined;
  }

  /** Whether a change that the last walk found may be older than the walk before it. */
  mayBeOlder({ path }: Change): boolean {
    return this.#foundLate.has(path);
  }

  /** Has the next walk look at those of these paths that seem to have changed. False if none does. */
  suspect(paths: string[]): boolean {
    const changed = this.#changedAmong(paths);
    for (const path of changed) this.#suspects.add(path);
    return changed.length > 0;
  }

  /** For a path that has been set or removed in the tree apart from a walk. */
  revisit(path: string): void {
    const absolute = absolutePath(this.#root, path);
    this.#watch.forget(absolute);
    this.#suspects.add(absolute);
  }

  /** Has the next walk find whatever changed before this moment of `performance.now()`, with an event or without. */
  async sweepSince(moment: number): Promise<void> {
    while (this.#sweptAt < moment && this.#watch.isActive) {
      if (!this.#running || this.#running.began < moment) this.#startSweep();
      await this.#running?.done;
    }
  }

  /** The same for what is at or under these paths, until this moment. */
  async sweepPlaces(paths: string[]): Promise<void> {
    if (!this.#watch.isActive) return;
    const holdsRoot = (path: string) => isUnder(this.#root, absolutePath(this.#root, path));
    if (paths.some(holdsRoot)) return this.sweepSince(performance.now());
    this.suspect(paths);
    const tops = paths.filter((path) => statOf(absolutePath(this.#root, path))?.isDirectory());
    if (!tops.length) return;
    await this.#compare([...this.#tree.folders()].filter((folder) => tops.some((top) => isWithin(folder, top))));
  }

  /** Every later walk looks at everything. */
  close(): void {
    this.#running?.stop.abort();
    this.#watch.close();
  }

  #wasUnheard(path: string): boolean {
    const absolute = absolutePath(this.#root, path);
    return this.#heard !== undefined && !this.#heard.has(absolute) && this.#watch.has(dirname(absolute));
  }

  #guideTo(paths: string[]): Guide {
    const watch = this.#watch;
    const trail = watch.trailTo(paths);
    return { watch, namesToVisit: (folder: string, stats: Stats) => watch.namesToVisit(trail, folder, stats) };
  }

  /** Gives absolute paths. */
  #changedAmong(paths: string[]): string[] {
    return paths.flatMap((path) => {
      const node = this.#tree.get(path);
      if (!node) this.#linked.delete(path);
      const absolute = absolutePath(this.#root, path);
      return node && looksChanged(node, absolute) ? absolute : [];
    });
  }

  #startSweep(): void {
    this.#running?.stop.abort();
    const began = performance.now();
    const stop = new AbortController();
    const finish = () => {
      this.#sweptAt = began;
      this.#running = undefined;
    };
    // It fails only by being stopped, and then a later sweep stands in for it.
    this.#running = { began, stop, done: this.#compare([...this.#tree.folders()], stop.signal).then(finish, () => {}) };
  }

  async #compare(folders: string[], signal?: AbortSignal): Promise<void> {
    const pacer = new Pacer(SWEEP_SLICE_MS, signal);
    for (const folder of folders) {
      const absolute = absolutePath(this.#root, folder);
      const known = this.#tree.get(folder);
      if (!known?.children) continue;
      if (looksChanged(known, absolute)) this.#watch.distrust(absolute);
      for (const [name, node] of known.children) {
        if (!node.children && looksChanged(node, `${absolute}/${name}`)) this.#suspects.add(`${absolute}/${name}`);
        if (pacer.isDue) await pacer.pause();
      }
    }
  }
}
