import { count } from '../base/wording.ts';
import { messageOf } from '../protocol/failure.ts';
import { ProviderError } from '../providers/errors.ts';
import { askModel } from './ask-model.ts';
import { addLocalInstructions } from './local-instructions.ts';
import { Referee, type Ruling } from './referee.ts';
import { runCalls } from './run-calls.ts';
import type { Ending, Turn } from './turn.ts';

/** How often a turn's answer may be sent back. */
const OBJECTIONS = 8;
export const INTERRUPTED: Ending = { status: 'interrupted', text: 'Interrupted.' };

/** `steps` is how many the turn had taken. */
export function failed(error: unknown, steps = 0): Ending {
  const ending: Ending = { status: 'failed', text: messageOf(error) };
  if (!(error instanceof ProviderError)) return ending;
  if (error.refused) ending.refused = true;
  // A request that is refused later on comes from a conversation that the model itself has led astray.
  if (!error.refused || !steps) ending.outage = true;
  return ending;
}

function limitReached({ tally, maxSteps, overBudget }: Turn): string | undefined {
  if (tally.steps >= maxSteps) return `Stopped at the limit of ${count(maxSteps, 'step')} (--max-steps).`;
  return overBudget();
}

/** Says why the turn may not end with this answer, if it may not. */
export type AnswerCheck = (answer: string) => Promise<string | undefined>;

/** Asks the model and runs its calls. Undefined if the turn is interrupted. */
async function takeStep(turn: Turn, referee: Referee): Promise<Ruling | undefined> {
  const step = turn.tally.steps + 1;
  turn.emit({ type: 'step_start', step });
  const started = Date.now();
  const answer = await askModel(turn);
  if (!answer) return undefined;
  const reply = turn.record({ type: 'reply', step, ...answer, ms: Date.now() - started });
  turn.tally.steps = step;

  // The stored copy has keys hidden, and the calls must run as they were written.
  const results = await runCalls(turn, { ...reply, blocks: answer.blocks });
  return turn.context.signal.aborted ? undefined : referee.rule(reply, results);
}

/** The loop: take steps until the referee or a limit ends the turn. */
export async function runTurn(turn: Turn, objectTo?: AnswerCheck): Promise<Ending> {
  const { signal } = turn.context;
  const referee = new Referee(turn.tools);
  let objections = 0;
  while (!signal.aborted) {
    const limit = limitReached(turn);
    if (limit) return { status: 'limit', text: limit };
    if (turn.takeSteering()) referee.reset();
    await addLocalInstructions(turn);

    const ruling = await takeStep(turn, referee);
    if (!ruling) break;
    const { nudge, ending } = ruling;
    if (nudge) turn.record({ type: 'user', origin: 'tarn', text: nudge });
    if (!ending) continue;
    if (ending.status !== 'done') return ending;

    const objection = await objectTo?.(ending.text);
    if (signal.aborted) break;
    if (objection) {
      objections++;
      if (objections > OBJECTIONS) return { status: 'failed', text: `The model could not finish. ${objection}` };
      turn.record({ type: 'user', origin: 'tarn', text: objection });
    } else if (limitReached(turn) || !turn.takeSteering()) {
      return ending;
    }
    // The answer was sent back, or a message from the user has arrived during the last step.
    referee.reset();
  }
  return INTERRUPTED;
}
