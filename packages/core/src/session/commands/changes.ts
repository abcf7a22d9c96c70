import { describeGitRestoration } from '../../journal/describe-undo.ts';
import type { CommandOf, UndoReport } from '../../protocol/index.ts';
import { undo } from '../../workspace/checkpoints/undo/undo.ts';
import type { Session } from '../session.ts';

const PATHS_TOLD = 50;

function noteForModel({ restored, git }: UndoReport, redo: boolean | undefined, ofRevert: boolean): string | undefined {
  const paths = restored.slice(0, PATHS_TOLD).map(({ path }) => path);
  if (restored.length > PATHS_TOLD) paths.push(`and ${restored.length - PATHS_TOLD} more`);
  const lines = git.slice(0, PATHS_TOLD).map((restoration) => describeGitRestoration(restoration, false));
  if (!paths.length && !lines.length) return undefined;
  if (ofRevert) return `The user ${redo ? 'repeated' : 'took back'} their revert of: ${paths.join(', ')}`;
  return [`The user ${redo ? 'put back' : 'undid'} your changes to: ${paths.join(', ') || 'git'}`, ...lines].join('\n');
}

export function undoChanges(session: Session, command: CommandOf<'undo'>): Promise<UndoReport> {
  return session.enqueue(async ({ record }) => {
    const { checkpoints } = await session.safeguards();
    await checkpoints.endTurn();
    const { interrupted } = session.recorder.timeline;
    const report = await undo(checkpoints, command);
    const isRedo = interrupted ? interrupted.by === 'redo' : command.redo;
    // The checkpoint of an undo has the prompt of the turn that it reverses.
    const ofRevert = Boolean(session.recorder.timeline.all.at(-1)?.prompt.isRevert);
    const text = noteForModel(report, isRedo, ofRevert);
    if (text && !command.preview) record({ type: 'user', origin: 'note', text });
    return session.workspace.redact(report);
  });
}
