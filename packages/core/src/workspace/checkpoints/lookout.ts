// Says where a walk must look. In a large tree that is where the kernel has reported a change. It reports nothing of a
// write through a memory map or through a hard link elsewhere, so those are looked for by the files' times.
import type { Stats } from 'node:fs';
import { dirname } from 'node:path';
import { Pacer } from '../../base/pacer.ts';
import { allEventsHeard } from '../../platform/inotify.ts';
import { TreeWatch } from '../../platform/tree-watch.ts';
import { absolutePath, statOf } from './paths.ts';
import { matches, type Node, type Tree } from './tree.ts';
import { type Change, idOf } from './version.ts';
import type { Guide, Walked } from './walk-tree.ts';

const ENTRIES_PER_MS = 300;
/** A file that a program has mapped, such as a database, is most likely among those that changed last. */
const MOST_RECENT = 64;
const SWEEP_SLICE_MS = 2;
/** In a long turn, sweeps take at most this share of the time. They begin once the next request is on its way. */
const SWEEPS = { share: 1 / 50, shortestGapMs: 2000, delayMs: 25 };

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
  /** The first walk sees as much as a sweep. */
  #sweep: Sweep = { began: performance.now(), done: Promise.resolve(), stop: new AbortController() };
  #lastWalkWasWhole = true;

  constructor(root: string, tree: Tree) {
    this.#root = root;
    this.#tree = tree;
  }

  /** About how long a look at everything takes. It goes by size, so that a busy machine does not change what Tarn does. */
  get #sweepMs(): number {
    return this.#tree.size / ENTRIES_PER_MS;
  }

  /** The same for the next walk. */
  get walkMs(): number {
    return this.#sweepMs * this.#watch.unsureShare + this.#linked.size / ENTRIES_PER_MS;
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
  learn({ linked, read, rewritten }: Walked): Guide | undefined {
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
    if (this.#sweep.began < moment && this.#watch.isActive) {
      this.#sweep.stop.abort();
      const stop = new AbortController();
      // It fails only by being stopped, and then a later sweep stands in for it.
      this.#sweep = { began: performance.now(), done: this.#compareAll(stop.signal).catch(() => {}), stop };
    }
    const awaited = this.#sweep;
    await awaited.done;
    if (awaited !== this.#sweep) await this.sweepSince(moment);
  }

  /** Call after a step. Nothing waits for this sweep. */
  sweepIfDue(): void {
    const gapMs = Math.max(SWEEPS.shortestGapMs, this.#sweepMs / SWEEPS.share);
    const due = performance.now() - gapMs;
    if (this.#watch.isActive && this.#sweep.began < due)
      setTimeout(() => void this.sweepSince(due), SWEEPS.delayMs).unref();
  }

  /** Every later walk looks at everything. */
  close(): void {
    this.#sweep.stop.abort();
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

  async #compareAll(signal: AbortSignal): Promise<void> {
    const pacer = new Pacer(SWEEP_SLICE_MS, signal);
    for (const folder of [...this.#tree.folders()]) {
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
