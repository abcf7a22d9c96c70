// What the parts of an undo's plan have in common.
import type { UndoReport } from '../../../protocol/index.ts';
import { sameIndex, sameSplitIndex } from '../git/index-file.ts';
import { nameIn } from '../git/layout.ts';
import type { Log } from '../log.ts';
import { absolutePath } from '../paths.ts';
import { type Change, same, type Version } from '../version.ts';
import type { FileStep, Request } from './choose.ts';
import type { Disk } from './disk.ts';
import { type Traced, trace } from './trace.ts';

/** How far back one path can go. */
export interface Course extends Traced<Version> {
  path: string;
  gitDir?: string;
  current?: Version;
  steps: FileStep[];
}

export interface Planning {
  log: Log;
  disk: Disk;
  root: string;
  /** The program, if there is one. */
  git: string | undefined;
  request: Request;
  isForced(path: string): boolean;
}

/** A plan in the making. */
export interface Draft extends Pick<UndoReport, 'lost'> {
  changes: Map<string, Change>;
  conflicts: Set<string>;
  /** The installations and build folders that the turn made, and that stay. */
  builds: string[];
  /** The new files that stay, since they may be all that is left of something. */
  onlyCopies: string[];
}

function indexComparison(gitDir: string, { log, disk, git, root }: Planning): typeof same {
  const isSplit = disk.children(gitDir).some((path) => nameIn(gitDir, path).startsWith('sharedindex.'));
  return (a, b) =>
    sameIndex(log.store, a, b) || (isSplit && sameSplitIndex(log.store, git, absolutePath(root, gitDir), [a, b]));
}

export function courseOf(path: string, steps: FileStep[], planning: Planning): Course {
  const { disk, isForced } = planning;
  const gitDir = steps.at(-1)?.gitDir;
  const current = disk.look(
    path,
    steps.flatMap(({ before, after }) => [before, after]),
  );
  const isSame = gitDir && nameIn(gitDir, path) === 'index' ? indexComparison(gitDir, planning) : same;
  return { path, gitDir, current, steps, ...trace(steps, current, isSame, isForced(path)) };
}

export function changeFor({ path, gitDir, current, target, forced, steps }: Course): Change {
  const ignored = steps.at(-1)?.ignored;
  const shared = steps.every((step) => step.shared || !step.before || !step.after) && steps.some((step) => step.shared);
  return { path, before: current, after: target, gitDir, ignored, shared: shared || undefined, forced };
}

export type GitCourse = Course & { gitDir: string };

/** How far back one ref can go. */
export interface RefCourse extends Traced<string> {
  gitDir: string;
  name: string;
  current?: string;
  /** False for one that is listed only because the index depends on it. */
  moved: boolean;
}

export const isFolderCourse = ({ steps }: Course) =>
  steps.every(({ before, after }) => [before, after].every((version) => !version || version.type === 'folder'));
