// The one account of changes, for any part of the session or for all that is uncommitted.
import type { CommandOf, FileChange } from '../../protocol/index.ts';
import { describe, type NetChange, outline } from '../../workspace/checkpoints/account.ts';
import { changesOf, type Scope } from '../../workspace/review/scope.ts';
import type { Session } from '../session.ts';

/** A list has every file, and the lines of this many. The others can be asked for by their paths. */
const MOST_DIFFS = 1000;

async function uncommittedIn(session: Session) {
  const { Uncommitted } = await import('../../workspace/review/uncommitted.ts');
  const { checkpoints } = await session.safeguards();
  return new Uncommitted(checkpoints, session.settings.env);
}

export async function changesIn(session: Session, scope: Scope & { uncommitted?: boolean }): Promise<NetChange[]> {
  const { checkpoints } = await session.safeguards();
  await checkpoints.settle();
  return scope.uncommitted ? (await uncommittedIn(session)).changes(scope.paths) : changesOf(checkpoints.log, scope);
}

export async function diff(session: Session, command: CommandOf<'diff'>): Promise<FileChange[]> {
  const { uncommitted, unsure, paths, lines = true, whole } = command;
  const { redact } = session.workspace;
  if (uncommitted && !lines) return redact((await uncommittedIn(session)).outline(paths));
  const { checkpoints } = await session.safeguards();
  // What a job has changed since the last turn is in no checkpoint yet.
  if (unsure && checkpoints.jobsRan) await session.enqueue(() => checkpoints.endTurn());
  const changes = (await changesIn(session, command)).map((change, index) => {
    if (!lines) return outline(change);
    const described = describe(checkpoints.store, change, whole);
    return index < MOST_DIFFS ? described : { ...described, diff: '' };
  });
  return redact(changes);
}
