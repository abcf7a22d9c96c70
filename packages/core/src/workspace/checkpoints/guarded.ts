// What the sandbox makes read-only, since undo could not bring it back.
import { dirname } from 'node:path';
import { ancestorsOf } from './paths.ts';

/** Each is a mount, and bubblewrap's start takes time that grows with the square of their number. */
const MOST_GUARDS = 100;

/** Well short of what the kernel takes, since the sandbox puts more in front. */
const LONGEST_PATH = 700;

/** A path that is not UTF-8, or is very long, cannot be given to the sandbox. One of its folders stands for it. */
function nameable(path: string): string {
  return path.isWellFormed() && path.length <= LONGEST_PATH ? path : nameable(dirname(path));
}

function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => ![...ancestorsOf(path)].some((folder) => all.has(folder)));
}

/** Puts folders in place of what they hold: the most crowded, or else the deepest. */
function merged(paths: string[]): string[] {
  const counts = new Map<string, number>();
  for (const path of paths) counts.set(dirname(path), (counts.get(dirname(path)) ?? 0) + 1);
  const depthOf = (folder: string) => (folder === '.' ? 0 : folder.split('/').length);
  const rank = (folder: string) => (folder === '.' ? 0 : (counts.get(folder) ?? 0));
  const folders = [...counts.keys()].sort((a, b) => rank(b) - rank(a) || depthOf(b) - depthOf(a));
  const [best = '.'] = folders;
  const chosen = new Set(folders.filter((folder) => rank(folder) === rank(best) && depthOf(folder) === depthOf(best)));
  return outermost(paths.map((path) => (chosen.has(dirname(path)) ? dirname(path) : path)));
}

/** A short list of files and folders that covers all these paths, and little else. */
export function fewestGuards(paths: string[]): string[] {
  let guards = outermost(paths.map(nameable));
  while (guards.length > MOST_GUARDS) guards = merged(guards);
  return guards.sort();
}
