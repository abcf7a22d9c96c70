import type { History } from '../journal/fold-history.ts';
import { callsOf } from '../protocol/blocks.ts';
import type { Access, Denial, Durable, Live, Result } from '../protocol/index.ts';
import { addTotals, NO_TOTALS, type Totals } from '../protocol/totals.ts';
import type { Model } from '../providers/model.ts';
import { count } from '../text/wording.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import { askModel } from './ask-model.ts';
import { Referee } from './referee.ts';
import { runCalls } from './run-calls.ts';

/** All that a turn is handed. */
export interface Turn {
  sessionId: string;
  model: Model;
  tools: Tool[];
  history: History;
  context: Omit<ToolContext, 'progress'>;
  maxSteps: number;
  /** What may still be spent, in dollars. */
  budget: number;
  /** Journals an event, folds it into the history and sends it out. Returns it as stored. */
  record<E extends Durable>(event: E): E;
  emit(event: Live): void;
  /** The policy gate. Resolves to the reason if the access is refused. */
  refusal(access: Access, call: { callId: string; name: string }): Promise<string | undefined>;
  /** Records any messages that the user has sent meanwhile. True if there were some. */
  takeSteering(): boolean;
  /** Filled in as the turn goes, so that it is right even if the turn throws. */
  tally: Totals & { steps: number; denied: Denial[] };
}

export type Ending = Pick<Result, 'status' | 'text'>;

export const newTally = (): Turn['tally'] => ({ ...NO_TOTALS, steps: 0, denied: [] });

const INTERRUPTED: Ending = { status: 'interrupted', text: 'Interrupted.' };

function limitReached({ tally, maxSteps, budget }: Turn): string | undefined {
  if (tally.steps >= maxSteps) return `Stopped at the limit of ${count(maxSteps, 'step')} (--max-steps).`;
  return (tally.costUsd ?? 0) >= budget ? 'Stopped at the spending limit (--max-cost).' : undefined;
}

/** The loop: ask the model, run its calls, and repeat until the referee or a limit ends it. */
export async function runTurn(turn: Turn): Promise<Ending> {
  const { tally, context, model } = turn;
  const referee = new Referee(turn.tools, context.memory);
  while (!context.signal.aborted) {
    const limit = limitReached(turn);
    if (limit) return { status: 'limit', text: limit };
    if (turn.takeSteering()) referee.reset();

    const step = tally.steps + 1;
    turn.emit({ type: 'step_start', step });
    const started = Date.now();
    const answer = await askModel(turn);
    if (!answer) break;
    const author = { provider: model.provider, model: model.model, api: model.api };
    const reply = turn.record({ type: 'reply', step, ...author, ...answer, ms: Date.now() - started });
    Object.assign(tally, addTotals(tally, reply), { steps: step });

    const results = await runCalls(turn, callsOf(reply.blocks), reply.stop);
    if (context.signal.aborted) break;
    const ruling = referee.rule(reply, results);
    if (ruling.nudge) turn.record({ type: 'user', origin: 'tarn', text: ruling.nudge });
    if (!ruling.ending) continue;
    // A message that arrives during the last step keeps the turn going.
    if (ruling.ending.status !== 'done' || limitReached(turn) || !turn.takeSteering()) return ruling.ending;
    referee.reset();
  }
  return INTERRUPTED;
}
