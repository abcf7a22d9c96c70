// What in a folder the sandbox may have to hide or protect, as far as names tell.
import { type Dirent, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { findRepository, type Repository } from '../../base/git.ts';
import { mayHoldSecrets, suggestsSettings } from '../../workspace/secrets/files.ts';
import { isHiddenByName } from '../../workspace/secrets/names.ts';
import { REGENERATED, walk } from '../../workspace/walk.ts';

/** How many entries a survey looks at, nearest first. The top folder is always looked at whole. */
const MOST_ENTRIES = { whole: 300_000, nearby: 30_000, 'top only': 0 };
/** Ignored folders can hold secrets, as `certs` does, but also millions of files. So only so much of them is entered. */
const IGNORED = { deepest: 3, mostFolders: 500, largestListing: 2 ** 16 };
/** A folder with more entries than this holds data or sources, and only a file that is named as settings stands out. */
const CROWDED = 100;

export interface Survey {
  secretByName: string[];
  /** Files that may be secret by their content, nearest first. */
  candidates: string[];
  /** What a rule forbids reading, and writing. */
  unreadable: string[];
  unwritable: string[];
  repositories: Repository[];
  /** How many entries were looked at. */
  size: number;
}

/** Gives the test for the paths that the user's rules forbid reading or writing. */
export type DeniedPaths = (kind: 'read' | 'write') => (path: string) => boolean;

/** Gives the test for whether to enter a subfolder. */
function enteringUnder(top: string): (path: string, isIgnored: boolean) => boolean {
  const depths = new Map<string, number>();
  return (path, isIgnored) => {
    if (!isIgnored) return true;
    const depth = (depths.get(dirname(path)) ?? 0) + 1;
    if (depth > IGNORED.deepest || (depth > 1 && depths.size > IGNORED.mostFolders)) return false;
    depths.set(path, depth);
    if (REGENERATED.test(path)) return false;
    return (statSync(`${top}/${path}`, { throwIfNoEntry: false })?.size ?? 0) < IGNORED.largestListing;
  };
}

function noteFile(found: Survey, file: string, { name }: Dirent, isCrowded: boolean): void {
  if (isHiddenByName(file, name)) found.secretByName.push(file);
  else if ((!isCrowded || suggestsSettings(name)) && mayHoldSecrets(name)) found.candidates.push(file);
}

function addFolder(found: Survey, top: string, denied: DeniedPaths, mostEntries: number): void {
  const largestSize = found.size + mostEntries;
  const deniesReading = denied('read');
  const deniesWriting = denied('write');
  const enters = enteringUnder(top);
  const enter = (path: string, isIgnored: boolean) => !deniesReading(`${top}/${path}`) && enters(path, isIgnored);

  for (const { path, entries } of walk(top, enter)) {
    for (const entry of entries) {
      const file = `${top}/${path}${entry.name}`;
      const nested = path && entry.name === '.git' && findRepository(dirname(file));
      if (nested) found.repositories.push(nested);
      if (deniesReading(file) && !deniesReading(dirname(file))) found.unreadable.push(file);
      if (deniesWriting(file) && !deniesWriting(dirname(file))) found.unwritable.push(file);
      if (!entry.isDirectory()) noteFile(found, file, entry, entries.length > CROWDED);
    }
    found.size += entries.length;
    if (found.size > largestSize) break;
  }
}

export function survey(folders: string[], denied: DeniedPaths, reach: keyof typeof MOST_ENTRIES): Survey {
  const found: Survey = { secretByName: [], candidates: [], unreadable: [], unwritable: [], repositories: [], size: 0 };
  for (const folder of folders) addFolder(found, folder, denied, MOST_ENTRIES[reach]);
  return found;
}
