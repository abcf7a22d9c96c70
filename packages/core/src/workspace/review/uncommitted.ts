// How the workspace differs from the last commit: staged, unstaged and untracked files alike.
import { relative } from 'node:path';
import { spawnGit } from '../../base/ask-git.ts';
import { findRepository } from '../../base/git.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { FileChange } from '../../protocol/index.ts';
import type { Checkpoints } from '../checkpoints/checkpoints.ts';
import { absolutePath, alphabetically, statOf } from '../checkpoints/paths.ts';
import { readVersion } from '../checkpoints/read-version.ts';
import { type Change, same, unkeptVersion, type Version } from '../checkpoints/version.ts';

/** A larger file is listed, but not read. */
const LARGEST_BYTES = 2 ** 26;
const ABSENT = '000000';
const LINK = '120000';
const PROGRAM = '100755';
const SUBMODULE = '160000';

// The lines of `git status --porcelain=v2`. In a conflict, the second of the three stages is the last commit's.
const CHANGED = /^1 .. \S+ (?<headMode>\d+) \d+ (?<diskMode>\d+) (?<blob>\w+) \w+ (?<path>.*)/s;
const CONFLICTED = /^u .. \S+ \d+ (?<headMode>\d+) \d+ (?<diskMode>\d+) \w+ (?<blob>\w+) \w+ (?<path>.*)/s;
const UNTRACKED = /^\? (?<path>.*[^/])$/s;

interface Entry {
  /** From the workspace's root. */
  path: string;
  headMode: string;
  /** Unset if git does not track the file. */
  diskMode?: string;
  blob: string;
}

export class Uncommitted {
  readonly #checkpoints: Checkpoints;
  readonly #git: string;
  readonly #top: string;
  readonly #env: Record<string, string | undefined>;
  readonly #options: string[];

  constructor(checkpoints: Checkpoints, env: Record<string, string | undefined>) {
    const { git, workspace } = checkpoints;
    const top = findRepository(workspace.root)?.top;
    if (!top) throw new UsageError('This folder is in no git repository.');
    if (!git) throw new UsageError('Git is not installed.');
    this.#checkpoints = checkpoints;
    this.#git = git;
    this.#top = top;
    // The user's own settings say what else git ignores.
    this.#env = { HOME: workspace.home, XDG_CONFIG_HOME: env.XDG_CONFIG_HOME };
    this.#options = ['--no-optional-locks', `--work-tree=${top}`];
    this.#options.push(...this.#optionsAgainstFilters());
  }

