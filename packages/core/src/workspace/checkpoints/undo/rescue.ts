import { existsSync, readdirSync } from 'node:fs';
import { roleOf } from '../git/layout.ts';
import type { Rescue } from '../operation.ts';
import { statOf } from '../paths.ts';
import { readVersion } from '../read-version.ts';
import type { Store } from '../store/store.ts';
import { type Change, same } from '../version.ts';
import type { Disk } from './disk.ts';

/** The changes that bring a repository back from the copy that format 1 made of it. */
export function changesToRescue({ path: gitDir, copy, onlyObjects }: Rescue, store: Store, disk: Disk): Change[] {
  const names = existsSync(copy) ? (readdirSync(copy, { recursive: true }) as string[]) : [];
  return names.flatMap((name) => {
    const path = `${gitDir}/${name}`;
    if (onlyObjects && !name.startsWith('objects/')) return [];
    if (roleOf(gitDir, path) === 'object' && disk.stat(path)) return [];
    const before = disk.look(path);
    const after = readVersion(store, `${copy}/${name}`, statOf(`${copy}/${name}`));
    return same(before, after) ? [] : { path, gitDir, before, after };
  });
}
