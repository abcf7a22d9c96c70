import { addTotals, NO_TOTALS, type Totals } from '../../protocol/totals.ts';
import type { Agent } from '../agent.ts';

/** Agents that share a budget, a way to be stopped, and each provider's rate limit. */
export class Fleet {
  totals: Totals = NO_TOTALS;
  /** Told of each rate limit, for agents in other processes. */
  onRateLimit = (_provider: string, _ms: number) => {};
  readonly #agents = new Set<Agent>();
  readonly #heldUntil = new Map<string, number>();
  readonly #maxCost: number;
  readonly #signal: AbortSignal | undefined;
  #usd = 0;

  constructor(maxCost = Number.POSITIVE_INFINITY, signal?: AbortSignal) {
    [this.#maxCost, this.#signal] = [maxCost, signal];
    signal?.addEventListener('abort', () => this.#stop());
  }

  get spent(): boolean {
    return this.#usd >= this.#maxCost;
  }

  hold(provider: string, ms: number): void {
    this.#heldUntil.set(provider, Math.max(Date.now() + ms, this.#heldUntil.get(provider) ?? 0));
    for (const agent of this.#agents)
      if (agent.info.provider === provider) agent.send({ type: 'hold', ms }).catch(() => {});
  }

  /** Opens an agent for `work`, and closes it after. Throws if the fleet has been stopped or has spent its budget. */
  async use<T>(open: () => Promise<Agent>, work: (agent: Agent) => Promise<T>): Promise<T> {
    this.#requireRunning();
    const agent = await open();
    const { provider } = agent.info;
    this.#agents.add(agent);
    agent.on('event', (event) => {
      if (event.type === 'retry' && event.rateLimited) {
        this.hold(provider, event.delayMs);
        this.onRateLimit(provider, event.delayMs);
      }
      if (event.type !== 'reply' && event.type !== 'side_call') return;
      this.totals = addTotals(this.totals, event);
      this.#usd += event.costUsd ?? 0;
      // No further request starts. What is under way ends by itself, so that a finished attempt is still checked.
      if (this.spent) for (const each of this.#agents) each.send({ type: 'hold', ms: 0, spent: true }).catch(() => {});
    });
    try {
      await agent.send({ type: 'hold', ms: (this.#heldUntil.get(provider) ?? 0) - Date.now() });
      this.#requireRunning();
      return await work(agent);
    } finally {
      this.#agents.delete(agent);
      await agent.close();
    }
  }

  #requireRunning(): void {
    if (this.#signal?.aborted) throw new Error('Interrupted.');
    if (this.spent) throw new Error('Stopped at the spending limit (--max-cost).');
  }

  #stop(): void {
    for (const agent of this.#agents) void agent.interrupt();
  }
}
