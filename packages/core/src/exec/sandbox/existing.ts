import { existsSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { isUnder, realPath } from '../../base/paths.ts';

/** The true paths of those that exist, each once. Only such a path can be mounted. */
export function existing(paths: readonly string[]): string[] {
  const present = [...new Set(paths)].filter((path) => isAbsolute(path) && existsSync(path));
  return [...new Set(present.map(realPath))];
}

export const isFolder = (path: string): boolean => statSync(path).isDirectory();

export const isUnderAny = (path: string, folders: readonly string[]): boolean =>
  folders.some((folder) => isUnder(path, folder));

/** Leaves out each path that lies under another of them. */
export function outermost(paths: readonly string[]): string[] {
  const distinct = [...new Set(paths)];
  return distinct.filter((path) => !distinct.some((other) => other !== path && isUnder(path, other)));
}
