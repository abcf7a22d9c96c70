// Lists the text files in a folder that git does not track, ignored ones included.
import type { Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { askGitInBackground } from '../../base/ask-git.ts';
import { findRepository } from '../../base/git.ts';
import { Pacer } from '../../base/pacer.ts';
import { entriesIn, statOf } from '../checkpoints/paths.ts';
import { isRegenerated } from '../checkpoints/regenerated.ts';
import { isInDependency, mayBeText } from './files.ts';

const MOST_ENTRIES = 100_000;
const SLICE_MS = 10;
const NOT_THE_USERS = new Set(['.git', 'node_modules', 'site-packages']);

export interface TextFile {
  path: string;
  size: number;
  changedAt: number;
}

const textFile = (path: string, { size, ctimeMs }: Stats): TextFile => ({ path, size, changedAt: ctimeMs });

/** A folder in which nothing is tracked is given as a whole. */
async function untrackedPlaces(git: string | undefined, folder: string): Promise<string[]> {
  if (!git || !findRepository(folder)) return [folder];
  const listing = await askGitInBackground(git, folder, ['ls-files', '--others', '--directory', '-z']);
  if (listing === undefined) return [folder];
  return listing
    .split('\0')
    .filter(Boolean)
    .map((path) => join(folder, path.replace(/\/$/, '')));
}

/** None if tools make the folder. */
function pathsIn(folder: string): string[] {
  if (NOT_THE_USERS.has(basename(folder))) return [];
  const entries = entriesIn(folder);
  if (isRegenerated({ absolute: folder, names: entries.map(({ name }) => name) })) return [];
  return entries.filter((entry) => entry.isDirectory() || mayBeText(entry.name)).map(({ name }) => `${folder}/${name}`);
}

export function textsAmong(paths: string[]): TextFile[] {
  return paths.flatMap((path) => {
    const stats = mayBeText(path) && !isInDependency(path) ? statOf(path) : undefined;
    return stats?.isFile() ? textFile(path, stats) : [];
  });
}

/** Nearest first, so that a large folder of data does not crowd out the rest. */
export async function untrackedTexts(git: string | undefined, folder: string): Promise<TextFile[]> {
  const queue = await untrackedPlaces(git, folder);
  const pacer = new Pacer(SLICE_MS);
  const files: TextFile[] = [];
  for (const path of queue) {
    const stats = statOf(path);
    if (stats?.isFile() && mayBeText(path)) files.push(textFile(path, stats));
    if (stats?.isDirectory() && queue.length < MOST_ENTRIES) {
      for (const inner of pathsIn(path).slice(0, MOST_ENTRIES)) queue.push(inner);
    }
    if (pacer.isDue) await pacer.pause();
  }
  return files;
}
