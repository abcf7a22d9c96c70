import { join } from 'node:path';
import type { Checkpoints } from './checkpoints.ts';
import { ancestorsOf, isOutside, statOf } from './paths.ts';
import { readVersion } from './read-version.ts';
import { overwrite } from './undo/overwrite.ts';
import type { Change } from './version.ts';

interface Overlay {
  folder: string;
  /** Relative to both the folder and the workspace. */
  paths: string[];
}

/**
 * Makes these paths in the workspace what they are in the folder, and removes those that the folder lacks. It follows no
 * link that the agent left. Gives the reason if that could not be done.
 */
export function layOver(checkpoints: Checkpoints, { folder, paths }: Overlay): string | undefined {
  const { store, workspace } = checkpoints;
  checkpoints.openStore();
  const present = paths.filter((path) => statOf(join(folder, path)));
  const parents = present.flatMap((path) => [...ancestorsOf(path)]).filter((path) => path !== '.');
  const changes = [...new Set([...parents, ...paths])].map((path): Change => {
    if (isOutside(path)) throw new Error(`${path} is outside the workspace.`);
    const source = join(folder, path);
    return { path, after: readVersion(store, source, statOf(source)) };
  });
  const failures = overwrite(store, workspace.root, changes);
  return failures.map(({ path, reason }) => `${path} could not be put in place: ${reason}.`).join('\n') || undefined;
}
