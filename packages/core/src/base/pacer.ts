import { setImmediate } from 'node:timers/promises';

/** Cuts long work into slices, between which the thread can stream a reply or hear of an interrupt. */
export class Pacer {
  readonly #sliceMs: number;
  readonly #signal: AbortSignal | undefined;
  #busySince = Date.now();

  constructor(sliceMs: number, signal?: AbortSignal) {
    this.#sliceMs = sliceMs;
    this.#signal = signal;
  }

  get isDue(): boolean {
    return Date.now() - this.#busySince > this.#sliceMs;
  }

  /** Throws if the work has been called off. */
  async pause(): Promise<void> {
    await setImmediate();
    this.#signal?.throwIfAborted();
    this.#busySince = Date.now();
  }
}
