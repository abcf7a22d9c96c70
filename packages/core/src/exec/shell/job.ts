import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../../base/within.ts';
import type { JobPort, Job as JobReport } from '../../protocol/index.ts';
import type { Output } from './output.ts';
import type { Process } from './piped.ts';
import type { Sandbox } from './supervisor.ts';

const OUTPUT_POLL_MS = 50;
const SHORTEST_WAIT_MS = 20;
const LEFTOVER_POLL_MS = 2000;

/** One command, from its start until nothing of it is left. */
export class Job {
  readonly command: string;
  readonly process: Process;
  readonly output: Output;
  readonly sandbox: Sandbox;
  /** Given once the command outlives its call. */
  number: number | undefined;
  exitCode: number | undefined;
  ports: JobPort[] = [];
  /** Whether the command itself outlived its call, and not only what it started. */
  ranOn = false;
  /** Whether the model has heard that the job is over. */
  endIsKnown = false;
  readonly #startedAt = Date.now();
  readonly #stopped = new AbortController();
  readonly #gone = new AbortController();
  #stopping: Promise<void> | undefined;

  constructor(command: string, process: Process, output: Output, sandbox: Sandbox) {
    this.sandbox = sandbox;
    this.command = command;
    this.process = process;
    this.output = output;
    process.exited.then((code) => {
      this.exitCode = code;
    });
  }

  get stopped(): boolean {
    return this.#stopped.signal.aborted;
  }

  /** Aborts when `ended` resolves. */
  get gone(): AbortSignal {
    return this.#gone.signal;
  }

  async isRunning(): Promise<boolean> {
    return !this.stopped && (this.exitCode === undefined || this.process.lingers());
  }

  async report(): Promise<JobReport> {
    const facts = { id: this.number ?? 0, command: this.command, exitCode: this.exitCode, tail: this.output.tail() };
    if (await this.isRunning()) {
      const seconds = Math.round((Date.now() - this.#startedAt) / 1000);
      return { ...facts, ports: this.ports, state: 'running', status: `running for ${seconds} s` };
    }
    if (this.#stopping) return { ...facts, ports: [], state: 'stopped', status: 'stopped' };
    return { ...facts, ports: [], state: 'exited', status: `exited with ${this.exitCode}` };
  }

  /** Resolves when nothing of it runs. Nobody reports the end of what a command leaves behind, so that is polled. */
  async ended(): Promise<void> {
    await this.process.exited;
    while (await this.isRunning()) {
      await sleep(LEFTOVER_POLL_MS, undefined, { ref: false, signal: this.#stopped.signal }).catch(() => {});
    }
    this.#gone.abort();
  }

  /** True if its shell exits within `limitMs`, not counting the time that a connection waits for the user's answer. */
  async waitForExit(limitMs: number, signal: AbortSignal): Promise<boolean> {
    const now = () => this.sandbox.connections?.workingTime() ?? performance.now();
    const deadline = now() + limitMs;
    while (now() < deadline && !signal.aborted) {
      if (await within(Math.max(deadline - now(), SHORTEST_WAIT_MS), this.process.exited, signal)) return true;
    }
    return false;
  }

  /** Waits until it ends or has printed something and then been quiet for `quietMs`, for at most `limitMs`. */
  async waitForQuiet(quietMs: number, limitMs: number, signal: AbortSignal): Promise<void> {
    const deadline = Date.now() + limitMs;
    let bytesSeen = this.output.total;
    let quietAt = Number.POSITIVE_INFINITY;
    while (Date.now() < Math.min(deadline, quietAt) && !signal.aborted && (await this.isRunning())) {
      await within(OUTPUT_POLL_MS, this.exitCode === undefined ? this.process.exited : undefined, signal);
      if (this.output.total === bytesSeen) continue;
      bytesSeen = this.output.total;
      quietAt = Date.now() + quietMs;
    }
  }

  async stop(): Promise<void> {
    if (!(await this.isRunning())) return;
    this.#stopping ??= this.process.stop();
    await this.#stopping;
    this.#stopped.abort();
  }
}
