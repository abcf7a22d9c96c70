import { count } from '../base/wording.ts';
import { messageOf } from '../protocol/failure.ts';
import { ProviderError } from '../providers/errors.ts';
import { askModel } from './ask-model.ts';
import { Referee } from './referee.ts';
import { runCalls } from './run-calls.ts';
import type { Ending, Turn } from './turn.ts';

const OBJECTIONS = 8;
export const INTERRUPTED: Ending = { status: 'interrupted', text: 'Interrupted.' };

export function failed(error: unknown): Ending {
  const refused = error instanceof ProviderError && error.refused;
  return { status: 'failed', text: messageOf(error), ...(refused && { refused }) };
}

function limitReached({ tally, maxSteps, overBudget }: Turn): string | undefined {
  if (tally.steps >= maxSteps) return `Stopped at the limit of ${count(maxSteps, 'step')} (--max-steps).`;
  return overBudget();
}

/** Says why the turn may not end with this answer, if it may not. */
export type AnswerCheck = (answer: string) => Promise<string | undefined>;

/** The loop: ask the model, run its calls, and repeat until the referee or a limit ends it. */
export async function runTurn(turn: Turn, objectTo?: AnswerCheck): Promise<Ending> {
  const { tally, context } = turn;
  const referee = new Referee(turn.tools);
  let objections = 0;
  while (!context.signal.aborted) {
    const limit = limitReached(turn);
    if (limit) return { status: 'limit', text: limit };
    if (turn.takeSteering()) referee.reset();

    const step = tally.steps + 1;
    turn.emit({ type: 'step_start', step });
    const started = Date.now();
    const answer = await askModel(turn);
    if (!answer) break;
    const reply = turn.record({ type: 'reply', step, ...answer, ms: Date.now() - started });
    tally.steps = step;

    // The stored copy has keys hidden, and the calls must run as they were written.
    const results = await runCalls(turn, { ...reply, blocks: answer.blocks });
    if (context.signal.aborted) break;
    const ruling = referee.rule(reply, results);
    if (ruling.nudge) turn.record({ type: 'user', origin: 'tarn', text: ruling.nudge });
    if (!ruling.ending) continue;
    const objection = ruling.ending.status === 'done' && (await objectTo?.(ruling.ending.text));
    if (objection) {
      if (++objections > OBJECTIONS) return { status: 'failed', text: `The model could not finish. ${objection}` };
      turn.record({ type: 'user', origin: 'tarn', text: objection });
      referee.reset();
      continue;
    }
    if (context.signal.aborted) break;
    // A message that arrives during the last step keeps the turn going.
    if (ruling.ending.status !== 'done' || limitReached(turn) || !turn.takeSteering()) return ruling.ending;
    referee.reset();
  }
  return INTERRUPTED;
}
