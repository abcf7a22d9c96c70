// Undo and redo. Each is written to the log before it changes anything, and counts as done only once it has ended.
import { basename, dirname, join } from 'node:path';
import { isUnder, realPath } from '../../../base/paths.ts';
import { UsageError } from '../../../protocol/failure.ts';
import type { CommandOf, EventOf, UndoReport } from '../../../protocol/index.ts';
import type { Checkpoints } from '../checkpoints.ts';
import type { Reversal } from '../log-writer.ts';
import type { Operation } from '../operation.ts';
import { isWithin } from '../paths.ts';
import type { Change } from '../version.ts';
import { applyChanges } from './apply.ts';
import { type Request, select } from './choose.ts';
import { withDisk } from './disk.ts';
import { makePlan, type Plan } from './plan.ts';
import { remainderOf, removeStaging } from './remainder.ts';
import { pushedCommits, restoredFiles, restoredGitState } from './report.ts';

type Command = CommandOf<'undo'>;

/** A path that the user gives, as a path of the tree. A link at its end is itself what they mean. */
function treePath({ workspace }: Checkpoints, given: string): string {
  const absolute = workspace.absolute(given);
  const isInside = isUnder(absolute, workspace.root);
  return workspace.display(isInside ? absolute : join(realPath(dirname(absolute)), basename(absolute)));
}

function forceTest(checkpoints: Checkpoints, { force = false }: Command): (path: string) => boolean {
  if (typeof force === 'boolean') return () => force;
  const forced = force.map((path) => treePath(checkpoints, path));
  return (path) => forced.some((folder) => isWithin(path, folder));
}

function requestOf(checkpoints: Checkpoints, { redo, from, paths = [] }: Command): Request {
  const inTree = paths.map((path) => treePath(checkpoints, path));
  return { redo, from, paths: inTree.length && !inTree.includes('.') ? inTree : undefined };
}

function nothingToReverse({ redo, paths }: Request): UsageError {
  const where = paths ? ` in ${paths.join(', ')}` : '';
  return new UsageError(
    `This session has nothing to ${redo ? 'redo' : 'undo'}${where}. \`tarn sessions\` lists the others.`,
  );
}

function reportOf(checkpoints: Checkpoints, prompt: string, plan: Plan): UndoReport {
  const { store, workspace, git } = checkpoints;
  const { conflicts, lost, remarks } = plan;
  const restored = restoredFiles(store, plan.changes);
  const pushed = pushedCommits(git, workspace.root, plan);
  return { prompt, restored, git: restoredGitState(plan), pushed, conflicts, lost, remarks };
}

/** Makes the changes in `toDo`, and ends the undo unless the disk fills. Takes what failed out of the report. */
function carryOut(
  checkpoints: Checkpoints,
  start: Reversal,
  whole: Operation,
  toDo: Change[],
  report: UndoReport,
): UndoReport {
  const { store, workspace } = checkpoints;
  const failures = applyChanges(store, workspace.root, toDo);
  const failed = new Set(failures.map(({ path }) => path));
  const made = (changes: Change[]) => changes.filter(({ path }) => !failed.has(path));
  const refs = whole.refs.filter(({ gitDir, name }) => !failed.has(`${gitDir}/${name}`));
  const done = { changes: made(whole.changes), refs };
  const isCutShort = failures.some(({ kind }) => kind === 'full');
  if (isCutShort) checkpoints.tracker.noteAll(done.changes);
  else checkpoints.writer.endReversal(start, done);
  if (!failures.length) return report;
  const advice = `Free some space, and run the ${start.by} again to finish it.`;
  return {
    ...report,
    restored: restoredFiles(store, made(toDo)),
    git: restoredGitState({ changes: made(toDo), refs }),
    lost: [...report.lost, ...failures.map(({ path, reason }) => ({ path, reason }))],
    remarks: isCutShort ? [advice, ...report.remarks] : report.remarks,
  };
}

function promptOf(checkpoints: Checkpoints, { reverses }: Reversal): string {
  return checkpoints.log.timeline.all.find(({ id }) => id === reverses[0])?.prompt.text ?? '';
}

/** Finishes an undo or a redo that was cut short, whatever else is asked: any other would start from a muddle. */
function takeUp(checkpoints: Checkpoints, start: EventOf<'undo_start'>, command: Command): UndoReport {
  const { store, log, workspace } = checkpoints;
  const begun = log.read(start);
  const paths = begun.changes.map(({ path }) => path);
  const { done, toDo, conflicts } = withDisk(store, workspace.root, paths, (disk) =>
    remainderOf(begun, workspace.root, disk, forceTest(checkpoints, command)),
  );
  const remarks = [`This finishes the last ${start.by}, which was cut short.`];
  const plan = { changes: toDo, refs: begun.refs, conflicts, lost: start.lost, remarks };
  const report = reportOf(checkpoints, promptOf(checkpoints, start), {
    ...plan,
    conflicts: [...start.conflicts, ...conflicts],
  });
  if (command.preview) return report;

  const left = new Set(conflicts);
  const overwritten = new Map(toDo.flatMap((change) => (change.forced ? [[change.path, change]] : [])));
  const changes = begun.changes
    .filter(({ path }) => !left.has(path))
    .map((change) => overwritten.get(change.path) ?? change);
  if (overwritten.size) checkpoints.writer.beginReversal(start, { changes, refs: begun.refs });
  removeStaging(workspace.root, done);
  return carryOut(checkpoints, start, { changes, refs: begun.refs }, toDo, report);
}

export async function undo(checkpoints: Checkpoints, command: Command): Promise<UndoReport> {
  const { store, log, workspace } = checkpoints;
  const { interrupted } = log.timeline;
  if (interrupted) {
    checkpoints.openStore();
    return takeUp(checkpoints, interrupted, command);
  }

  const selection = select(log, requestOf(checkpoints, command));
  const { request } = selection;
  const [first] = selection.checkpoints;
  if (!first) throw nothingToReverse(request);
  // The user's own commits may be about to lose their branch, and git could then prune them before a redo.
  if (command.force && !command.preview && selection.refs.size) await checkpoints.catchUp();
  checkpoints.openStore();
  const isForced = forceTest(checkpoints, command);
  const plan = withDisk(store, workspace.root, [...selection.files.keys()], (disk) =>
    makePlan(selection, { log, disk, root: workspace.root, git: checkpoints.git, request, isForced }),
  );
  const report = reportOf(checkpoints, first.prompt.text, plan);
  // A turn of which nothing could be taken back stays the next to undo, so that forcing never hits an earlier one.
  const isOnlyConflicts = plan.conflicts.length > 0 && !report.restored.length && !report.git.length;
  if (command.preview || isOnlyConflicts) return report;

  const start: Reversal = {
    by: request.redo ? 'redo' : 'undo',
    reverses: selection.checkpoints.map(({ id }) => id),
    paths: request.paths,
    conflicts: plan.conflicts,
    lost: plan.lost,
  };
  const operation = { changes: plan.changes, refs: plan.refs };
  checkpoints.writer.beginReversal(start, operation);
  return carryOut(checkpoints, start, operation, plan.changes, report);
}
