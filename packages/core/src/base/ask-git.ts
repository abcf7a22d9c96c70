import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { findRepository } from './git.ts';

/** Runs a git command that reads the index or trees, with nothing that the repository could make it run. */
export function askGit(git: string | undefined, cwd: string, args: string[]): string {
  if (!git || !findRepository(cwd)) return '';
  const safely = ['-c', 'core.fsmonitor=false', '-c', 'safe.directory=*', '--literal-pathspecs'];
  const env = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };
  return (
    spawnSync(git, [...safely, ...args], { cwd, env, encoding: 'utf8', timeout: 10_000, maxBuffer: 2 ** 28 }).stdout ??
    ''
  );
}

/** Gives a test for whether git tracks anything in a folder. It asks each repository once. */
export function trackedFolders(git: string | undefined): (folder: string) => boolean {
  const tracked = new Set<string>();
  return (folder) => {
    const { top } = findRepository(dirname(folder)) ?? {};
    if (top && !tracked.has(`${top}/`)) {
      tracked.add(`${top}/`);
      for (const file of askGit(git, top, ['ls-files', '-z']).split('\0'))
        for (let path = dirname(file); path !== '.' && !tracked.has(`${top}/${path}`); path = dirname(path))
          tracked.add(`${top}/${path}`);
    }
    return tracked.has(folder);
  };
}
