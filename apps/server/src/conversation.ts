import { type Agent, bareResult, type CommandOf, type Event, messageOf, type Result } from '@tarn/core';
import { HTTPException } from 'hono/http-exception';
import { AT_REST, advance, type Listed, type State, without } from './feed.ts';

/** An open agent, with what it is doing and who is watching. */
export class Conversation {
  readonly agent: Agent;
  /** Whether the agent asks for approvals, or denies at once. */
  readonly asks: boolean;
  readonly watchers = new Set<(message: Event | State) => void>();
  activity = AT_REST;
  crashed = false;
  /** Settles a moment after the turn's last event. */
  turn: Promise<Result> | undefined;

  constructor(agent: Agent, asks: boolean) {
    this.agent = agent;
    this.asks = asks;
    agent.on('event', (event) => {
      // Such a result did not come from the worker, which may have died.
      this.crashed ||= event.type === 'result' && event.id < 0;
      this.activity = advance(this.activity, event);
      this.#tell(event);
    });
  }

  get id(): string {
    return this.agent.info.sessionId;
  }

  get state(): Listed['state'] {
    if (this.activity.approvals.length) return 'asking';
    return this.activity.running ? 'running' : 'idle';
  }

  async prompt(message: string): Promise<Result> {
    this.activity = { ...AT_REST, running: true, notices: this.agent.info.warnings.splice(0) };
    const result = await this.agent.prompt(message).catch((error) => bareResult('failed', messageOf(error), this.id));
    // A prompt that the core refuses has no events, and the streams would wait for ever.
    if (this.activity.running)
      this.agent.emit('event', { ...result, id: -1, parent: null, agent: 'main', time: Date.now() });
    return result;
  }

  async approve(answer: Omit<CommandOf<'approve'>, 'type'>): Promise<void> {
    const approvals = without(this.activity.approvals, answer.callId);
    if (approvals.length === this.activity.approvals.length)
      throw new HTTPException(409, { message: `No call "${answer.callId}" is waiting for an approval.` });
    // No event says that a question was answered, and other tabs still show it.
    this.activity = { ...this.activity, approvals };
    this.#tell({ type: 'state', entries: [], activity: this.activity });
    await this.agent.send({ type: 'approve', ...answer });
  }

  #tell(message: Event | State): void {
    for (const watcher of this.watchers) watcher(message);
  }
}
