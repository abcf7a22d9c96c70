import type { Checkpoint } from '../../../journal/timeline.ts';
import { commonDirOf, roleOf } from '../git/layout.ts';
import { isDamagedObject } from '../git/objects.ts';
import { isWithin } from '../paths.ts';
import { loadSnapshot } from '../snapshot.ts';
import type { Change, Version } from '../version.ts';
import type { Planning } from './course.ts';

/** Every version that the session has seen, from the snapshot before `first` on. Earlier ones come first. */
function* versionsSeen(
  { log }: Planning,
  first: Checkpoint,
  folders: string[],
): Generator<[string, Version | undefined]> {
  const { all, snapshots } = log.timeline;
  // A redo needs what the turn itself made, and so starts from the checkpoints that its undo reversed.
  const firstId = Math.min(first.id, ...(first.reverses ?? []));
  const snapshotBefore = (id: number) =>
    snapshots.findLast(({ from }) => from <= all.findIndex((each) => each.id === id));
  const start = snapshotBefore(firstId);
  for (const snapshot of new Set([start, snapshotBefore(first.id)])) {
    const tree = snapshot && loadSnapshot(log.store, snapshot.ref)?.tree;
    for (const folder of folders) for (const [path, { version }] of tree?.entries(folder) ?? []) yield [path, version];
  }
  for (const checkpoint of all.slice(start?.from)) {
    if (!log.store.adopt(checkpoint.ref)) continue;
    for (const { path, gitDir, before, after } of log.read(checkpoint).changes)
      if (gitDir) yield [path, before ?? after];
  }
}

/**
 * The objects that have been pruned since the turn. Git took them for garbage, but the refs and the index that come
 * back may need them.
 */
export function missingObjects(reversed: Checkpoint[], planned: Map<string, Change>, planning: Planning): Change[] {
  const { log, disk } = planning;
  const touched = new Set([...planned.values()].flatMap(({ gitDir }) => (gitDir ? commonDirOf(gitDir) : [])));
  const gitDirs = [...touched].filter((gitDir) => !planned.has(gitDir) || planned.get(gitDir)?.after);
  const [first] = reversed.toSorted((a, b) => a.id - b.id);
  if (!first || !gitDirs.length) return [];

  const folders = gitDirs.flatMap((gitDir) => [`${gitDir}/objects`, `${gitDir}/lfs/objects`]);
  const missing = new Map<string, Change>();
  for (const [path, version] of versionsSeen(planning, first, folders)) {
    if (version?.type !== 'file' || planned.has(path) || missing.has(path)) continue;
    const gitDir = gitDirs.find((each) => isWithin(path, each) && roleOf(each, path) === 'object');
    if (gitDir && !disk.stat(path) && log.store.adopt(version.ref) && !isDamagedObject(log.store, path, version))
      missing.set(path, { path, gitDir, after: version });
  }
  return [...missing.values()];
}
