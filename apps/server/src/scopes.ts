// The parts of a session whose changes can be read. The page and the server share this, so it runs in a browser too.
import type { Checkpoint, FileChange, Timeline } from '@tarn/core/views';

/** With neither field, the whole run. */
export interface Scope {
  /** The id of a prompt. */
  turn?: number;
  checkpoint?: number;
}

export const keyOf = ({ turn, checkpoint }: Scope): string => `${turn ?? ''}/${checkpoint ?? ''}`;

/** An exported page's diffs. Most are the same in their step, their turn and the run, so each is there once. */
export interface ExportedChanges {
  files: FileChange[];
  /** By a scope's key: the indexes of its files, or why they could not be read. */
  scopes: Record<string, number[] | string>;
}

/** The checkpoints in which the agent, or perhaps one of its jobs, changed a file. */
export function checkpointsWithChanges(timeline: Timeline): Checkpoint[] {
  const own = timeline.all.filter(({ by }) => by === 'agent' || by === 'unsure');
  return [...own, ...timeline.inCopies].filter(({ count }) => count > 0);
}

export function turnsWithChanges(timeline: Timeline): Checkpoint['prompt'][] {
  const prompts = checkpointsWithChanges(timeline).map(({ prompt }) => prompt);
  return [...new Set(prompts)].filter(({ isRevert }) => !isRevert);
}

/** A long diff is cut in the journal, and left out of a long list. */
export function missingLines({ diff, added, removed }: FileChange): number {
  return added + removed - (diff.match(/(?:^|\n)[+-]/g)?.length ?? 0);
}

/** Whether the diff in an edit's result says all that its checkpoint would. */
export function tellsAll(
  change: FileChange | undefined,
  { count, files: [file] }: Pick<Checkpoint, 'count' | 'files'>,
): boolean {
  if (!change || count !== 1 || missingLines(change) > 0) return false;
  return file?.path === change.path && file.added === change.added && file.removed === change.removed;
}

export const PRUNED = 'Tarn no longer has copies of these files: old checkpoints are pruned to save space.';
