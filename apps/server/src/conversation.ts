import {
  type Activity,
  type Agent,
  type AgentOptions,
  AT_REST,
  advance,
  bareResult,
  beginTurn,
  type Command,
  type CommandOf,
  messageOf,
  type Result,
} from '@tarn/core';
import type { AttemptsRequest } from '@tarn/core/commands';
import { HTTPException } from 'hono/http-exception';
import type { Listed } from './feed.ts';

/** An open agent, with what it is doing. The rest of its view is in the journal, where clients get it. */
export class Conversation {
  readonly agent: Agent;
  /** The agent's options, with the provider that they led to. */
  readonly options: AgentOptions;
  activity: Activity;
  crashed = false;
  /** Settles a moment after the turn's last event. */
  turn: Promise<Result> | undefined;
  /** They are shown with the first turn. */
  readonly warnings: string[];
  #commandsRunning = 0;
  #interruption = new AbortController();

  constructor(agent: Agent, options: AgentOptions) {
    this.agent = agent;
    this.options = { ...options, provider: agent.info.provider };
    this.activity = { ...AT_REST, info: agent.info };
    this.warnings = [...agent.info.warnings];
    agent.on('event', (event) => {
      if (event.type === 'result' && event.crashed) this.crashed = true;
      this.activity = advance(this.activity, event);
    });
  }

  get id(): string {
    return this.agent.info.sessionId;
  }

  get state(): Listed['state'] {
    if (this.activity.approvals.length) return 'asking';
    return this.activity.running ? 'running' : 'idle';
  }

  /** Whether a turn or a command is under way. */
  get isWorking(): boolean {
    return this.activity.running || this.#commandsRunning > 0;
  }

  prompt(message: string): Promise<Result> {
    return this.#runTurn(() => this.agent.prompt(message));
  }

  runAttempts(request: AttemptsRequest): Promise<Result> {
    return this.#runTurn(async (signal) => {
      const { runAttemptsInSession } = await import('@tarn/core/attempts/in-session');
      return runAttemptsInSession(this.agent, this.options, { ...request, signal });
    });
  }

  async send(command: Command): Promise<unknown> {
    this.#commandsRunning++;
    try {
      return await this.agent.send(command);
    } finally {
      this.#commandsRunning--;
    }
  }

  async approve(answer: Omit<CommandOf<'approve'>, 'type'>): Promise<void> {
    const { callId, allow } = answer;
    if (!this.activity.approvals.some((question) => question.callId === callId))
      throw new HTTPException(409, { message: `No call "${callId}" is waiting for an approval.` });
    // The core's own event comes too late to refuse a second answer that is already on its way.
    this.activity = advance(this.activity, { type: 'approval_answered', callId, allow });
    await this.agent.send({ type: 'approve', ...answer });
  }

  interrupt(): Promise<void> {
    this.#interruption.abort();
    return this.agent.interrupt();
  }

  close(): Promise<void> {
    this.#interruption.abort();
    return this.agent.close();
  }

  async #runTurn(work: (interruption: AbortSignal) => Promise<Result>): Promise<Result> {
    this.#interruption = new AbortController();
    this.activity = { ...beginTurn(this.activity), notices: this.warnings.splice(0) };
    try {
      return await work(this.#interruption.signal);
    } catch (error) {
      return this.#endRefusedTurn(messageOf(error));
    }
  }

  /** A turn that the core refuses has no events, and the streams would wait for ever. */
  #endRefusedTurn(reason: string): Result {
    const result = bareResult('failed', reason, this.id);
    // A view passes over a result that is in no journal, so the reason comes as a notice too.
    this.agent.emit('event', { type: 'notice', text: reason });
    this.agent.emit('event', { ...result, id: -1, parent: null, agent: 'main', time: Date.now() });
    return result;
  }
}
