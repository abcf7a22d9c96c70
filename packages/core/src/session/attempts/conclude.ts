// How a run of attempts ends, for the user and for the model that goes on from it.
import { oneLine } from '../../base/wording.ts';
import { describeVerdict } from '../../journal/describe-attempts.ts';
import type { Ending } from '../../loop/turn.ts';
import type { AttemptsVerdict, Denial, Result } from '../../protocol/index.ts';
import type { Run } from './run.ts';

const APPLIED =
  'That request went to separate attempts, each in a copy of the project. The steps above are those of the one that was chosen. Its changes to files are now in this folder, but not its ignored files, commits, jobs or shell state.';
const NOT_APPLIED = 'That request went to separate attempts, each in a copy of the project. This folder is unchanged.';

function statusOf({ session, signal }: Run, { applied, check, winner }: AttemptsVerdict): Result['status'] {
  if (signal.aborted) return 'interrupted';
  if (applied) return check?.passed === false ? 'failed' : 'done';
  return !winner && session.budget.exceeded ? 'limit' : 'failed';
}

/** Records the verdict, and gives the turn's ending. `denied` is what the attempts were not allowed to do. */
export function conclude(run: Run, verdict: AttemptsVerdict, denied: Denial[]): Ending {
  const { session, board } = run;
  const attempts = board.all;
  const lines = describeVerdict({ attempts, end: verdict });
  if (!verdict.winner) {
    lines.splice(1, 0, ...attempts.map(({ number, state, line }) => `${number}: ${state}. ${oneLine(line, 300)}`));
  }
  if (run.signal.aborted) lines.unshift('The run was stopped.');
  const outcome = lines.join('\n');
  session.record({ type: 'attempts_end', ...verdict });
  session.record({ type: 'user', origin: 'note', text: `${verdict.applied ? APPLIED : NOT_APPLIED}\n${outcome}` });

  const status = statusOf(run, verdict);
  const winner = attempts.find(({ number }) => number === verdict.winner);
  // An attempt that was cut short has the reason for that in place of an answer.
  const hasAnswer = status === 'done' && (winner?.status === 'done' || winner?.status === 'blocked');
  return {
    status,
    text: hasAnswer ? `${winner.answer}\n\n${outcome}` : outcome,
    steps: attempts.reduce((sum, { steps }) => sum + steps, 0),
    denied: winner ? [] : denied,
  };
}
