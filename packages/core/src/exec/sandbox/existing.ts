import { existsSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { realPath } from '../../base/paths.ts';

/** The true paths of those that exist, each once. Only such a path can be mounted. */
export function existing(paths: readonly string[]): string[] {
  const present = [...new Set(paths)].filter((path) => isAbsolute(path) && existsSync(path));
  return [...new Set(present.map(realPath))];
}

export const isFolder = (path: string): boolean => statSync(path).isDirectory();
