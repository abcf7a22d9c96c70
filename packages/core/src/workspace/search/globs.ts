// What a glob names, judged by its text alone. The policy is asked about these folders before any is searched.
import { isAbsolute, join, normalize } from 'node:path';

/** A comma outside braces parts two globs. */
const SEPARATOR = /,(?![^{]*\})/;
const WILDCARD = /[*?{]/;

export const splitGlobs = (globs = ''): string[] =>
  globs
    .split(SEPARATOR)
    .map((glob) => glob.trim())
    .filter(Boolean);

export const isExclusion = (glob: string): boolean => glob.startsWith('!');

/** The names of the folders that a glob starts with, as `src` and `(shop)` in `src/(shop)/*.ts`, and what follows them. */
export function splitAtWildcard(glob: string): { folders: string[]; rest: string[] } {
  const names = normalize(glob).split('/');
  const wild = names.findIndex((name) => WILDCARD.test(name));
  const end = wild < 0 ? names.length - 1 : wild;
  return { folders: names.slice(0, end), rest: names.slice(end) };
}

/** The path of the folder that these first names of `glob` lead to. */
export function folderOf(path: string, glob: string, folders: string[]): string {
  if (isAbsolute(glob)) return join('/', ...folders);
  return join(folders[0] === '~' ? '.' : path, ...folders);
}

/** Every folder in which a search can start. */
export function foldersNamed(path: string, globs?: string): string[] {
  const inclusions = splitGlobs(globs).filter((glob) => !isExclusion(glob));
  return [...new Set([path, ...inclusions.map((glob) => folderOf(path, glob, splitAtWildcard(glob).folders))])];
}
