// What in a workspace the sandbox must hide or protect.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { askGit } from '../../base/ask-git.ts';
import { findRepository, hooksFolder, type Repository } from '../../base/git.ts';
import { isUnder } from '../../base/paths.ts';
import { isSecretFile } from '../../workspace/secrets.ts';
import { REGENERATED, walk } from '../../workspace/walk.ts';
import type { Workspace } from '../../workspace/workspace.ts';

export const STAND_IN =
  '# Tarn\'s sandbox hides this file. A command that must read it can ask with needs: "secrets".\n';
const ENTRY_LIMIT = 300_000;

export interface Survey {
  /** Likely secrets, and files that a rule forbids reading. */
  secrets: string[];
  /** What a rule forbids reading, and writing. */
  unreadable: string[];
  unwritable: string[];
  repositories: Repository[];
}

/** Gives the test for the paths that the user's rules forbid reading or writing. */
export type DeniedPaths = (kind: 'read' | 'write') => (path: string) => boolean;

export function surveyWorkspace({ root: workspace, home, isHomeOrRoot }: Workspace, denied: DeniedPaths): Survey {
  const own = findRepository(workspace);
  // The rest of the repository can be read too.
  const root = own && !isUnder(home, own.top) ? own.top : workspace;
  const found: Survey = { secrets: [], unreadable: [], unwritable: [], repositories: own ? [own] : [] };
  const ruled = [
    { list: found.unreadable, denies: denied('read') },
    { list: found.unwritable, denies: denied('write') },
  ];
  const ignored = new Map<string, number>();
  // Ignored folders can hold secrets, as `certs` does, but also millions of files: only small ones are entered.
  const enter = (path: string, isIgnored: boolean) => {
    if (isHomeOrRoot || found.unreadable.includes(`${root}/${path}`)) return false;
    const depth = (ignored.get(dirname(path)) ?? 0) + 1;
    if (isIgnored && (depth > 3 || (depth > 1 && ignored.size > 500))) return false;
    if (isIgnored) ignored.set(path, depth);
    return (
      !isIgnored ||
      (!REGENERATED.test(path) && (statSync(`${root}/${path}`, { throwIfNoEntry: false })?.size ?? 0) < 2 ** 16)
    );
  };
  let seen = 0;
  for (const { path, entries } of walk(root, enter)) {
    for (const entry of entries) {
      const file = `${root}/${path}${entry.name}`;
      const nested = path && entry.name === '.git' && findRepository(dirname(file));
      if (nested) found.repositories.push(nested);
      for (const { list, denies } of ruled) if (denies(file) && !denies(dirname(file))) list.push(file);
      if (!entry.isDirectory() && isSecretFile(file, entry.name)) found.secrets.push(file);
    }
    seen += entries.length;
    if (seen > ENTRY_LIMIT) break;
  }
  return { ...found, secrets: [...new Set([...found.secrets, ...found.unreadable])] };
}

/** Those that git tracks, for which hiding would show as a change. One whose stand-in was committed is still a secret. */
export function trackedAmong(git: string | undefined, files: string[]): Set<string> {
  const standIn = createHash('sha1').update(`blob ${STAND_IN.length}\0${STAND_IN}`).digest('hex');
  const tracked = new Set<string>();
  for (const top of new Set(files.flatMap((file) => findRepository(dirname(file))?.top ?? []))) {
    const paths = files.length > 100 ? [] : files.filter((file) => isUnder(file, top));
    // A folder counts if anything in it does.
    for (const entry of askGit(git, top, ['ls-files', '--stage', '-z', '--', ...paths]).split('\0'))
      for (let path = entry.split('\t')[1] ?? '.'; path !== '.' && !entry.includes(standIn); path = dirname(path))
        tracked.add(`${top}/${path}`);
  }
  return tracked;
}

/** A file under `paths` that is not the same in HEAD and in one of the revisions, as git's commands name them. */
export function firstDifference(
  git: string | undefined,
  root: string,
  revisions: string[],
  paths: string[],
  fromMergeBase: boolean,
): string | undefined {
  const compare = ['diff-tree', '-r', '--name-only', ...(fromMergeBase ? ['--merge-base'] : []), 'HEAD'];
  const names = paths.length ? revisions.flatMap((name) => (name === '-' ? '@{-1}' : [name, `origin/${name}`])) : [];
  for (const name of names.slice(0, 6)) {
    const [file] = askGit(git, root, [...compare, name, '--', ...paths]).split('\n');
    if (file) return file;
    if (askGit(git, root, ['rev-parse', '--verify', '--quiet', name])) return undefined;
  }
  return undefined;
}

/** The files through which a repository makes git run programs, and those that would if they were created. */
export function gitControls({ top, gitDir, commonDir }: Repository): string[] {
  const hooks = hooksFolder(top);
  try {
    if (existsSync(`${commonDir}/config`)) mkdirSync(`${commonDir}/hooks`, { recursive: true });
  } catch {
    // Then no command can make it either.
  }
  return [
    `${commonDir}/config`,
    `${commonDir}/hooks`,
    `${gitDir}/commondir`,
    `${gitDir}/config.worktree`,
    ...(gitDir === `${top}/.git` ? [] : [`${top}/.git`]),
    ...(hooks ? [hooks] : []),
  ];
}
