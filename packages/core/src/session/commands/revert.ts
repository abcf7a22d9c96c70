import { clip } from '../../base/wording.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { CommandOf } from '../../protocol/index.ts';
import { applyChanges } from '../../workspace/checkpoints/undo/apply.ts';
import { planTakingBack } from '../../workspace/review/take-back.ts';
import type { Session } from '../session.ts';
import { changesIn } from './diff.ts';

const HUNK_CHARS_TOLD = 4000;

function noteForModel({ path, hunk }: CommandOf<'revert'>): string {
  const advice = 'Do not make that change again unless they ask.';
  if (hunk === undefined) return `The user reviewed the changes, and reverted those to ${path}. ${advice}`;
  return `The user reviewed the changes, and reverted this hunk of ${path}:\n${clip(hunk, HUNK_CHARS_TOLD)}\n${advice}`;
}

/** It is logged as a turn of its own, so the account of changes and undo need to know little else of it. */
export function revert(session: Session, command: CommandOf<'revert'>): Promise<void> {
  return session.enqueue(async ({ record }) => {
    const { path, hunk } = command;
    const { checkpoints } = await session.safeguards();
    const { store, workspace, writer, log } = checkpoints;
    if (log.timeline.interrupted) throw new UsageError('An undo was cut short. Run /undo to finish it first.');
    checkpoints.openStore();
    // The path of a folder is listed with a slash at its end.
    const listedPath = path.replace(/\/$/, '');
    const listed = await changesIn(session, { ...command, paths: [listedPath] });
    const change = listed.find((each) => each.path === listedPath);
    if (!change) throw new UsageError(`${path} has no change to revert.`);
    // Not earlier: while a job runs, the user's latest edits would join the change, which they were shown without them.
    await checkpoints.catchUp();
    const changes = planTakingBack(checkpoints, change, hunk);

    // The log comes first, so that what is overwritten can be had back whenever Tarn is killed.
    record({ type: 'revert', path, part: hunk === undefined ? 'file' : 'hunk' });
    writer.recordEdits(changes);
    const failures = applyChanges(store, workspace.root, changes);
    const failed = changes.filter((each) => failures.some((failure) => failure.path === each.path));
    writer.recordEdits(failed.map(({ path, before, after }) => ({ path, before: after, after: before })));
    if (failures[0]) throw new Error(`${failures[0].path} could not be reverted: ${failures[0].reason}.`);
    record({ type: 'user', origin: 'note', text: noteForModel(command) });
  });
}
