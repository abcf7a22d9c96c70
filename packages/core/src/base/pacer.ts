import { setImmediate } from 'node:timers/promises';

/** What this thread is doing for someone who is waiting at the keyboard. */
const urgent = new Set<Promise<unknown>>();

/** All paced work stands still until this has ended, so it must be sure to end soon. */
export function aheadOfPacedWork<T>(work: Promise<T>): Promise<T> {
  urgent.add(work);
  return work.finally(() => urgent.delete(work));
}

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
    await Promise.allSettled(urgent);
    this.#signal?.throwIfAborted();
    this.#busySince = Date.now();
  }
}
