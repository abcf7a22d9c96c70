// Which of the log's changes an undo or a redo is about.
import { addTo } from '../../../base/lists.ts';
import type { Checkpoint } from '../../../journal/timeline.ts';
import type { RefChange } from '../git/refs.ts';
import { isIncidental } from '../label.ts';
import type { Log } from '../log.ts';
import type { Operation, Rescue } from '../operation.ts';
import { isWithin } from '../paths.ts';
import { type Change, fingerprint, isFolder, isMadeByTools, isUnkept, type Unkept, type Version } from '../version.ts';
import { withBothNames } from './both-names.ts';
import { hasNetEffect } from './net-effect.ts';
import type { Step } from './trace.ts';

export interface Request {
  redo?: boolean;
  /** The id of a prompt. */
  from?: number;
  /** Paths of the tree. */
  paths?: string[];
}

export interface FileStep extends Change, Step<Version> {
  /** It may be all that is left of something that undo cannot bring back, as an archive of a large file is. */
  mayBeOnlyCopy?: boolean;
}

export type RefStep = RefChange & Step<string>;

export interface Selection {
  /** What was asked, with both names of each rename among its paths. */
  request: Request;
  checkpoints: Checkpoint[];
  /** For each path, its changes in order. */
  files: Map<string, FileStep[]>;
  /** The same for each ref, by the path that it has as a file. */
  refs: Map<string, RefStep[]>;
  remarks: string[];
  rescues: Rescue[];
}

export const isAsked = ({ paths }: Request, path: string): boolean =>
  paths?.some((asked) => isWithin(path, asked)) ?? true;

/** The folders on the way to an asked path come back with it, and go with it if it was all that they held. */
function partAsked(operation: Operation, request: Request): Operation {
  const leadsThere = ({ path, before, after }: Change) =>
    isFolder(before) !== isFolder(after) && request.paths?.some((asked) => isWithin(asked, path));
  return {
    changes: operation.changes.filter((change) => isAsked(request, change.path) || leadsThere(change)),
    refs: operation.refs.filter(({ gitDir, name }) => isAsked(request, `${gitDir}/${name}`)),
    remarks: request.paths ? [] : operation.remarks,
    rescues: operation.rescues?.filter(({ path }) => isAsked(request, path)),
  };
}

/** Whether there is something left of it to reverse. */
function matters(log: Log, checkpoint: Checkpoint, request: Request): boolean {
  if (checkpoint.incidental) return false;
  const isPartlyReversed = log.timeline.reversalsOf(checkpoint).some(({ paths }) => paths);
  if (!request.paths && !isPartlyReversed) return true;
  const { changes, rescues = [] } = log.inForce(checkpoint);
  const isMereFolder = ({ before, after }: Change) => isPartlyReversed && (before ?? after)?.type === 'folder';
  const counts = (change: Change) => !isIncidental(change) && !isMereFolder(change);
  return [...changes.filter(counts), ...rescues].some(({ path }) => isAsked(request, path));
}

/** The changes of each of these checkpoints that are in force. */
function stepsOf(log: Log, checkpoints: Checkpoint[]): Change[][] {
  return checkpoints.flatMap((checkpoint) => (checkpoint.incidental ? [] : [log.inForce(checkpoint).changes]));
}

function isWorthUndoing(log: Log, turn: Checkpoint[], request: Request): boolean {
  if (!turn.some((checkpoint) => matters(log, checkpoint, request))) return false;
  const asked = stepsOf(log, turn).flatMap((changes) => changes.filter(({ path }) => isAsked(request, path)));
  const hasRescues = (checkpoint: Checkpoint) => !checkpoint.incidental && log.read(checkpoint).rescues?.length;
  return hasNetEffect(asked, log.store) || turn.some(hasRescues);
}

function checkpointsFor(log: Log, request: Request): Checkpoint[] {
  const { timeline } = log;
  if (request.redo) return [timeline.undos.findLast((undo) => matters(log, undo, request)) ?? []].flat();
  if (request.from !== undefined) return timeline.toReverse({ from: request.from });
  const { standing } = timeline;
  const newestFirst = new Set(standing.toReversed().flatMap(({ prompt, incidental }) => (incidental ? [] : prompt.id)));
  for (const promptId of newestFirst) {
    const turn = standing.filter(({ prompt }) => prompt.id === promptId);
    if (isWorthUndoing(log, turn, request)) return turn;
  }
  return [];
}

const unkeptIds = (changes: Change[], side: 'before' | 'after') =>
  new Set(changes.map((change) => change[side]).flatMap((version) => (isUnkept(version) ? version.id : [])));

/** Whether a step deleted something for good. What the turn had itself made too large to keep is no loss. */
function destroysUnkept(changes: Change[], madeByTurn: Set<string>): boolean {
  const arrived = new Set(changes.flatMap(({ after }) => (isUnkept(after) ? fingerprint(after) : [])));
  const isLost = (version: Unkept) =>
    !isMadeByTools(version) && !madeByTurn.has(version.id) && !arrived.has(fingerprint(version));
  return changes.some(({ before, after, gitDir }) => isUnkept(before) && !after && !gitDir && isLost(before));
}

/** Where a redo was forced over other work, undoing it again goes back to that work. */
function putForcedRedosInPlace(log: Log, selection: Selection): void {
  const redos = new Set(selection.checkpoints.flatMap((checkpoint) => log.timeline.redosOf(checkpoint)));
  for (const redo of [...redos].sort((a, b) => a.id - b.id)) {
    for (const change of log.read(redo).changes)
      if (change.forced && selection.files.has(change.path)) selection.files.set(change.path, [change]);
  }
}

export function select(log: Log, asked: Request): Selection {
  const checkpoints = checkpointsFor(log, asked);
  const request = { ...asked, paths: asked.paths && withBothNames(asked.paths, stepsOf(log, checkpoints)) };
  const selection: Selection = { request, checkpoints, files: new Map(), refs: new Map(), remarks: [], rescues: [] };
  const madeByTurn = new Set<string>();
  for (const checkpoint of checkpoints) {
    // Pruning does not spare these, and a turn can be undone without them.
    if (checkpoint.incidental && !log.store.adopt(checkpoint.ref)) continue;
    const whole = log.inForce(checkpoint);
    const { changes, refs, remarks = [], rescues = [] } = partAsked(whole, request);
    const unsure = checkpoint.by === 'unsure';
    const destroys = destroysUnkept(whole.changes, madeByTurn);
    const moved = unkeptIds(whole.changes, 'before');
    for (const id of unkeptIds(whole.changes, 'after')) if (!moved.has(id)) madeByTurn.add(id);
    for (const change of changes) {
      const { before, after } = change;
      const isNewFile = !before && (after?.type === 'file' || (after?.type === 'large' && !moved.has(after.id)));
      const mayBeOnlyCopy = checkpoint.by === 'agent' && !change.gitDir && (change.foreign || (destroys && isNewFile));
      addTo(selection.files, change.path, { ...change, unsure, mayBeOnlyCopy });
    }
    const contested = new Set(changes.flatMap(({ path, contested }) => (contested ? path : [])));
    for (const ref of refs) {
      const path = `${ref.gitDir}/${ref.name}`;
      addTo(selection.refs, path, { ...ref, unsure, contested: contested.has(path) });
    }
    selection.remarks.push(...remarks);
    if (!request.redo) selection.rescues.push(...rescues);
  }
  if (!request.redo) putForcedRedosInPlace(log, selection);
  return selection;
}
