import type { Supervisor } from './supervisor.ts';

/** A started command, on pipes or on a terminal. */
export interface Process {
  /** The exit status of the command's own shell, once all that it printed has been delivered. */
  exited: Promise<number>;
  /** After `exited`: whether processes that it started live on. */
  lingers(): Promise<boolean>;
  /** Its process group, as later commands see it. */
  group(): number | undefined;
  write(text: string): void;
  stop(): Promise<void>;
}

export interface Launch {
  supervisor: Supervisor;
  /** Names the script in the supervisor's folder, and marks the processes. */
  id: number;
  /** Whether it gets a stdin that can be written to. */
  input: boolean;
  /** The buffer is reused after the call. */
  onData(chunk: Buffer): void;
}

export const KILLED = 137;
