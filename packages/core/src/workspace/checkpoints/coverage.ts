import { type Stats, statfsSync, statSync } from 'node:fs';
import type { TrackedPaths } from '../../base/ask-git.ts';
import { isUnder } from '../../base/paths.ts';
import { ignoreTest } from '../walk.ts';
import { gitRootOf, isLock, isObjectFolder } from './git/layout.ts';
import type { Limits } from './limits.ts';
import { absolutePath, entriesIn, isOutside, namesIn } from './paths.ts';
import { isBytecodeCache, isRegenerated, type Listing, predatesEvidence } from './regenerated.ts';
import type { Tree } from './tree.ts';
import type { Unkept } from './version.ts';

/** Every turn looks at all that is kept, so one ignored folder gets no more than this share of the entries. */
const IGNORED_SHARE = 1 / 4;

/** The magic numbers of ext4, XFS, Btrfs, ZFS, F2FS and tmpfs, from statfs(2). */
const DISKS_WITH_FOLDER_TIMES = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994];

export interface CoverageFacts {
  root: string;
  /** The folders that the user has added to the workspace. */
  added: readonly string[];
  limits: Limits;
  tracked: TrackedPaths;
  /** The program, if there is one. */
  git: string | undefined;
  /** The folders of the workspace's repository, as paths of the tree. Others are known by the name `.git`. */
  gitRoots: string[];
  /** Tarn's own folders. */
  ownFolders: readonly string[];
  /** Gives a test for the absolute paths that the user has said tools make again. */
  regeneratedTest(): (path: string) => boolean;
}

/** Decides what is kept, and what git ignores. It remembers what it reads, and so serves for one step. */
export class Coverage {
  readonly root: string;
  readonly limits: Limits;
  readonly gitRoots: string[];
  readonly git: string | undefined;
  readonly #facts: CoverageFacts;
  /** For the root and each added folder, the test for the paths in it. */
  readonly #ignoreTests: Map<string, (path: string) => boolean>;
  readonly #matchesUsersWord: (absolute: string) => boolean;
  readonly #isTracked: (absolute: string) => boolean;
  #trustedDevice: number | undefined;

  constructor(facts: CoverageFacts) {
    this.root = facts.root;
    this.limits = facts.limits;
    this.gitRoots = facts.gitRoots;
    this.git = facts.git;
    this.#facts = facts;
    this.#ignoreTests = new Map([facts.root, ...facts.added].map((folder) => [folder, ignoreTest(folder)]));
    this.#matchesUsersWord = facts.regeneratedTest();
    this.#isTracked = facts.tracked.test();
  }

  excludes(path: string, absolute: string): boolean {
    // An added folder, or a bare repository with its own worktrees, can hold the workspace, which is walked by itself.
    if (absolute === this.root || this.#facts.ownFolders.includes(absolute)) return true;
    // A lock of git's lasts a moment, and one that undo brought back would stop git for good.
    return isLock(path) && this.#isInGit(path);
  }

  /** Whether a folder whose times have not changed is sure to have the same names. FAT and network disks are not. */
  trustsTimesOf({ dev }: Stats): boolean {
    if (this.#trustedDevice === undefined) {
      const isTrusted = DISKS_WITH_FOLDER_TIMES.includes(statfsSync(this.root).type);
      this.#trustedDevice = isTrusted && process.platform === 'linux' ? statSync(this.root).dev : -1;
    }
    return dev === this.#trustedDevice;
  }

  /** A large file that the user has said is regenerated would be copied anew after every build. */
  isSaidRegenerated(absolute: string): boolean {
    return this.#matchesUsersWord(absolute) && !this.#isTracked(absolute);
  }

  holdsOnlyObjects(path: string): boolean {
    return isObjectFolder(path) && this.#isInGit(path);
  }

  /** Whether git ignores a path. It need not exist. */
  ignores(path: string, isFolder: boolean): boolean {
    const folder = isOutside(path) ? this.#facts.added.find((each) => isUnder(path, each)) : this.root;
    if (!folder || path === '.' || path === folder) return false;
    const inFolder = isOutside(path) ? path.slice(folder.length + 1) : path;
    const matchesRules = this.#ignoreTests.get(folder)?.(isFolder ? `${inFolder}/` : inFolder);
    return Boolean(matchesRules) && !this.#isTracked(absolutePath(this.root, path));
  }

  /** An ignored folder that would have to be kept. */
  isIgnoredData({ path, absolute }: { path: string; absolute: string }): boolean {
    if (this.#isInGit(path) || !this.ignores(path, true)) return false;
    try {
      return !this.#whyRegenerated({ absolute, names: namesIn(absolute) });
    } catch {
      return false;
    }
  }

  /** Counts no further than it must, since such a folder can hold millions of files. */
  hasRoomForIgnored(folder: string, entriesKept: number): boolean {
    const { keptEntries } = this.limits;
    let room = Math.min(keptEntries * IGNORED_SHARE, keptEntries - entriesKept);
    const queue = [folder];
    for (const absolute of queue) {
      const entries = entriesIn(absolute);
      const names = entries.map(({ name }) => name);
      if (isRegenerated({ absolute, names })) continue;
      room -= entries.length;
      if (room < 0) return false;
      for (const entry of entries) if (entry.isDirectory()) queue.push(`${absolute}/${entry.name}`);
    }
    return true;
  }

  /** Undefined if the folder is to be kept. */
  whySkipped(path: string, listing: Listing, tree: Tree): Unkept['reason'] {
    const isRoot = tree.roots.includes(path);
    const isKept = Boolean(tree.get(path)?.children);
    // A build into a folder of the user's files does not make those files regenerated.
    const wasTakenOver = () => isKept && !this.#matchesUsersWord(listing.absolute) && predatesEvidence(listing);
    const reason = isRoot ? undefined : this.#whyRegenerated(listing);
    if (reason && !wasTakenOver()) return reason;
    return !isKept && !isRoot && tree.size + listing.names.length > this.limits.keptEntries ? 'size' : undefined;
  }

  #isInGit(path: string): boolean {
    return gitRootOf(path, this.gitRoots) !== undefined;
  }

  #whyRegenerated(listing: Listing): Unkept['reason'] {
    const isBytecode = isBytecodeCache(listing);
    if (!isBytecode && !isRegenerated(listing) && !this.#matchesUsersWord(listing.absolute)) return undefined;
    if (this.#isTracked(listing.absolute)) return undefined;
    return isBytecode ? 'bytecode' : 'regenerated';
  }
}
