// The one account of changes, for any part of the session or for all that is uncommitted.
import type { Checkpoint } from '../../journal/timeline.ts';
import type { CommandOf, FileChange } from '../../protocol/index.ts';
import { Account, describe, type NetChange, outline } from '../../workspace/checkpoints/account.ts';
import type { Log } from '../../workspace/checkpoints/log.ts';
import type { Change } from '../../workspace/checkpoints/version.ts';
import type { Session } from '../session.ts';

/** A list has every file, and the lines of this many. The others can be asked for by their paths. */
const MOST_DIFFS = 1000;

type Scope = Omit<CommandOf<'diff'>, 'type' | 'lines' | 'whole'>;

/** What the user has since reverted of a turn's files is no longer a change of that turn. */
function stepsOfTurn(log: Log, turn: number | 'last'): Change[][] {
  const isLastOfAgent = ({ by, count, prompt }: Checkpoint) => by === 'agent' && count > 0 && !prompt.isRevert;
  const promptId = turn === 'last' ? log.timeline.standing.findLast(isLastOfAgent)?.prompt.id : turn;
  if (promptId === undefined) return [];
  const steps = log.agentsSteps(({ prompt }) => prompt.id === promptId);
  const paths = new Set(steps.flat().map(({ path }) => path));
  const reverts = log.agentsSteps(({ prompt }) => Boolean(prompt.isRevert) && prompt.id > promptId);
  return [...steps, ...reverts.map((changes) => changes.filter(({ path }) => paths.has(path)))];
}

async function uncommittedIn(session: Session) {
  const { Uncommitted } = await import('../../workspace/review/uncommitted.ts');
  const { checkpoints } = await session.safeguards();
  return new Uncommitted(checkpoints, session.settings.env);
}

export async function changesIn(session: Session, scope: Scope): Promise<NetChange[]> {
  const { callId, turn, uncommitted, paths, ignored } = scope;
  const { checkpoints } = await session.safeguards();
  const { log } = checkpoints;
  await checkpoints.settle();
  if (uncommitted) return (await uncommittedIn(session)).changes(paths);
  const isAsked = (checkpoint: Checkpoint) => callId === undefined || checkpoint.callId === callId;
  const steps = turn === undefined || callId !== undefined ? log.agentsSteps(isAsked) : stepsOfTurn(log, turn);
  return new Account(steps).list(ignored ? 'ignored' : 'shown').filter(({ path }) => paths?.includes(path) ?? true);
}

export async function diff(session: Session, command: CommandOf<'diff'>): Promise<FileChange[]> {
  const { uncommitted, paths, lines = true, whole } = command;
  const { redact } = session.workspace;
  if (uncommitted && !lines) return redact((await uncommittedIn(session)).outline(paths));
  const { store } = (await session.safeguards()).checkpoints;
  const changes = (await changesIn(session, command)).map((change, index) => {
    if (!lines) return outline(change);
    const described = describe(store, change, whole);
    return index < MOST_DIFFS ? described : { ...described, diff: '' };
  });
  return redact(changes);
}
