// Works out what an undo or a redo must change, and what it must leave.
import { existsSync } from 'node:fs';
import { clip } from '../../../base/wording.ts';
import type { UndoReport } from '../../../protocol/index.ts';
import { type RefChange, refChangesIn } from '../git/refs.ts';
import { ancestorsOf, outerFirst } from '../paths.ts';
import type { Store } from '../store/store.ts';
import { type Change, fingerprint, isMadeByTools, isUnkept, same, type Unkept } from '../version.ts';
import { isSocketOrPipe, NOT_IN_STORE } from './apply.ts';
import { isAsked, type Selection } from './choose.ts';
import { type Course, changeFor, courseOf, type Draft, type Planning } from './course.ts';
import { missingObjects } from './missing-objects.ts';
import { planGit } from './plan-git.ts';
import { changesToRescue } from './rescue.ts';

export interface Plan extends Pick<UndoReport, 'conflicts' | 'lost' | 'remarks'> {
  changes: Change[];
  refs: RefChange[];
}

const WHY_NOT_KEPT = {
  size: 'it was too large to keep',
  unreadable: 'it could not be read',
  regenerated: 'tools make it, so it is not kept; run the build or the install again',
};

function planFile(course: Course, draft: Draft, isForced: boolean): void {
  const { path, current, target, conflict, steps } = course;
  const concernsOnlyTools = steps.every(({ before, after }) =>
    [before, after].every((version) => !version || isMadeByTools(version)),
  );
  if (conflict && !concernsOnlyTools) draft.conflicts.add(path);
  if (same(current, target)) return;
  if (!target && !isForced && steps[0]?.mayBeOnlyCopy) draft.onlyCopies.push(path);
  else draft.changes.set(path, changeFor(course));
}

/** What has no content in the store can still be moved back, from where the turn put it or an undo set it aside. */
function dropWhatIsGone(draft: Draft, store: Store): void {
  const leaving = new Set([...draft.changes.values()].map(({ before }) => isUnkept(before) && fingerprint(before)));
  const canBeMoved = (version: Unkept) => leaving.has(fingerprint(version)) || existsSync(store.asidePath(version.id));
  for (const change of [...draft.changes.values()]) {
    const { path, before, after } = change;
    if (after?.type === 'file') {
      const ref = store.find(after.ref);
      if (ref) {
        change.after = { ...after, ref };
      } else {
        draft.changes.delete(path);
        draft.lost.push({ path, reason: NOT_IN_STORE });
      }
    }
    if (!isUnkept(after) || canBeMoved(after)) continue;
    draft.changes.delete(path);
    if (after.reason === 'bytecode') continue;
    if (isMadeByTools(after) && isMadeByTools(before)) draft.builds.push(path);
    else draft.lost.push({ path, reason: whyNotKept(after) });
  }
}

function whyNotKept({ type, reason }: Unkept): string {
  if (reason && reason !== 'bytecode') return WHY_NOT_KEPT[reason];
  return type === 'large' ? WHY_NOT_KEPT.size : 'ignored folders were not kept when this turn was recorded';
}

/** A new installation or build folder took time to make, and does no harm. Gives the removals that it has dropped. */
function spareNewBuilds(draft: Draft): Map<string, Change> {
  const arriving = new Set([...draft.changes.values()].map(({ after }) => isUnkept(after) && after.id));
  const isNewBuild = ({ before, after }: Change) =>
    !after && isUnkept(before) && isMadeByTools(before) && !arriving.has(before.id);
  const spared = new Map([...draft.changes].filter(([, change]) => isNewBuild(change)));
  for (const path of spared.keys()) draft.changes.delete(path);
  return spared;
}

/** A folder goes only if all that is in it goes. What tools have made in it is set aside. */
function keepOccupiedFolders(draft: Draft, spared: Map<string, Change>, { disk, request }: Planning): void {
  const explained = new Set([...draft.conflicts, ...draft.onlyCopies].flatMap((path) => [...ancestorsOf(path)]));
  const going = [...draft.changes.values()].filter(
    ({ before, after }) => before?.type === 'folder' && after?.type !== 'folder',
  );
  for (const { path, gitDir, after } of going.sort((a, b) => outerFirst(b.path, a.path))) {
    const goes = (child: string) => draft.changes.has(child) && !draft.changes.get(child)?.after;
    const staying = disk.children(path).filter((child) => !goes(child) && !isSocketOrPipe(disk.stat(child)));
    const builds = staying.map(
      (child): Change => spared.get(child) ?? { path: child, before: disk.asMadeByTools(child), ignored: true },
    );
    if (builds.every(({ before }) => before)) {
      for (const build of builds) draft.changes.set(build.path, build);
      continue;
    }
    draft.changes.delete(path);
    const isHarmless = !after && (gitDir || explained.has(path) || !isAsked(request, path));
    if (!isHarmless) draft.conflicts.add(path);
    for (const folder of ancestorsOf(path)) {
      if (explained.has(folder)) break;
      explained.add(folder);
    }
  }
}

export function makePlan(selection: Selection, planning: Planning): Plan {
  const { log, disk, isForced } = planning;
  const remarks = selection.remarks.slice(0, 1).map((remark) => `Git's refs are left as they are: ${remark}.`);
  const draft: Draft = { changes: new Map(), conflicts: new Set(), lost: [], builds: [], onlyCopies: [] };
  const rescued = new Set(selection.rescues.map(({ path }) => path));
  const courses = [...selection.files]
    .filter(([path]) => !rescued.has(path))
    .sort(([a], [b]) => outerFirst(a, b))
    .map(([path, steps]) => courseOf(path, steps, planning));

  for (const course of courses) if (!course.gitDir) planFile(course, draft, isForced(course.path));
  const inGit = courses.filter(({ gitDir }) => gitDir);
  planGit(inGit, selection.refs, draft, planning);
  for (const rescue of selection.rescues.toReversed()) {
    if (!existsSync(rescue.copy))
      draft.lost.push({ path: rescue.path, reason: "the repository's copy has been pruned" });
    for (const change of changesToRescue(rescue, log.store, disk)) draft.changes.set(change.path, change);
  }
  dropWhatIsGone(draft, log.store);
  const spared = spareNewBuilds(draft);
  keepOccupiedFolders(draft, spared, planning);

  for (const { path, before } of spared.values())
    if (!draft.changes.has(path) && isUnkept(before) && before.reason !== 'bytecode') draft.builds.push(path);
  for (const path of draft.onlyCopies) remarks.push(`${path} is kept, since it may be the only copy of something.`);
  if (draft.builds.length) remarks.push(`Not taken back, since tools make them: ${clip(draft.builds.join(', '), 300)}`);

  const changes = [...draft.changes.values()];
  const refs = refChangesIn(log.store, changes, (path) => disk.look(path));
  if (refs.length) changes.push(...missingObjects(selection.checkpoints, draft.changes, planning));
  return { changes, refs, conflicts: [...draft.conflicts].sort(), lost: draft.lost, remarks };
}
