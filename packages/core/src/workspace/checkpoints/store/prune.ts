// Keeps the store of all projects under its limit.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { filesNamed, subfolders } from '../../../base/list-folder.ts';
import { statOf } from '../paths.ts';
import { ifPossible } from './if-possible.ts';
import { readNote, sharedFolder } from './notes.ts';
import type { Store } from './store.ts';

const HOUR_MS = 3_600_000;
export const UNUSED_MS = 30 * 24 * HOUR_MS;

/** Something that undo set aside, or one of format 1's generations and copies of repositories. */
const WHOLE_FOLDER = /^(aside-|g\d|git-)/;

/** A pack, or a folder that goes as a whole. */
interface Item {
  project: string;
  /** From the project's folder. */
  path: string;
  bytes: number;
  usedAt: number;
}

export interface InUse {
  /** The folders of the projects that other sessions have open. */
  projects: string[];
  /** What the caller's own snapshot and newest turn need, from its project's folder. */
  paths: Set<string>;
}

const filesIn = (folder: string) => filesNamed(folder, /^[\w-]+$/);

function itemsOf(project: string): Item[] {
  const item = (path: string, files: string[]): Item => ({
    project,
    path: relative(project, path),
    bytes: files.reduce((sum, file) => sum + (statOf(file)?.size ?? 0), 0),
    usedAt: statOf(path)?.mtimeMs ?? 0,
  });
  const packs = filesIn(join(project, 'packs')).map((pack) => item(pack, [pack]));
  const folders = subfolders(project).filter((folder) => WHOLE_FOLDER.test(basename(folder)));
  return [...packs, ...folders.map((folder) => item(folder, filesIn(folder)))];
}

/** What a project's newest turn needs. Once the project's folder has gone, there is nothing left to undo. */
function heldIn(project: string): Set<string> {
  const held = readNote(project, 'held');
  if (!held || !existsSync(held.root)) return new Set();
  return new Set(held.paths);
}

const markerOf = (store: Store) => join(sharedFolder(store.folder), 'pruned');

export const isPruneOverdue = (store: Store): boolean => Date.now() - (statOf(markerOf(store))?.mtimeMs ?? 0) > HOUR_MS;

/** Removes what has long been unused, and then the least recently used until the store has at most `limit` bytes. */
export function prune(store: Store, limit: number, inUse: InUse): void {
  const projects = subfolders(dirname(store.folder));
  const held = new Map(projects.map((project) => [project, heldIn(project)]));
  const isNeeded = ({ project, path }: Item) =>
    inUse.projects.includes(project) ||
    held.get(project)?.has(path) ||
    (project === store.folder && inUse.paths.has(path));

  const items = projects.flatMap(itemsOf).sort((a, b) => a.usedAt - b.usedAt);
  let total = items.reduce((sum, { bytes }) => sum + bytes, 0);
  const removedHere: string[] = [];
  for (const item of items) {
    const isSpare = total > limit || Date.now() - item.usedAt > UNUSED_MS;
    if (!isSpare || isNeeded(item)) continue;
    ifPossible(() => rmSync(join(item.project, item.path), { recursive: true, force: true }));
    total -= item.bytes;
    if (item.project === store.folder) removedHere.push(item.path);
  }
  store.forget(removedHere);
  ifPossible(() => writeFileSync(markerOf(store), '', { mode: 0o600 }));
}
