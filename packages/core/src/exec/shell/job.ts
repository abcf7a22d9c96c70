import { within } from '../../base/within.ts';
import type { Output } from './output.ts';
import type { Process } from './piped.ts';
import type { Sandbox } from './supervisor.ts';

const POLL_MS = 50;

/** One command, from its start until nothing of it is left. */
export class Job {
  readonly command: string;
  readonly process: Process;
  readonly output: Output;
  readonly sandbox: Sandbox;
  /** Given once the command outlives its call. */
  number: number | undefined;
  exitCode: number | undefined;
  stopped = false;
  readonly #startedAt = Date.now();

  constructor(command: string, process: Process, output: Output, sandbox: Sandbox) {
    this.sandbox = sandbox;
    this.command = command;
    this.process = process;
    this.output = output;
    process.exited.then((code) => (this.exitCode = code));
  }

  async isRunning(): Promise<boolean> {
    return !this.stopped && (this.exitCode === undefined || this.process.lingers());
  }

  async status(): Promise<string> {
    if (await this.isRunning()) return `running for ${Math.round((Date.now() - this.#startedAt) / 1000)} s`;
    return this.stopped ? 'stopped' : `exited with ${this.exitCode}`;
  }

  /** Waits until it ends or has printed something and then been quiet for `quietMs`, for at most `limitMs`. */
  async settle(quietMs: number, limitMs: number, signal: AbortSignal): Promise<void> {
    const deadline = Date.now() + limitMs;
    let [seen, quietAt] = [this.output.total, Number.POSITIVE_INFINITY];
    while (Date.now() < Math.min(deadline, quietAt) && !signal.aborted && (await this.isRunning())) {
      await within(POLL_MS, this.exitCode === undefined ? this.process.exited : undefined, signal);
      if (this.output.total > seen) [seen, quietAt] = [this.output.total, Date.now() + quietMs];
    }
  }

  async stop(): Promise<void> {
    if (!(await this.isRunning())) return;
    await this.process.stop();
    this.stopped = true;
  }
}
