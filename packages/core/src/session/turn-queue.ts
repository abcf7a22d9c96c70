/** Runs a session's turns, and whatever else must not overlap with one, in the order in which they come. */
export class TurnQueue {
  /** The running one first, each with the tag by which it can be interrupted alone. */
  readonly #tags = new Map<AbortController, string | undefined>();
  #last: Promise<unknown> = Promise.resolve();

  /** Undefined while nothing runs. */
  get runningSignal(): AbortSignal | undefined {
    return this.#tags.keys().next().value?.signal;
  }

  /** `afterwards` runs once the work has left the queue, and before the next begins. */
  add<T>(work: (signal: AbortSignal) => Promise<T>, afterwards: () => void, tag?: string): Promise<T> {
    const controller = new AbortController();
    this.#tags.set(controller, tag);
    const outcome = this.#last
      .then(() => work(controller.signal))
      .finally(() => {
        this.#tags.delete(controller);
        afterwards();
      });
    this.#last = outcome.catch(() => {});
    return outcome;
  }

  /** Without a tag, interrupts what runs and all that waits. */
  interrupt(onlyTag?: string): void {
    for (const [controller, tag] of this.#tags) if (!onlyTag || tag === onlyTag) controller.abort();
  }

  async drained(): Promise<void> {
    await this.#last;
  }
}
