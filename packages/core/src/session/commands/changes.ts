// The commands that show and take back the agent's changes.

import { describeGitRestoration } from '../../journal/describe-undo.ts';
import type { Checkpoint, Timeline } from '../../journal/timeline.ts';
import type { CommandOf, FileChange, UndoReport } from '../../protocol/index.ts';
import { Account, describe, outline } from '../../workspace/checkpoints/account.ts';
import { undo } from '../../workspace/checkpoints/undo/undo.ts';
import type { Session } from '../session.ts';

const PATHS_TOLD = 50;
/** A list has every file, and the lines of this many. The others can be asked for by their paths. */
const MOST_DIFFS = 1000;

function noteForModel({ restored, git }: UndoReport, redo: boolean | undefined): string | undefined {
  const paths = restored.slice(0, PATHS_TOLD).map(({ path }) => path);
  if (restored.length > PATHS_TOLD) paths.push(`and ${restored.length - PATHS_TOLD} more`);
  const lines = git.slice(0, PATHS_TOLD).map((restoration) => describeGitRestoration(restoration, false));
  if (!paths.length && !lines.length) return undefined;
  return [`The user ${redo ? 'put back' : 'undid'} your changes to: ${paths.join(', ') || 'git'}`, ...lines].join('\n');
}

export function undoChanges(session: Session, command: CommandOf<'undo'>): Promise<UndoReport> {
  return session.enqueue(async ({ record }) => {
    const { checkpoints } = await session.safeguards();
    await checkpoints.endTurn();
    const { interrupted } = session.recorder.timeline;
    const report = await undo(checkpoints, command);
    const text = noteForModel(report, interrupted ? interrupted.by === 'redo' : command.redo);
    if (text && !command.preview) record({ type: 'user', origin: 'note', text });
    return session.workspace.redact(report);
  });
}

function stepTest(timeline: Timeline, { callId, turn }: CommandOf<'diff'>): (checkpoint: Checkpoint) => boolean {
  if (callId !== undefined) return (checkpoint) => checkpoint.callId === callId;
  if (turn === undefined) return () => true;
  const last = timeline.standing.findLast(({ by, count }) => by === 'agent' && count > 0);
  const promptId = turn === 'last' ? last?.prompt.id : turn;
  return ({ prompt }) => prompt.id === promptId;
}

export async function diff(session: Session, command: CommandOf<'diff'>): Promise<FileChange[]> {
  const { checkpoints } = await session.safeguards();
  const { log, store } = checkpoints;
  await checkpoints.settle();
  const account = new Account(log.agentsSteps(stepTest(log.timeline, command)));
  const { paths, ignored, lines = true } = command;
  const listed = account.list(ignored ? 'ignored' : 'shown').filter(({ path }) => paths?.includes(path) ?? true);
  const changes = listed.map((change, index) => {
    if (!lines) return outline(change);
    const described = describe(store, change);
    return index < MOST_DIFFS ? described : { ...described, diff: '' };
  });
  return session.workspace.redact(changes);
}
