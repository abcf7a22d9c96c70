import type { Stats } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { trackedFolders } from '../../base/ask-git.ts';
import { walk } from '../walk.ts';
import type { Store } from './store.ts';
import { type Change, idOf, isKept, same, statOf, type Version, versionOf } from './version.ts';

const LIMITS = { file: 32 * 2 ** 20, ignoredFile: 2 ** 20, walk: 2 ** 30, entries: 300_000 };

/** What a file was like when it was last read. */
type Stamp = [ctime: number, mtime: number, size: number, inode: number];
export type Manifest = [path: string, version: Version, stamp?: Stamp][];

interface Known {
  version: Version;
  stamp?: Stamp;
  /** The last walk that saw it. */
  seen: number;
  inode?: number;
}

const matches = (stamp: Stamp | undefined, { ctimeMs, mtimeMs, size, ino }: Stats) =>
  stamp?.[0] === ctimeMs && stamp[1] === mtimeMs && stamp[2] === size && stamp[3] === ino;

/** A file that changed within the clock's last tick can change again unnoticed. Some disks tick every two seconds. */
function stampOf({ ctimeMs, mtimeMs, size, ino }: Stats): Stamp | undefined {
  return Date.now() - ctimeMs > (ctimeMs % 1000 ? 50 : 2000) ? [ctimeMs, mtimeMs, size, ino] : undefined;
}

function hasAncestor(path: string, among: { has(path: string): boolean }): boolean {
  for (let end = path.indexOf('/', 1); end > 0; end = path.indexOf('/', end + 1))
    if (among.has(path.slice(0, end))) return true;
  return false;
}

/** The workspace as it was last seen. Walking it again costs one `lstat` a file, and reads only what has changed. */
export class Tree {
  readonly #root: string;
  readonly #store: Store;
  readonly #excluded: readonly string[];
  readonly #git: string | undefined;
  readonly #entries = new Map<string, Known>();
  /** What has no content in the store. */
  readonly leftOut = new Map<string, Version>();
  #walks = 0;
  #walkedAt = 0;

