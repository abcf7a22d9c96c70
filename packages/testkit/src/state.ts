// Pictures of a project, for tests that compare it before a turn and after its undo.
import { createHash } from 'node:crypto';
import { chmodSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Project } from './project.ts';

const GIT_STATE = `
  export GIT_OPTIONAL_LOCKS=0
  git symbolic-ref -q HEAD || git rev-parse HEAD
  git for-each-ref --format='%(refname) %(objectname)'
  git stash list --format='%H %gs'
  git ls-files --stage -v --full-name :/
  ls "$(git rev-parse --git-dir)" | grep -E '^(MERGE_|CHERRY_PICK|REVERT|BISECT|rebase-|sequencer)' || true
  git fsck --no-dangling --no-progress 2>&1`;

function describeEntry(path: Buffer, shown: string): string[] {
  const stats = lstatSync(path);
  const mode = stats.mode & 0o7777;
  if (stats.isSymbolicLink()) return [`${shown} -> ${readlinkSync(path, 'latin1')}`];
  const isClosed = process.getuid?.() !== 0 && (mode & 0o500) !== 0o500;
  if (isClosed) chmodSync(path, mode | 0o500);
  const digest = stats.isFile() ? createHash('sha1').update(readFileSync(path)).digest('hex') : '';
  const names = stats.isDirectory() ? readdirSync(path, 'latin1').filter((name) => name !== '.git') : [];
  const inside = names
    .sort()
    .flatMap((name) => describeEntry(Buffer.concat([path, Buffer.from(`/${name}`, 'latin1')]), `${shown}/${name}`));
  if (isClosed) chmodSync(path, mode);
  return [`${shown} ${mode.toString(8)} ${digest}`, ...inside];
}

/** Every name, mode, link and content in a folder of the project, but for what is in `.git`. */
export function filesOf(project: Project, folder = '.'): string[] {
  return describeEntry(Buffer.from(resolve(project.cwd, folder)), '.');
}

/** HEAD, the refs, the stash, the index and any open merge or rebase. Throws if `git fsck` finds a fault. */
export function gitStateOf(project: Project, folder = '.'): string[] {
  return project.sh(`cd '${folder}'${GIT_STATE}`).split('\n');
}

/** Lets the agent's commands commit. */
export const GIT_IDENTITY = {
  '../home/.gitconfig':
    '[user]\nname = a\nemail = a@localhost\n[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n',
};
