// What a part of a session adds up to: one checkpoint, one call, one turn or all of it.
import type { Checkpoint } from '../../journal/timeline.ts';
import type { CommandOf } from '../../protocol/index.ts';
import { Account, type NetChange } from '../checkpoints/account.ts';
import type { LogReader } from '../checkpoints/log-reader.ts';
import type { Change } from '../checkpoints/version.ts';
import { withoutOthersEdits } from './others-edits.ts';

export type Scope = Pick<CommandOf<'diff'>, 'checkpoint' | 'callId' | 'turn' | 'unsure' | 'paths' | 'ignored'>;

type Test = (checkpoint: Checkpoint) => boolean;

/** What the user has since reverted of a turn's files is no longer a change of that turn. */
function stepsOfTurn(log: LogReader, turn: number | 'last', hasWantedAuthor: Test): Change[][] {
  const isAgentsChange: Test = (each) => hasWantedAuthor(each) && each.count > 0 && !each.prompt.isRevert;
  const promptId = turn === 'last' ? log.timeline.standing.findLast(isAgentsChange)?.prompt.id : turn;
  if (promptId === undefined) return [];
  const steps = log.standingSteps((each) => hasWantedAuthor(each) && each.prompt.id === promptId);
  const paths = new Set(steps.flat().map(({ path }) => path));
  const reverts = log.agentsSteps(({ prompt }) => Boolean(prompt.isRevert) && prompt.id > promptId);
  return [...steps, ...reverts.map((changes) => changes.filter(({ path }) => paths.has(path)))];
}

function stepsIn(log: LogReader, { checkpoint, callId, turn, unsure }: Scope): Change[][] {
  const { all, inCopies } = log.timeline;
  const asMade = (checkpoints: Checkpoint[]) => log.relabel(checkpoints.map((each) => log.read(each).changes));
  if (checkpoint !== undefined) return asMade([...all, ...inCopies].filter(({ id }) => id === checkpoint));
  if (callId !== undefined) {
    const isOfCall: Test = (each) => each.callId === callId;
    return [...asMade(inCopies.filter(isOfCall)), ...log.agentsSteps(isOfCall)];
  }
  const hasWantedAuthor: Test = ({ by, incidental }) => by === 'agent' || (Boolean(unsure) && !incidental);
  return turn === undefined ? log.standingSteps(hasWantedAuthor) : stepsOfTurn(log, turn, hasWantedAuthor);
}

export function changesOf(log: LogReader, scope: Scope): NetChange[] {
  const account = new Account(stepsIn(log, scope));
  return account
    .list(scope.ignored ? 'ignored' : 'shown')
    .filter(({ path }) => scope.paths?.includes(path) ?? true)
    .flatMap((change) => withoutOthersEdits(log.store, change, account.editsBetween(change.path)) ?? []);
}
