import type { ContextGauge } from '../context/size.ts';
import type { History } from '../journal/fold-history.ts';
import type { Action } from '../lakeview/derive.ts';
import { messageOf } from '../protocol/failure.ts';
import type { Call, Denial, Durable, Entry, EventOf, Live, Result, ToolOutput } from '../protocol/index.ts';
import { ProviderError } from '../providers/errors.ts';
import type { Model } from '../providers/model.ts';
import { count } from '../text/wording.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import { askModel } from './ask-model.ts';
import { Referee } from './referee.ts';
import { runCalls } from './run-calls.ts';
import type { Safeguards } from './safeguards.ts';

/** All that a turn is handed. */
export interface Turn {
  sessionId: string;
  model: Model;
  tools: Tool[];
  history: History;
  context: Omit<ToolContext, 'progress' | 'require' | 'delegate' | 'callId'>;
  maxSteps: number;
  /** Why no more may be spent, if that is so. */
  overBudget(): string | undefined;
  /** Journals an event, folds it into the history and sends it out. Returns it as stored. */
  record<E extends Durable>(event: E, agent?: string): E & Entry;
  /** No request is sent before this time. */
  heldUntil(): number;
  /** Why the turn may not end with this answer, if it may not. */
  objection(answer: string): Promise<string | undefined>;
  /** Stands in for running a call, if it gives an output. */
  intercept?(call: Call): Promise<ToolOutput | undefined>;
  emit(event: Live): void;
  summarize(reply: Entry & EventOf<'reply'>, actions: Action[]): void;
  gauge: ContextGauge;
  /** The policy gate and the checkpoints, which load with the first call. */
  safeguards(): Promise<Safeguards>;
  /** Tells the model of a change of mode and any messages that the user has sent meanwhile. True if there were some. */
  takeSteering(): boolean;
  /** Those messages, without taking them. */
  waitingMessages(): { text: string }[];
  /** Filled in as the turn goes, so that it is right even if the turn throws. */
  tally: { steps: number; denied: Denial[] };
}

export type Ending = Pick<Result, 'status' | 'text'> & Partial<Result>;

export const newTally = (): Turn['tally'] => ({ steps: 0, denied: [] });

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

/** The loop: ask the model, run its calls, and repeat until the referee or a limit ends it. */
export async function runTurn(turn: Turn): Promise<Ending> {
  const { tally, context } = turn;
  const referee = new Referee(turn.tools, context.memory);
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
    const objection = ruling.ending.status === 'done' && (await turn.objection(ruling.ending.text));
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
