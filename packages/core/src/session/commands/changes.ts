// The commands that show and take back the agent's changes.
import type { CommandOf, FileChange, UndoReport } from '../../protocol/index.ts';
import { sessionDiff, undo } from '../../workspace/checkpoints/undo.ts';
import type { Session } from '../session.ts';

const PATHS_TOLD = 50;

export function undoChanges(session: Session, command: CommandOf<'undo'>): Promise<UndoReport> {
  return session.enqueue(async ({ record }) => {
    const { checkpoints } = await session.safeguards();
    await checkpoints.settle(true);
    const report = undo(checkpoints, session.recorder.timeline, command);
    const paths = report.restored.slice(0, PATHS_TOLD).map(({ path }) => path);
    if (!command.preview && paths.length) {
      const text = `The user ${command.redo ? 'put back' : 'undid'} your changes to: ${paths.join(', ')}`;
      record({ type: 'user', origin: 'note', text });
    }
    return session.workspace.redact(report);
  });
}

export async function diff(session: Session): Promise<FileChange[]> {
  const { checkpoints } = await session.safeguards();
  await checkpoints.settle();
  return session.workspace.redact(sessionDiff(checkpoints.store, session.recorder.timeline));
}