  /** Reads no file. */
  outline(paths?: string[]): FileChange[] {
    return this.#entries(paths).map(({ path, headMode, diskMode }) => {
      const statusIfCommitted = diskMode === ABSENT ? 'deleted' : 'modified';
      return { path, added: 0, removed: 0, diff: '', status: headMode === ABSENT ? 'added' : statusIfCommitted };
    });
  }

  /** Puts both versions of each file in the store. */
  changes(paths?: string[]): Change[] {
    const entries = this.#entries(paths);
    const blobs = this.#readBlobs(entries.filter(({ headMode }) => headMode !== ABSENT));
    this.#checkpoints.openStore();
    const changes = entries.map((entry) => {
      const after = this.#onDisk(entry);
      const before = entry.headMode === ABSENT ? undefined : this.#committed(entry, blobs.get(entry), after);
      return { path: entry.path, before, after };
    });
    return changes.filter(({ before, after }) => !same(before, after));
  }

  #run(args: string[], input?: string): Buffer {
    const { root } = this.#checkpoints.workspace;
    const { status, stdout, stderr, error } = spawnGit(this.#git, root, [...this.#options, ...args], this.#env, input);
    if (status !== 0) throw new Error(`git ${args[0]} failed: ${error?.message ?? stderr.toString().trim()}`);
    return stdout;
  }

  #fields(args: string[], input?: string): string[] {
    return this.#run(args, input).toString().split('\0').slice(0, -1);
  }

  /** A filter is a program that a repository can make git run, here outside the sandbox. These turn each one off. */
  #optionsAgainstFilters(): string[] {
    const keys = this.#fields(['config', '--list', '--name-only', '-z']).filter((key) => key.startsWith('filter.'));
    const unsafe = keys.find((key) => /[=\ufffd]/.test(key));
    if (unsafe) throw new UsageError(`Git was not asked, since its setting ${unsafe} cannot be turned off.`);
    return keys.flatMap((key) => ['-c', `${key}=`]);
  }

  #entries(paths: string[] = ['.']): Entry[] {
    if (!paths.length) return [];
    const { root } = this.#checkpoints.workspace;
    const flags = ['--porcelain=v2', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=all'];
    const entries = new Map<string, Entry>();
    for (const line of this.#fields(['status', ...flags, '--', ...paths])) {
      const found = (CHANGED.exec(line) ?? CONFLICTED.exec(line) ?? UNTRACKED.exec(line))?.groups;
      if (!found) continue;
      const path = relative(root, `${this.#top}/${found.path}`);
      // A file that is only taken out of the index is listed twice: as deleted, and then as untracked.
      const { headMode = ABSENT, blob = '' } = entries.get(path) ?? found;
      entries.set(path, { path, headMode, blob, diskMode: found.diskMode });
    }
    const isListed = ({ path, headMode, diskMode }: Entry) =>
      !path.startsWith('../') &&
      ![headMode, diskMode].includes(SUBMODULE) &&
      !(headMode === ABSENT && diskMode === ABSENT);
    return [...entries.values()].filter(isListed).sort(alphabetically);
  }

  /** Leaves out what is too large, and what only a filter such as LFS could turn into the file. */
  #readBlobs(entries: Entry[]): Map<Entry, Buffer> {
    const names = (list: Entry[]) => list.map(({ blob }) => `${blob}\n`).join('');
    const sizes = this.#run(['cat-file', '--batch-check=%(objectsize)'], names(entries)).toString().split('\n');
    const paths = entries.map(({ path }) => `${path}\0`).join('');
    const attributes = this.#fields(['check-attr', '--stdin', '-z', 'filter'], paths);
    const isPlain = (index: number) => ['unspecified', 'unset'].includes(attributes[3 * index + 2] ?? '');
    const wanted = entries.filter((_, index) => Number(sizes[index]) <= LARGEST_BYTES && isPlain(index));

    const output = this.#run(['cat-file', '--batch=%(objectsize)'], names(wanted));
    const blobs = new Map<Entry, Buffer>();
    let offset = 0;
    for (const entry of wanted) {
      const start = output.indexOf('\n', offset) + 1;
      const end = start + Number(output.toString('latin1', offset, start));
      blobs.set(entry, output.subarray(start, end));
      offset = end + 1;
    }
    return blobs;
  }

  #onDisk({ path, diskMode }: Entry): Version | undefined {
    const { store, workspace } = this.#checkpoints;
    const absolute = absolutePath(workspace.root, path);
    const stats = diskMode === ABSENT ? undefined : statOf(absolute);
    return stats && stats.size > LARGEST_BYTES ? unkeptVersion(stats, 'size') : readVersion(store, absolute, stats);
  }

  #committed(entry: Entry, blob: Buffer | undefined, onDisk: Version | undefined): Version {
    const { store } = this.#checkpoints;
    if (!blob) return { type: 'large', id: entry.blob, reason: 'size' };
    if (entry.headMode === LINK) return { type: 'link', target: blob.toString() };
    const file = onDisk?.type === 'file' ? onDisk : undefined;
    // Git may give a file other line endings when it checks it out.
    const mayConvert = !blob.includes('\r\n') && file && store.get(file.ref)?.includes('\r\n');
    const path = relative(this.#top, absolutePath(this.#checkpoints.workspace.root, entry.path));
    const content = mayConvert ? this.#run(['cat-file', '--filters', `HEAD:${path}`]) : blob;
    // Of a mode, git knows only whether the file is a program.
    const usualMode = entry.headMode === PROGRAM ? 0o755 : 0o644;
    const keepsMode = file && (entry.diskMode ?? entry.headMode) === entry.headMode;
    return { type: 'file', mode: keepsMode ? file.mode : usualMode, ref: store.put(content) };
  }
}
