import type { History } from '../journal/fold-history.ts';
import type { Action } from '../journal/step-summary.ts';
import type { Call, Denial, Durable, Entry, EventOf, Live, Result, ToolOutput } from '../protocol/index.ts';
import type { Model } from '../providers/model.ts';
import type { Safeguards } from '../session/safeguards.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import type { ContextGauge } from './context-gauge.ts';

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
