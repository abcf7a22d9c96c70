import type { Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { childPath } from './paths.ts';
import { lengthOf } from './store/refs.ts';
import { isUnkept, type Unkept, type Version } from './version.ts';

/** What a file or folder was like when it was last read. */
export type Stamp = [ctime: number, mtime: number, size: number, inode: number];

export interface Node {
  version: Version;
  /** Without one, the next walk reads it again. */
  stamp?: Stamp;
  inode?: number;
  /** Set for a folder that is kept. */
  children?: Map<string, Node>;
}

export function matches(stamp: Stamp | undefined, { ctimeMs, mtimeMs, size, ino }: Stats): boolean {
  return stamp?.[0] === ctimeMs && stamp[1] === mtimeMs && stamp[2] === size && stamp[3] === ino;
}

/** What changed within the clock's last tick can change again unnoticed. Some disks tick every two seconds. */
export function wasSettledAt(moment: number, { ctimeMs }: Stats): boolean {
  const tickMs = ctimeMs % 1000 ? 50 : 2000;
  return moment - ctimeMs > tickMs;
}

export function stampOf(stats: Stats): Stamp | undefined {
  return wasSettledAt(Date.now(), stats) ? [stats.ctimeMs, stats.mtimeMs, stats.size, stats.ino] : undefined;
}

const bytesOf = (version: Version) => (version.type === 'file' ? lengthOf(version.ref) : 0);

/** The workspace as it was last seen. */
export class Tree {
  /** The workspace itself, and the folders outside it that belong to it, such as its repository's. */
  readonly roots: string[];
  readonly unkept = new Map<string, Unkept>();
  /** The paths that have been set or removed since this was last cleared. */
  readonly touched = new Set<string>();
  size = 0;
  keptBytes = 0;
  /** When the last walk began. */
  walkedAt = 0;
  readonly #tops = new Map<string, Node>();
  readonly #folders = new Map<string, Map<string, Node>>();

  constructor(roots: string[]) {
    this.roots = roots;
  }

  get(path: string): Node | undefined {
    return this.#siblingsOf(path)?.get(this.#keyOf(path));
  }

  /** Whether walks reach this path. */
  covers(path: string): boolean {
    return this.#siblingsOf(path) !== undefined;
  }

  /** A folder that stays a folder keeps what it holds. A path that the tree does not cover is passed over. */
  set(path: string, version: Version, stamp?: Stamp, inode = stamp?.[3]): void {
    const siblings = this.#siblingsOf(path);
    if (!siblings) return;
    const key = this.#keyOf(path);
    const old = siblings.get(key);
    this.touched.add(path);
    if (old?.children && version.type === 'folder') {
      siblings.set(key, { version, stamp, inode, children: old.children });
      return;
    }
    if (old) this.remove(path);
    const children = version.type === 'folder' ? new Map<string, Node>() : undefined;
    siblings.set(key, { version, stamp, inode, children });
    if (children) this.#folders.set(path, children);
    if (isUnkept(version)) this.unkept.set(path, version);
    this.size++;
    this.keptBytes += bytesOf(version);
  }

  /** Removes a path with all that is under it, and gives what it has removed. */
  remove(path: string): [string, Node][] {
    const removed = [...this.entries(path)];
    this.#siblingsOf(path)?.delete(this.#keyOf(path));
    for (const [each, { version }] of removed) {
      this.#folders.delete(each);
      this.unkept.delete(each);
      this.size--;
      this.keptBytes -= bytesOf(version);
    }
    if (removed.length) this.touched.add(path);
    return removed;
  }

  /** Has the next walk read a file, or list a folder, whatever its times say. */
  distrust(path: string): void {
    const node = this.get(path);
    if (node) node.stamp = undefined;
  }

  /** The paths of the folders that are kept. */
  folders(): Iterable<string> {
    return this.#folders.keys();
  }

  /** The paths of the files that had one of these inodes when they were last seen. */
  pathsWithInodes(inodes: ReadonlySet<number | undefined>): string[] {
    const paths: string[] = [];
    for (const [folder, children] of this.#folders)
      for (const [name, { inode }] of children) if (inodes.has(inode)) paths.push(childPath(folder, name));
    return paths;
  }

  /** All that is at or under `from`, or else in the tree. Each folder comes before what it holds. */
  *entries(from?: string): Generator<[string, Node]> {
    const queue = (from === undefined ? this.roots : [from]).map((path) => ({ path, node: this.get(path) }));
    for (const { path, node } of queue) {
      if (!node) continue;
      yield [path, node];
      for (const [name, child] of node.children ?? []) queue.push({ path: childPath(path, name), node: child });
    }
  }

  #siblingsOf(path: string): Map<string, Node> | undefined {
    return this.roots.includes(path) ? this.#tops : this.#folders.get(dirname(path));
  }

  #keyOf(path: string): string {
    return this.roots.includes(path) ? path : basename(path);
  }
}
