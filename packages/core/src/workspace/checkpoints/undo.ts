import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isUnder } from '../../base/paths.ts';
import type { Checkpoint, Timeline } from '../../journal/timeline.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { CommandOf, FileChange, UndoReport } from '../../protocol/index.ts';
import { REGENERATED } from '../walk.ts';
import { applyChanges, isDirect } from './apply.ts';
import type { Checkpoints } from './checkpoints.ts';
import { replacedBy } from './git-copy.ts';
import type { Store } from './store.ts';
import { type Change, describe, idOf, isKept, same, statOf, type Version, withoutParents } from './version.ts';

/** Previews carry the diffs of this many files. */
const DIFFS = 200;

/** `sole`: it may be all that is left of something that undo cannot bring back, as an archive of a large file is. */
type Step = Change & { unsure: boolean; sole?: boolean };

/** For each path, its changes in order. */
function byPath(store: Store, checkpoints: Checkpoint[]): Map<string, Step[]> {
  const paths = new Map<string, Step[]>();
  for (const { ref, by } of checkpoints) {
    const changes = store.getJson<Change[]>(ref);
    if (!changes) throw new Error('That checkpoint has been pruned from the store, so nothing was changed.');
    const arrived = new Set(changes.map(({ after }) => after && 'id' in after && after.id));
    const destroys = changes.some(
      ({ path, before, after }) =>
        before && 'id' in before && !after && !arrived.has(before.id) && !REGENERATED.test(path),
    );
    for (const change of changes) {
      const sole = by === 'agent' && (change.foreign || (destroys && !change.before && change.after?.type === 'file'));
      paths.set(change.path, [...(paths.get(change.path) ?? []), { ...change, unsure: by === 'unsure', sole }]);
    }
  }
  return paths;
}

/** Goes back through a path's changes for as long as nobody else's comes between. */
function trace(steps: Step[], current: Version | undefined, force: boolean): { target?: Version; conflict: boolean } {
  let target = current;
  for (const { before, after, unsure } of steps.toReversed()) {
    // Bringing back a deleted file loses nothing, whoever deleted it.
    if (!force && !same(target, before) && ((unsure && after) || !same(target, after)))
      return { target, conflict: true };
    target = before;
  }
  return { target, conflict: false };
}

function isUnchanged(path: string, { id, stamp }: { id: string; stamp?: string }): boolean {
  const stats = statOf(path);
  return Boolean(stats && idOf(stats) === id && (!stamp || stamp === `${stats.size} ${stats.mtimeMs}`));
}

function whyLost(store: Store, current: Version | undefined, target: Version | undefined): string | undefined {
  if (target?.type === 'skipped') return 'ignored folders are not in snapshots';
  if (target?.type === 'large') return 'it was too large for the snapshot';
  if (!isKept(current) && target?.type !== 'file') return 'it is not in snapshots, so it is left in place';
  return target?.type === 'file' && !store.get(target.ref) ? 'its content is no longer in the store' : undefined;
}

export function undo(checkpoints: Checkpoints, timeline: Timeline, command: CommandOf<'undo'>): UndoReport {
  const { store, workspace } = checkpoints;
  const reversed = timeline.toReverse(command);
  if (!reversed[0])
    throw new UsageError(
      `This session has nothing to ${command.redo ? 'redo' : 'undo'}. \`tarn sessions\` lists the others.`,
    );
  store.open();
  const report: UndoReport = { prompt: reversed[0].prompt.text, restored: [], conflicts: [], lost: [], remarks: [] };
  const wanted: Change[] = [];
  const changes: Change[] = [];
  for (const [path, all] of byPath(store, reversed)) {
    const remark = all.find((step) => step.remark)?.remark;
    if (remark) report.remarks.push(`Git's refs are left as they are: ${remark}.`);
    const { rescued, damaged } = all.find((step) => step.rescued) ?? {};
    if (rescued && !existsSync(rescued)) report.lost.push({ path, reason: "the repository's copy has been pruned" });
    else if (rescued && !command.redo) changes.push({ path, rescued, damaged });
    if (rescued && !damaged && !command.redo && existsSync(resolve(workspace.root, path, 'HEAD')))
      report.remarks.push(`The repository now in ${path} goes to ${replacedBy(rescued)}.`);
    const steps = all.filter((step) => !step.remark);
    if (rescued || !steps.length) continue;

    const force =
      command.force === true ||
      (command.force || []).some((forced) => isUnder(resolve(workspace.root, path), resolve(workspace.root, forced)));
    const found = isDirect(resolve(workspace.root, path)) ? checkpoints.look(path) : undefined;
    const last = steps.at(-1)?.after;
    // What the snapshots left out has no content to compare.
    const current = found && last && 'id' in last && isUnchanged(resolve(workspace.root, path), last) ? last : found;
    const { target, conflict } = trace(steps, current, force);
    if (conflict) report.conflicts.push(path);
    if (same(current, target)) continue;
    if (!target && !force && steps[0]?.sole)
      report.remarks.push(`${path} is kept, since it may be the only copy of something.`);
    else wanted.push({ path, before: current, after: target, shared: steps.every((step) => step.shared) || undefined });
  }
  // What has no content in the store can still be moved back.
  const idIn = (version?: Version) => (version && 'id' in version ? version.id : undefined);
  const sources = new Map(
    wanted.flatMap(({ path, before, after }) => (idIn(before) && !after ? [[idIn(before), path]] : [])),
  );
  const moved = new Set(wanted.map(({ before, after }) => !before && sources.get(idIn(after))));
  for (const change of wanted) {
    const from = change.before ? undefined : sources.get(idIn(change.after));
    const reason = from || moved.has(change.path) ? undefined : whyLost(store, change.before, change.after);
    if (reason) report.lost.push({ path: change.path, reason });
    else changes.push({ ...change, from });
  }
  // A turn of which nothing could be taken back stays the next to undo, so that forcing never hits an earlier one.
  if (!command.preview && (changes.length || !report.conflicts.length)) {
    // Recorded first, so that what is about to be overwritten can be had back even if Tarn is killed midway.
    checkpoints.record({ by: command.redo ? 'redo' : 'undo', reverses: reversed.map(({ id }) => id) }, changes, true);
    for (const { path, reason } of applyChanges(store, workspace.root, changes)) report.lost.push({ path, reason });
  }
  const failed = new Set(report.lost.map(({ path }) => path));
  report.restored = withoutParents(changes.filter(({ path }) => !failed.has(path))).map((change, index) => ({
    ...(index < DIFFS ? describe(store, change) : { path: change.path, added: 0, removed: 0, diff: '' }),
    action: !change.before ? 'recreate' : change.after ? 'restore' : 'delete',
  }));
  return report;
}

/** From how each path stood before the agent first changed it to how the agent last left it. */
export function netChanges(store: Store, checkpoints: Checkpoint[]): Change[] {
  const net = [...byPath(store, checkpoints)].map(([path, steps]) => ({
    path,
    before: steps[0]?.before,
    after: steps.at(-1)?.after,
  }));
  return net.filter(({ before, after }) => !same(before, after));
}

export const sessionDiff = (store: Store, { standing }: Timeline): FileChange[] =>
  withoutParents(
    netChanges(
      store,
      standing.filter(({ by }) => by === 'agent'),
    ),
  )
    .slice(0, 5 * DIFFS)
    .map((change) => describe(store, change));
