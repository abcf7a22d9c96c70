import { type Agent, type AgentOptions, createAgent, type Event, messageOf, type SessionInfo } from '@tarn/core';
import { restoreSettings } from '@tarn/core/commands';
import { hasSession, type Offer, offerSession } from '@tarn/core/sessions';

/** What is fixed when an agent opens. */
export type Opening = Pick<AgentOptions, 'frameMs'> & { approvals: boolean };

interface Listener {
  opened(info: SessionInfo, warnings: string[]): void;
  event(event: Event): void;
  /** Another Tarn wants the session, which must now be closed. */
  wanted(): void;
}

/**
 * Opens and closes one session's agent. The user cannot tell when that happens, so each new agent gets what the last
 * one had: the money spent, the chosen settings and the permissions "for this session".
 */
export class AgentKeeper {
  /** Undefined while none is open. */
  agent: Agent | undefined;
  readonly #id: string;
  readonly #options: AgentOptions;
  readonly #listener: Listener;
  #opened: Promise<Agent> | undefined;
  #closed: Promise<void> = Promise.resolve();
  #asks: boolean | undefined;
  #offer: Offer | undefined;
  #spentUsd = 0;
  #settings: SessionInfo | undefined;
  #rules: string[] = [];

  constructor(id: string, options: AgentOptions, listener: Listener) {
    this.#id = id;
    this.#options = options;
    this.#listener = listener;
  }

  /** The agent, which no other Tarn can take until it is offered again. `opening` counts only if none is open. */
  take(opening: Opening): Promise<Agent> {
    if (!this.#withdrawOffer()) this.#listener.wanted();
    this.#opened ??= this.#open(opening).catch((error) => {
      this.#opened = undefined;
      throw error;
    });
    return this.#opened;
  }

  /** Whether an agent asks for approvals is fixed when it opens, so a turn that wants otherwise needs a new one. */
  suits({ approvals }: Opening): boolean {
    return this.#asks === undefined || this.#asks === approvals;
  }

  /** Lets another Tarn have the session. `loss` tells it what closing the agent costs. */
  offer(loss: string): void {
    if (!this.#withdrawOffer()) this.#listener.wanted();
    if (this.agent) this.#offer = offerSession(this.agent.info.path, loss, this.#listener.wanted);
  }

  keepRules(rules: string[]): void {
    this.#rules.push(...rules);
  }

  forgetRules(): void {
    this.#rules = [];
  }

  close(): Promise<void> {
    this.#withdrawOffer();
    const opened = this.#opened?.catch(() => undefined);
    this.#opened = undefined;
    this.agent = undefined;
    if (opened) this.#closed = this.#closeOnceOpen(opened);
    return this.#closed;
  }

  /** False if another Tarn has taken the offer. */
  #withdrawOffer(): boolean {
    const offer = this.#offer;
    this.#offer = undefined;
    return offer?.withdraw() ?? true;
  }

  async #closeOnceOpen(opened: Promise<Agent | undefined>): Promise<void> {
    const agent = await opened;
    this.agent = undefined;
    await agent?.close();
  }

  async #open(opening: Opening): Promise<Agent> {
    this.#asks = opening.approvals;
    await this.#closed;
    const isStored = hasSession(this.#options, this.#id);
    const agent = await createAgent({
      ...this.#options,
      ...opening,
      allow: [...(this.#options.allow ?? []), ...this.#rules],
      resume: isStored ? this.#id : undefined,
      sessionId: isStored ? undefined : this.#id,
      fork: false,
    });
    const problems = await this.#carryOverTo(agent);
    agent.on('event', (event) => {
      if (event.type === 'result') this.#spentUsd += event.costUsd ?? 0;
      if (event.type === 'info') this.#settings = event.info;
      this.#listener.event(event);
    });
    this.agent = agent;
    this.#listener.opened(agent.info, [...agent.info.warnings, ...problems]);
    return agent;
  }

  /** Gives what the user must be told, if something could not be carried over. */
  async #carryOverTo(agent: Agent): Promise<string[]> {
    try {
      if (this.#spentUsd) await agent.send({ type: 'charge', usd: this.#spentUsd });
      if (this.#settings) await restoreSettings(agent, this.#settings);
      return [];
    } catch (error) {
      return [`The session goes on with ${agent.info.model}. ${messageOf(error)}`];
    }
  }
}
