// What the sandbox's network needs from the policy.
import type { Job } from '../shell/job.ts';

/** Where a command wants to connect. */
export interface Destination {
  /** A plain name or an address. All names of this machine's loopback are given as `THIS_MACHINE`. */
  name: string;
  port: number;
  /** Set if the name is known to lead to an address that is not public. */
  privateAddress?: string;
}

/** Decides on the connections of one command. */
export interface ConnectionGuard {
  /** False if the command is known to make none, so that nothing need be set up for it. */
  readonly mayConnect: boolean;
  /** Set in a copy of the workspace. Such a session neither opens ports for the user nor sees those it may not use. */
  readonly keepsToItself: boolean;
  /** Whether the rules allow it with no question. */
  allows(destination: Destination): boolean;
  /** Gives the reason if the connection is refused. It may wait for the user, and may `tell` the model. */
  judge(destination: Destination, job: Job, tell: (remark: string) => void): Promise<string | undefined>;
  /** Resolves once no question about the command is open. */
  answered(): Promise<void>;
  /** Milliseconds on a clock that stands still while any connection waits for the user. */
  workingTime(): number;
}
