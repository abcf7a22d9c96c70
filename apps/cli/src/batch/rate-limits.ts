import type { Agent } from '@tarn/core';

/** Holds back every agent on a provider when one of them meets its rate limit. */
export class RateLimits {
  readonly #agents = new Set<Agent>();
  readonly #heldUntil = new Map<string, number>();
  readonly #announce: ((provider: string, ms: number) => void) | undefined;

  /** `announce` is told of each limit that is met here, for the agents of other processes. */
  constructor(announce?: (provider: string, ms: number) => void) {
    this.#announce = announce;
  }

  hold(provider: string, ms: number): void {
    this.#heldUntil.set(provider, Math.max(Date.now() + ms, this.#heldUntil.get(provider) ?? 0));
    for (const agent of this.#agents) {
      // An agent that is closing needs no holding back.
      if (agent.info.provider === provider) agent.send({ type: 'hold', ms }).catch(() => {});
    }
  }

  async join(agent: Agent): Promise<void> {
    const { provider } = agent.info;
    this.#agents.add(agent);
    agent.on('event', (event) => {
      if (event.type !== 'retry' || !event.rateLimited) return;
      this.hold(provider, event.delayMs);
      this.#announce?.(provider, event.delayMs);
    });
    await agent.send({ type: 'hold', ms: (this.#heldUntil.get(provider) ?? 0) - Date.now() });
  }

  leave(agent: Agent): void {
    this.#agents.delete(agent);
  }
}
