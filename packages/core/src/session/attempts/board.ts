import type { Attempt, Durable } from '../../protocol/index.ts';
import { NO_TOTALS } from '../../protocol/totals.ts';

/** How each attempt of a run stands. Every change goes into the journal. */
export class Board {
  readonly #attempts = new Map<number, Attempt>();
  readonly #record: (event: Durable) => void;

  /** There is one attempt for each of `models`, numbered from 1. */
  constructor(models: string[], record: (event: Durable) => void) {
    this.#record = record;
    for (const [index, model] of models.entries()) {
      this.#put({ number: index + 1, model, state: 'waiting', line: '', steps: 0, ...NO_TOTALS });
    }
  }

  get all(): Attempt[] {
    return [...this.#attempts.values()];
  }

  get(number: number): Attempt {
    const attempt = this.#attempts.get(number);
    if (!attempt) throw new Error(`There is no attempt ${number}.`);
    return attempt;
  }

  update(number: number, change: Partial<Attempt>): void {
    this.#put({ ...this.get(number), ...change });
  }

  #put(attempt: Attempt): void {
    this.#attempts.set(attempt.number, attempt);
    this.#record({ type: 'attempt', attempt });
  }
}
