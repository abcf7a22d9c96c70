// A repository can make git run programs. Sandboxed commands may work in one, but not change what it runs.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { askGit } from '../../base/ask-git.ts';
import { hooksFolder, type Repository } from '../../base/git.ts';

/** The files through which a repository makes git run programs. */
export function gitControls(repository: Repository): string[] {
  const { top, gitDir, commonDir } = repository;
  makeHooksFolder(commonDir);
  const controls = [`${commonDir}/config`, `${commonDir}/hooks`, ...redirections(repository)];
  if (gitDir !== `${top}/.git`) controls.push(`${top}/.git`);
  const hooks = hooksFolder(top);
  return hooks ? [...controls, hooks] : controls;
}

/** Files that most repositories lack, and that would point git at other settings. */
export const redirections = ({ gitDir }: Repository): string[] => [`${gitDir}/commondir`, `${gitDir}/config.worktree`];

/** Only a folder that exists can be made read-only. */
function makeHooksFolder(commonDir: string): void {
  try {
    if (existsSync(`${commonDir}/config`)) mkdirSync(`${commonDir}/hooks`, { recursive: true });
  } catch {
    // Then no command can make it either.
  }
}

/** Removes those of the redirections that a command has made, and says so. */
export function removePlanted(absentBefore: string[]): string | undefined {
  const planted = absentBefore.filter((path) => existsSync(path));
  for (const path of planted) rmSync(path, { recursive: true, force: true });
  return planted.length ? `${planted.join(', ')} would change git's configuration, and has been removed.` : undefined;
}

interface Comparison {
  /** As git's commands name them. The first that exists counts. */
  revisions: string[];
  paths: string[];
  fromMergeBase: boolean;
}

const MOST_REVISIONS = 6;

/** A file under `paths` that is not the same in HEAD and in the revision. */
export function firstDifference(git: string | undefined, root: string, comparison: Comparison): string | undefined {
  const { revisions, paths, fromMergeBase } = comparison;
  if (!paths.length) return undefined;
  const compare = ['diff-tree', '-r', '--name-only', ...(fromMergeBase ? ['--merge-base'] : []), 'HEAD'];
  const names = revisions.flatMap((name) => (name === '-' ? '@{-1}' : [name, `origin/${name}`]));
  for (const name of names.slice(0, MOST_REVISIONS)) {
    const [file] = askGit(git, root, [...compare, name, '--', ...paths]).split('\n');
    if (file) return file;
    const exists = askGit(git, root, ['rev-parse', '--verify', '--quiet', name]) !== '';
    if (exists) return undefined;
  }
  return undefined;
}
