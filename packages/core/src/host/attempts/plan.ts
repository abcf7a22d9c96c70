export interface AttemptsPlan {
  task: string;
  attempts: number;
  verify?: string;
  concurrency?: number;
  /** Taken in turn. Each is MODEL or PROVIDER:MODEL. */
  models?: string[];
  votes?: number;
  signal?: AbortSignal;
}
