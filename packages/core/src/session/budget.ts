import type { EventOf } from '../protocol/index.ts';
import { addTotals, NO_TOTALS, type Totals } from '../protocol/totals.ts';

/** What a session has spent, and whether and when it may send another request. */
export class Budget {
  readonly #maxCost: number | undefined;
  #spentUsd = 0;
  #hasUnpricedReply = false;
  #heldUntil = 0;
  #shared: Budget | undefined;
  /** What has been used since the last result, which includes summaries that arrived after it. */
  #unreported = NO_TOTALS;

  constructor(maxCost: number | undefined) {
    this.#maxCost = maxCost;
  }

  get heldUntil(): number {
    return Math.max(this.#heldUntil, this.#shared?.heldUntil ?? 0);
  }

  /** From now on no request is sent that `shared` would not allow either. */
  drawOn(shared: Budget): void {
    this.#shared = shared;
  }

  /** Why no more may be spent, if that is so. */
  get exceeded(): string | undefined {
    if (this.#shared?.exceeded) return this.#shared.exceeded;
    if (!this.#maxCost) return undefined;
    if (this.#hasUnpricedReply)
      return 'Stopped: the provider did not say what a reply used, so --max-cost cannot be kept.';
    return this.#spentUsd < this.#maxCost ? undefined : 'Stopped at the spending limit (--max-cost).';
  }

  count(request: EventOf<'reply' | 'side_call'>): void {
    this.#unreported = addTotals(this.#unreported, request);
    this.#spentUsd += request.costUsd ?? 0;
    const isWholeReply = request.type === 'reply' && request.stop !== 'interrupted';
    if (isWholeReply && request.costUsd === null) this.#hasUnpricedReply = true;
  }

  /** Counts what was spent elsewhere toward the limit. */
  charge(usd: number): void {
    this.#spentUsd += usd;
  }

  holdFor(ms: number): void {
    this.#heldUntil = Math.max(this.#heldUntil, Date.now() + ms);
  }

  takeUnreported(): Totals {
    const totals = this.#unreported;
    this.#unreported = NO_TOTALS;
    return totals;
  }
}
