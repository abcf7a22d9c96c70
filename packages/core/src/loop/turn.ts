import type { History } from '../journal/fold-history.ts';
import type { Action } from '../journal/step-summary.ts';
import type { Asker } from '../policy/approvals.ts';
import type { Refusal } from '../policy/refusal.ts';
import type {
  Access,
  Call,
  Denial,
  Durable,
  Entry,
  EventOf,
  FileChange,
  Live,
  Result,
  ToolOutput,
} from '../protocol/index.ts';
import type { Model } from '../providers/model.ts';
import type { EarlierCall, Role, Tool, ToolContext } from '../tools/tool.ts';
import type { ContextGauge } from './context-gauge.ts';

/** What stands between the model and the machine. */
export interface Guard {
  /** Runs a call if it may run, so that it can be undone. `onRefusal` hears of each connection that its command is denied. */
  run(
    tool: Tool,
    input: Record<string, unknown>,
    context: ToolContext,
    onRefusal: (refusal: Refusal) => void,
  ): Promise<ToolOutput | { refusal: Refusal }>;
  /** Has any secrets of the user's in a text replaced when it is recorded. */
  redactSecretsIn(text: string, signal: AbortSignal): Promise<void>;
  /** What the session has changed so far. */
  changedFiles(): Promise<Omit<FileChange, 'diff'>[]>;
  /** Undefined if the access is allowed. */
  judge(access: Access, asker: Asker): Promise<Refusal | undefined>;
}

/** What has happened in a turn. It is filled in as the turn goes, so that it is right even if the turn throws. */
interface Tally {
  steps: number;
  denied: Denial[];
  calls: EarlierCall[];
  /** The paths that have been worked on since the last request. */
  newPaths: string[];
}

/** All that a turn is handed. */
export interface Turn {
  readonly sessionId: string;
  /** The user can switch it between two steps. */
  readonly model: Model;
  readonly tools: Tool[];
  readonly history: History;
  readonly gauge: ContextGauge;
  /** What all of its calls share. */
  readonly context: Pick<ToolContext, 'workspace' | 'seen' | 'settings' | 'shell' | 'signal'>;
  readonly maxSteps: number;
  readonly tally: Tally;
  /** Why no more may be spent, if that is so. */
  overBudget(): string | undefined;
  /** No request is sent before this time. */
  heldUntil(): number;
  /** Journals an event, folds it into the history and sends it out. Returns it as stored. */
  record<E extends Durable>(event: E, agent?: string): E & Entry;
  emit(event: Live): void;
  summarize(reply: Entry & EventOf<'reply'>, actions: Action[]): void;
  /** It loads with the first call. */
  guard(): Promise<Guard>;
  /** Told when the model begins to write a call. */
  expectCall?(name: string, isStreaming: () => boolean): void;
  /** Told when the model begins to write a reply's text. It may be the turn's answer until a call follows. */
  expectAnswer?(mayBeAnswer: () => boolean): void;
  /** Stands in for running a call, if it gives an output. */
  intercept?(call: Call): Promise<ToolOutput | undefined>;
  /** Runs a subagent for a call of `parent`. */
  delegate(parent: Turn, callId: string, prompt: string, readOnly: boolean, role?: Role): Promise<ToolOutput>;
  /** The model that a named subagent asks for. Undefined if its parent's must do. */
  modelFor(role: Role): Promise<Model | undefined>;
  /** The instructions for work on these paths that are not among the texts in `told`. */
  instructionsFor(paths: string[], told: string[]): Promise<string[]>;
  /** Tells the model of a change of mode and any messages that the user has sent meanwhile. True if there were some. */
  takeSteering(): boolean;
  /** Those messages, without taking them. */
  waitingMessages(): { text: string }[];
}

export type Ending = Pick<Result, 'status' | 'text'> & Partial<Result>;
