import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { Repository } from '../../base/git.ts';

/** Objects are borrowed, and the rest belongs to other working trees or to programs that are running. */
const NOT_COPIED = /^\/(objects|worktrees|commondir|gitdir|lfs|modules)$|\.(lock|ipc)$/;
/** Settings that would tie the copy to the original's working tree. */
const PLACE_SETTINGS = /^\s*(worktree|bare)\s*=.*\n/gm;

/** Makes a `.git` folder with its own refs and index, and the original's objects on loan. */
export function copyRepository({ gitDir, commonDir }: Repository, to: string): void {
  // A linked working tree keeps its own HEAD and index apart, and those must win.
  for (const folder of new Set([commonDir, gitDir])) {
    cpSync(folder, to, { recursive: true, filter: (path) => !NOT_COPIED.test(path.slice(folder.length)) });
  }
  mkdirSync(`${to}/objects/info`, { recursive: true });
  writeFileSync(`${to}/objects/info/alternates`, `${commonDir}/objects\n`);
  const config = `${to}/config`;
  if (existsSync(config)) writeFileSync(config, readFileSync(config, 'utf8').replace(PLACE_SETTINGS, ''));
}
