import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** None if it is no folder, or cannot be listed. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** The path of `relativePath` in `folder`, in whatever letter case it was saved. The exact spelling wins. */
export function findInAnyCase(folder: string, relativePath: string): string | undefined {
  let path = folder;
  for (const wanted of relativePath.split('/')) {
    const names = namesIn(path).filter((name) => name.toLowerCase() === wanted.toLowerCase());
    const name = names.includes(wanted) ? wanted : names[0];
    if (!name) return undefined;
    path = join(path, name);
  }
  return existsSync(path) ? path : undefined;
}
