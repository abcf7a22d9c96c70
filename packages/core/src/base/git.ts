// What Tarn needs to know of a repository, without starting git, which runs programs that a project can configure.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

const textOf = (path: string) => {
  try {
    // A missing file is common here, and an exception for it would cost ten times as much as the look.
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
};
const firstLine = (path: string) => textOf(path).split(/\r?\n/, 1)[0] ?? '';

export interface Repository {
  /** The top of the working tree. */
  top: string;
  /** Holds HEAD and the index. */
  gitDir: string;
  /** Holds the objects, hooks and configuration: another folder in a linked worktree. */
  commonDir: string;
}

export function findRepository(folder: string): Repository | undefined {
  if (!existsSync(join(folder, '.git')))
    return folder === dirname(folder) ? undefined : findRepository(dirname(folder));
  // In a linked worktree or a submodule, .git is a file that names the real folder.
  const gitDir = resolve(folder, /^gitdir: (.*)/.exec(firstLine(join(folder, '.git')))?.[1] ?? '.git');
  return { top: folder, gitDir, commonDir: resolve(gitDir, firstLine(join(gitDir, 'commondir'))) };
}

/** The folders from `top` down to `folder`, which is in it. */
export function foldersBetween(top: string, folder: string): string[] {
  return folder === top || folder === dirname(folder) ? [folder] : [...foldersBetween(top, dirname(folder)), folder];
}

/** The folders from the repository's top down to `folder`. Outside a repository, only that one. */
export const foldersFromTop = (folder: string): string[] =>
  foldersBetween(findRepository(folder)?.top ?? folder, folder);

/** Where the repository keeps its hooks, if not in the usual place. */
export function hooksFolder(folder: string): string | undefined {
  const repository = findRepository(folder);
  const path = repository && /^\s*hookspath\s*=\s*"?([^"\n]+)/im.exec(textOf(`${repository.commonDir}/config`))?.[1];
  return path && resolve(repository.top, path.trim());
}

export function gitBranch(folder: string): string | undefined {
  const head = firstLine(join(findRepository(folder)?.gitDir ?? '/dev/null', 'HEAD'));
  return head ? (/^ref: refs\/heads\/(.*)/.exec(head)?.[1] ?? 'detached HEAD') : undefined;
}
