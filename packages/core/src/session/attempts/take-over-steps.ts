import { stepsOfAttempt } from '../../journal/attempt-steps.ts';
import { readJournal } from '../../journal/read.ts';
import { readOperation } from '../../workspace/checkpoints/operation.ts';
import { isOutside } from '../../workspace/checkpoints/paths.ts';
import { withPathsMoved } from '../../workspace/copy/moved-paths.ts';
import type { Candidate } from './candidate.ts';
import type { Run } from './run.ts';

/** Stores what a step changed in the copy as it would have been in the project. */
function movedToProject({ store }: Run, { translateBack }: Candidate, ref: string): string {
  const changes = readOperation(store, ref)
    .changes.filter(({ path, gitDir, ignored }) => !gitDir && !ignored && !isOutside(path))
    .map(({ path, before, after }) => ({
      path,
      before: withPathsMoved(store, before, translateBack),
      after: withPathsMoved(store, after, translateBack),
    }));
  return store.putJson({ changes, refs: [] });
}

/** Writes the winner's steps into the user's session, as steps of its own. */
export function takeOverSteps(run: Run, winner: Candidate): void {
  const { entries } = readJournal(winner.journal);
  const steps = stepsOfAttempt(entries, winner.number, winner.translateBack).map((entry) =>
    entry.type === 'checkpoint' ? { ...entry, ref: movedToProject(run, winner, entry.ref) } : entry,
  );
  const newIds = new Map<number, number>();
  for (const entry of steps) {
    const event = entry.type === 'summary' ? { ...entry, replyId: newIds.get(entry.replyId) ?? 0 } : entry;
    // This goes past the budget, which has counted these requests as they were made.
    newIds.set(entry.id, run.session.recorder.record(event, entry.agent).id);
  }
}
