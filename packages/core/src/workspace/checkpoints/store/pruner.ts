import { type InUse, isPruneOverdue, prune } from './prune.ts';
import type { Store } from './store.ts';

/** The store is pruned whenever a session has added this share of its limit. */
const GROWTH_SHARE = 1 / 20;

/** Decides when one session prunes the store. */
export class Pruner {
  readonly #store: Store;
  readonly #limit: number;
  readonly #inUse: () => InUse;
  #addedAtLastPrune = 0;

  constructor(store: Store, limit: number, inUse: () => InUse) {
    this.#store = store;
    this.#limit = limit;
    this.#inUse = inUse;
  }

  afterStep(): void {
    if (this.#store.added - this.#addedAtLastPrune > this.#limit * GROWTH_SHARE) this.#prune();
  }

  afterSnapshot(): void {
    if (isPruneOverdue(this.#store)) this.#prune();
    else this.afterStep();
  }

  #prune(): void {
    this.#addedAtLastPrune = this.#store.added;
    prune(this.#store, this.#limit, this.#inUse());
  }
}
