// What the sandbox's network needs from the policy.

/** Where a command wants to connect. */
export interface Destination {
  /** A plain name or an address. All names of this machine's loopback are given as `THIS_MACHINE`. */
  name: string;
  port: number;
  /** Set if the name is known to lead to an address that is not public. */
  privateAddress?: string;
}

/** The command that has made a connection. */
export interface Connecting {
  /** Set once it has outlived its call, and so is a job. */
  readonly number: number | undefined;
  /** Aborts when nothing of a job runs any more. */
  readonly gone: AbortSignal;
  isRunning(): Promise<boolean>;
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
  judge(destination: Destination, job: Connecting, tell: (remark: string) => void): Promise<string | undefined>;
  /** Resolves once no question about the command is open. */
  answered(): Promise<void>;
  /** Milliseconds on a clock that stands still while any connection waits for the user. */
  workingTime(): number;
}
