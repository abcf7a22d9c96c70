// What an undo does to a repository. Its files are restored like any others, but some make sense only together, and a
// ref means the same whether it is packed or not.
import { nameIn, roleOf } from '../git/layout.ts';
import { isDamagedObject, packOf } from '../git/objects.ts';
import { Refs, refsThatDiffer, withoutRefs } from '../git/refs.ts';
import { isWithin } from '../paths.ts';
import type { Store } from '../store/store.ts';
import { type Change, same } from '../version.ts';
import type { RefStep } from './choose.ts';
import {
  type Course,
  changeFor,
  type Draft,
  type GitCourse,
  isFolderCourse,
  type Planning,
  type RefCourse,
} from './course.ts';
import type { Disk } from './disk.ts';
import { type GitCourses, gitLeftAlone } from './git-left-alone.ts';
import { trace } from './trace.ts';

function everythingUnder(folder: string, disk: Disk): string[] {
  const paths = [folder];
  for (const path of paths) if (disk.look(path)?.type === 'folder') paths.push(...disk.children(path));
  return paths;
}

/** A repository that the turn made goes as a whole, or stays as a whole if anyone has worked in it since. */
function planNewRepository(gitDir: string, courses: GitCourse[], draft: Draft, { disk, isForced }: Planning): void {
  const known = new Map(courses.map((course) => [course.path, course]));
  const paths = everythingUnder(gitDir, disk);
  const isSomeonesWork = (path: string) => {
    const course = known.get(path);
    const role = roleOf(course?.gitDir ?? gitDir, path);
    const matters = role !== 'incidental' && disk.look(path)?.type !== 'folder';
    return matters && (course ? course.conflict : nameIn(gitDir, path) !== 'index');
  };
  const forced = paths.some(isSomeonesWork) || undefined;
  if (forced && !isForced(gitDir)) {
    draft.conflicts.add(gitDir);
    return;
  }
  for (const path of paths) {
    const before = disk.look(path);
    if (before) draft.changes.set(path, { path, before, gitDir: known.get(path)?.gitDir ?? gitDir, forced });
  }
}

/** Objects that the turn removed or damaged come back. Those that it added stay, unless they are damaged. */
function planObjects(courses: GitCourse[], draft: Draft, store: Store, isRedo: boolean): void {
  const added = courses.filter(({ steps, current }) => !steps[0]?.before && current && !isRedo);
  const damaged = added.filter(({ path, current }) => isDamagedObject(store, path, current));
  const repairs = new Map(
    damaged.map(({ path, steps }) => {
      const sound = steps.find(({ after }) => after && !isDamagedObject(store, path, after));
      return [path, sound?.after];
    }),
  );
  const beyondRepair = new Set([...repairs].flatMap(([path, sound]) => (sound ? [] : packOf(path))));
  for (const course of courses) {
    const { path, steps, current } = course;
    const ifAdded = beyondRepair.has(packOf(path)) ? undefined : (repairs.get(path) ?? current);
    const target = steps[0]?.before ?? ifAdded;
    if (!same(current, target)) draft.changes.set(path, changeFor({ ...course, target }));
  }
}

/** After `git gc`, restoring the files that the turn touched can give refs other values than they should have. */
function mendRefs({ refs, now }: GitCourses, left: Set<string>, draft: Draft, { log, disk }: Planning): void {
  const { store } = log;
  const plannedAt = (path: string) => (draft.changes.has(path) ? draft.changes.get(path)?.after : disk.look(path));
  const planned = new Refs(store, plannedAt);
  const planText = (gitDir: string, path: string, text: string | undefined) => {
    const before = disk.look(path);
    const mode = before?.type === 'file' ? before.mode : 0o644;
    const after: Change['after'] =
      text === undefined ? undefined : { type: 'file', mode, ref: store.put(Buffer.from(text)) };
    if (same(before, after)) draft.changes.delete(path);
    else draft.changes.set(path, { path, gitDir, before, after });
  };

  const unwanted = new Map<string, Set<string>>();
  for (const { gitDir, name } of [...refs.values(), ...refsThatDiffer([...draft.changes.values()], now, planned)]) {
    const path = `${gitDir}/${name}`;
    const course = left.has(path) ? undefined : refs.get(path);
    const wanted = course ? course.target : now.value(gitDir, name);
    if (name === 'HEAD' || planned.value(gitDir, name) === wanted) continue;
    planText(gitDir, path, wanted === undefined ? undefined : `${wanted}\n`);
    if (wanted === undefined) unwanted.set(gitDir, (unwanted.get(gitDir) ?? new Set<string>()).add(name));
  }
  for (const [gitDir, names] of unwanted) {
    const text = planned.text(`${gitDir}/packed-refs`);
    if (text !== undefined) planText(gitDir, `${gitDir}/packed-refs`, withoutRefs(text, names));
  }
}

export function planGit(all: Course[], refSteps: Map<string, RefStep[]>, draft: Draft, planning: Planning): void {
  const { log, disk, request, isForced } = planning;
  const courses = all as GitCourse[];
  const newRepositories = courses
    .filter(({ path, gitDir, steps }) => path === gitDir && !steps[0]?.before)
    .map(({ path }) => path);
  const inTurn = new Set(courses.map(({ path }) => path));
  // Bringing back a few of its files would leave a repository that someone has since deleted as a broken one.
  const deletedSince = [...new Set(courses.map(({ gitDir }) => gitDir))].filter(
    (gitDir) => !inTurn.has(gitDir) && !disk.stat(gitDir),
  );
  for (const gitDir of deletedSince) draft.conflicts.add(gitDir);
  const isApart = (path: string) => [...newRepositories, ...deletedSince].some((gitDir) => isWithin(path, gitDir));

  const now = new Refs(log.store, (path) => disk.look(path));
  const refs = new Map<string, RefCourse>();
  for (const [path, steps] of refSteps) {
    const { gitDir = '', name = '' } = steps[0] ?? {};
    if (isApart(path)) continue;
    const current = now.value(gitDir, name);
    const moved = steps.some(({ before, after }) => before !== after);
    refs.set(path, { gitDir, name, current, moved, ...trace(steps, current, Object.is, isForced(path)) });
  }

  const rest = courses.filter(({ path }) => !isApart(path));
  const isObject = ({ gitDir, path }: GitCourse) => roleOf(gitDir, path) === 'object';
  planObjects(rest.filter(isObject), draft, log.store, Boolean(request.redo));

  const files = new Map(rest.flatMap((course) => (isObject(course) ? [] : [[course.path, course]])));
  const leftAlone = gitLeftAlone({ files, refs, now }, log.store);
  const left = new Set(leftAlone.paths);
  for (const path of leftAlone.named) draft.conflicts.add(path);
  for (const course of files.values()) {
    const { path, gitDir, current, target, conflict } = course;
    if (left.has(path)) continue;
    if (conflict && roleOf(gitDir, path) === 'other' && !isFolderCourse(course)) draft.conflicts.add(path);
    if (!conflict && !same(current, target)) draft.changes.set(path, changeFor(course));
  }
  mendRefs({ files, refs, now }, left, draft, planning);

  for (const gitDir of newRepositories) {
    const isInAnother = newRepositories.some((other) => other !== gitDir && isWithin(gitDir, other));
    if (!isInAnother) planNewRepository(gitDir, courses, draft, planning);
  }
}
