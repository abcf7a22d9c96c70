import { execFile, spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { findRepository, type Repository } from './git.ts';

const SAFELY = ['-c', 'core.fsmonitor=false', '-c', 'safe.directory=*', '--literal-pathspecs'];
const OFFLINE = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };
const LIMITS = { timeout: 10_000, maxBuffer: 2 ** 28 };

/** Git with no environment but `more`, no file monitor and no network. */
export function spawnGit(git: string, cwd: string, args: string[], more: NodeJS.ProcessEnv, input?: string) {
  return spawnSync(git, [...SAFELY, ...args], { cwd, env: { ...OFFLINE, ...more }, input, ...LIMITS });
}

/** The same while this thread goes on. Undefined if git fails. */
export function askGitInBackground(git: string, cwd: string, args: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = { cwd, env: OFFLINE, ...LIMITS };
    execFile(git, [...SAFELY, ...args], options, (error, output) => resolve(error ? undefined : output));
  });
}

function runGit(git: string, cwd: string, args: string[], indexFile?: string): string {
  return spawnGit(git, cwd, args, { GIT_INDEX_FILE: indexFile }).stdout?.toString() ?? '';
}

/** Runs a git command that reads the index or trees, with nothing that the repository could make it run. */
export function askGit(git: string | undefined, cwd: string, args: string[]): string {
  return git && findRepository(cwd) ? runGit(git, cwd, args) : '';
}

/** The same for a command that needs no working tree. */
export function askRepository(git: string | undefined, gitDir: string, args: string[], indexFile?: string): string {
  return git ? runGit(git, gitDir, ['--git-dir=.', ...args], indexFile) : '';
}

/** Which files git tracks, and in which folders. It asks a repository again only if its index has changed. */
export class TrackedPaths {
  readonly #git: string | undefined;
  readonly #known = new Map<string, { indexChanged: number | undefined; paths: Set<string> }>();

  constructor(git: string | undefined) {
    this.#git = git;
  }

  /** Gives a test for absolute paths. It does not notice what changes after it was first used. */
  test(): (path: string) => boolean {
    const byFolder = new Map<string, Set<string> | undefined>();
    return (path) => {
      const folder = dirname(path);
      if (!byFolder.has(folder)) {
        const repository = findRepository(folder);
        byFolder.set(folder, repository && this.#pathsIn(repository));
      }
      return byFolder.get(folder)?.has(path) ?? false;
    };
  }

  #pathsIn({ top, gitDir }: Repository): Set<string> {
    const indexChanged = statSync(`${gitDir}/index`, { throwIfNoEntry: false })?.ctimeMs;
    const known = this.#known.get(top);
    if (known && known.indexChanged === indexChanged) return known.paths;
    const paths = new Set([top]);
    for (const file of askGit(this.#git, top, ['ls-files', '-z']).split('\0').filter(Boolean))
      for (let path = `${top}/${file}`; path.length > top.length && !paths.has(path); path = dirname(path))
        paths.add(path);
    this.#known.set(top, { indexChanged, paths });
    return paths;
  }
}
