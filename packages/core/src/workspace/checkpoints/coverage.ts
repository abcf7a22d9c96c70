import { type Dirent, readdirSync } from 'node:fs';
import type { TrackedPaths } from '../../base/ask-git.ts';
import { ignoreTest } from '../walk.ts';
import { gitRootOf, isObjectFolder } from './git/layout.ts';
import type { Limits } from './limits.ts';
import { absolutePath, isOutside, namesIn } from './paths.ts';
import { isBytecodeCache, isRegenerated, type Listing } from './regenerated.ts';
import type { Tree } from './tree.ts';
import type { Unkept } from './version.ts';

/** Every step walks all that is kept, so one ignored folder gets no more than this share of the entries. */
const IGNORED_SHARE = 1 / 4;

export interface CoverageFacts {
  root: string;
  limits: Limits;
  tracked: TrackedPaths;
  /** The folders of the workspace's repository, as paths of the tree. Others are known by the name `.git`. */
  gitRoots: string[];
  /** Tarn's own folders. */
  ownFolders: readonly string[];
  /** Whether the user has said that tools make this absolute path again. */
  isSaidRegenerated(path: string): boolean;
}

/** Decides what is kept, and what git ignores. It remembers what it reads, and so serves for one step. */
export class Coverage {
  readonly root: string;
  readonly limits: Limits;
  readonly gitRoots: string[];
  readonly #facts: CoverageFacts;
  readonly #matchesIgnoreRules: (path: string) => boolean;
  readonly #isTracked: (absolute: string) => boolean;

  constructor(facts: CoverageFacts) {
    this.root = facts.root;
    this.limits = facts.limits;
    this.gitRoots = facts.gitRoots;
    this.#facts = facts;
    this.#matchesIgnoreRules = ignoreTest(facts.root);
    this.#isTracked = facts.tracked.test();
  }

  /** A lock of git's lasts a moment, and one that undo brought back would stop git for good. */
  excludes(path: string, absolute: string): boolean {
    return this.#facts.ownFolders.includes(absolute) || (path.endsWith('.lock') && this.#isInGit(path));
  }

  holdsOnlyObjects(path: string): boolean {
    return isObjectFolder(path) && this.#isInGit(path);
  }

  /** Whether git ignores a path. It need not exist. */
  ignores(path: string, isFolder: boolean): boolean {
    if (isOutside(path) || path === '.' || !this.#matchesIgnoreRules(isFolder ? `${path}/` : path)) return false;
    return !this.#isTracked(absolutePath(this.root, path));
  }

  /** An ignored folder that would have to be kept. */
  isIgnoredData({ path, absolute, siblings }: { path: string; absolute: string; siblings: string[] }): boolean {
    if (this.#isInGit(path) || !this.ignores(path, true)) return false;
    try {
      return !this.#whyRegenerated({ absolute, names: namesIn(absolute), siblings });
    } catch {
      return false;
    }
  }

  /** Counts no further than it must, since such a folder can hold millions of files. */
  hasRoomForIgnored(folder: string, entriesKept: number): boolean {
    const { keptEntries } = this.limits;
    let room = Math.min(keptEntries * IGNORED_SHARE, keptEntries - entriesKept);
    const queue = [{ absolute: folder, siblings: [] as string[] }];
    for (const { absolute, siblings } of queue) {
      const entries = entriesIn(absolute);
      const names = entries.map(({ name }) => name);
      if (isRegenerated({ absolute, names, siblings })) continue;
      room -= entries.length;
      if (room < 0) return false;
      for (const entry of entries)
        if (entry.isDirectory()) queue.push({ absolute: `${absolute}/${entry.name}`, siblings: names });
    }
    return true;
  }

  /** Undefined if the folder is to be kept. */
  whySkipped(path: string, listing: Listing, tree: Tree): Unkept['reason'] {
    const isRoot = tree.roots.includes(path);
    const reason = isRoot || this.#isInGit(path) ? undefined : this.#whyRegenerated(listing);
    if (reason) return reason;
    const isNew = !tree.get(path)?.children;
    return isNew && !isRoot && tree.size + listing.names.length > this.limits.keptEntries ? 'size' : undefined;
  }

  #isInGit(path: string): boolean {
    return gitRootOf(path, this.gitRoots) !== undefined;
  }

  #whyRegenerated(listing: Listing): Unkept['reason'] {
    const isBytecode = isBytecodeCache(listing);
    if (!isBytecode && !isRegenerated(listing) && !this.#facts.isSaidRegenerated(listing.absolute)) return undefined;
    if (this.#isTracked(listing.absolute)) return undefined;
    return isBytecode ? 'bytecode' : 'regenerated';
  }
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