  constructor(
    root: string,
    store: Store,
    excluded: readonly string[],
    git: string | undefined,
    manifest: Manifest = [],
  ) {
    [this.#root, this.#store, this.#excluded, this.#git] = [root, store, excluded, git];
    const sizes = new Map<string, number>();
    for (const [path, version, stamp] of manifest) {
      const trusted = version.type === 'file' ? store.adopt(version.ref, sizes) : isKept(version);
      this.#entries.set(path, { version, stamp: trusted ? (stamp ?? undefined) : undefined, seen: 0 });
    }
  }

  get manifest(): Manifest {
    return Array.from(this.#entries, ([path, { version, stamp }]) => [path, version, stamp]);
  }

  /** Takes in a version that was read apart from a walk. Gives the change, if the walks cover that path. */
  note(path: string, version: Version | undefined): Change[] {
    if (path.startsWith('/') || (path.includes('/') && this.#entries.get(dirname(path))?.version.type !== 'folder'))
      return [];
    const before = this.#entries.get(path)?.version;
    if (before?.type === 'skipped') return [];
    if (version) this.#entries.set(path, { version, seen: this.#walks, inode: statOf(`${this.#root}/${path}`)?.ino });
    else this.#entries.delete(path);
    this.leftOut.delete(path);
    return same(before, version) ? [] : [{ path, before, after: version }];
  }

  /** What has changed since the last walk. */
  async scan(signal?: AbortSignal): Promise<Change[]> {
    const seen = ++this.#walks;
    const changes: Change[] = [];
    const [created, freed, since] = [new Map<string, Stats>(), new Set<number | undefined>(), this.#walkedAt];
    this.#walkedAt = Date.now();
    let [count, room, pause] = [0, LIMITS.walk, Date.now()];
    const put = (path: string, stats: Stats | undefined, version: Version | undefined, stamp?: Stamp) => {
      const { version: before, inode } = this.#entries.get(path) ?? {};
      if (!version || !stats) return;
      freed.add(inode);
      count++;
      this.#entries.set(path, { version, stamp, seen, inode: stats.ino });
      if (isKept(version)) this.leftOut.delete(path);
      else this.leftOut.set(path, version);
      if (!same(before, version)) changes.push({ path, before, after: version });
      if (!before) created.set(path, stats);
    };
    // A folder counts as skipped until it has been read.
    const unread = new Map<string, boolean>();
    const isTracked = trackedFolders(this.#git);
    const enter = (path: string, ignored: boolean) => {
      unread.set(path, ignored);
      // A command that adds a folder to .gitignore does not take it out of the session's sight.
      const watched = seen > 1 && this.#entries.get(path)?.version.type === 'folder';
      return (
        (!ignored || watched || (seen === 1 && isTracked(`${this.#root}/${path}`))) &&
        !this.#excluded.includes(`${this.#root}/${path}`)
      );
    };

    for (const folder of walk(this.#root, enter)) {
      if (count > LIMITS.entries) break;
      const own = folder.path.slice(0, -1);
      const ownStats = unread.delete(own) ? statOf(`${this.#root}/${own}`) : undefined;
      put(own, ownStats, versionOf(this.#store, own, ownStats, 0));
      for (const entry of folder.entries) {
        const path = folder.path + entry.name;
        if (entry.isDirectory()) {
          if (entry.name === '.git') unread.set(path, false);
          continue;
        }
        const [stats, known] = [statOf(`${this.#root}/${path}`), this.#entries.get(path)];
        if (stats && known && matches(known.stamp, stats)) {
          known.seen = seen;
          count++;
        } else if (stats) {
          const ignored = stats.size > LIMITS.ignoredFile && folder.ignores(entry);
          const stamp = stampOf(stats);
          const version = versionOf(
            this.#store,
            `${this.#root}/${path}`,
            stats,
            ignored ? 0 : Math.min(room, LIMITS.file),
            ignored,
          );
          if (isKept(version)) room -= stats.size;
          put(path, stats, version, stamp);
        }
      }
      if (Date.now() - pause < 40) continue;
      await breathe();
      signal?.throwIfAborted();
      pause = Date.now();
    }
    for (const [path, ignored] of unread) {
      const stats = statOf(`${this.#root}/${path}`);
      put(path, stats, stats && { type: 'skipped', id: idOf(stats), ignored });
    }
    for (const [path, known] of count < this.#entries.size ? this.#entries : []) {
      if (known.seen === seen) continue;
      changes.push({ path, before: known.version });
      freed.add(known.inode ?? known.stamp?.[3]);
      this.#entries.delete(path);
      this.leftOut.delete(path);
    }
    for (const change of changes) {
      const { birthtimeMs = 0, nlink, ino } = created.get(change.path) ?? {};
      if (change.after?.type === 'file' && birthtimeMs && birthtimeMs < since - 20 && nlink === 1 && !freed.has(ino))
        change.foreign = true;
    }
    return realChanges(changes, created);
  }
}

/** What merely came into sight or went out of it has not been created or deleted, and undo must not take it so. */
function realChanges(changes: Change[], created: Map<string, Stats>): Change[] {
  const vanished = new Set(
    changes.flatMap(({ before, after }) => (before && 'id' in before && !after ? before.id : [])),
  );
  const shifted = new Set<string>();
  for (const change of changes) {
    const stats = created.get(change.path);
    const id = stats ? idOf(stats) : '';
    if (vanished.has(id) && isKept(change.after))
      change.after = { type: change.after?.type === 'folder' ? 'skipped' : 'large', id, ignored: false };
    if (change.before?.type === 'skipped' || change.after?.type === 'skipped') shifted.add(change.path);
  }
  const isShift = ({ before, after }: Change) => [before?.type, after?.type].sort().join() === 'folder,skipped';
  return changes.filter((change) => !isShift(change) && !hasAncestor(change.path, shifted));
}
