// What in a workspace the sandbox must hide or protect.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { findRepository, type Repository } from '../files/git.ts';
import { REGENERATED, walk } from '../files/walk.ts';
import { isUnder, type Workspace } from '../files/workspace.ts';
import type { Rules } from '../policy/rules.ts';
import { isSecretFile, smallText } from '../policy/secrets.ts';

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

export function surveyWorkspace({ root: workspace, home, isVast }: Workspace, rules: Rules): Survey {
  const own = findRepository(workspace);
  // The rest of the repository can be read too.
  const root = own && !isUnder(home, own.top) ? own.top : workspace;
  const found: Survey = { secrets: [], unreadable: [], unwritable: [], repositories: own ? [own] : [] };
  const ruled = (['read', 'write'] as const).filter((kind) => rules.patterns('deny', kind).length);
  const ignored = new Map<string, number>();
  // Ignored folders can hold secrets, as `certs` does, but also millions of files: only small ones are entered.
  const enter = (path: string, isIgnored: boolean) => {
    if (isVast || found.unreadable.includes(`${root}/${path}`)) return false;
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
      for (const kind of ruled) {
        const list = kind === 'read' ? found.unreadable : found.unwritable;
        if (rules.path('deny', kind, file) && !rules.path('deny', kind, dirname(file))) list.push(file);
      }
      if (!entry.isDirectory() && isSecretFile(file, entry.name)) found.secrets.push(file);
    }
    seen += entries.length;
    if (seen > ENTRY_LIMIT) break;
  }
  return { ...found, secrets: [...new Set([...found.secrets, ...found.unreadable])] };
}

/** Hiding a tracked file would show as a change. One whose stand-in was committed is still a secret. */
export function isTracked(git: string | undefined, file: string): boolean {
  if (!git || !findRepository(dirname(file))) return false;
  const args = [
    '-c',
    'core.fsmonitor=false',
    '-c',
    'safe.directory=*',
    '--literal-pathspecs',
    'ls-files',
    '--stage',
    '--',
    file,
  ];
  const { stdout } = spawnSync(git, args, { cwd: dirname(file), env: {}, encoding: 'utf8', timeout: 10_000 });
  return (
    Boolean(stdout) && !stdout.includes(createHash('sha1').update(`blob ${STAND_IN.length}\0${STAND_IN}`).digest('hex'))
  );
}

/** The files through which a repository makes git run programs, and those that would if they were created. */
export function gitControls({ top, gitDir, commonDir }: Repository): string[] {
  const hooksPath = /^\s*hookspath\s*=\s*"?([^"\n]+)/im.exec(smallText(`${commonDir}/config`))?.[1]?.trim();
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
    ...(hooksPath ? [resolve(top, hooksPath)] : []),
  ];
}
