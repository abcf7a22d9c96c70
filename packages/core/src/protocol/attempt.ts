// What the journal says about several attempts at one task.
import * as z from 'zod';
import { FileCounts, Usage } from './content.ts';
import { STATUSES } from './names.ts';

/** One run of the user's check. */
export const CheckRun = z.object({ passed: z.boolean(), output: z.string() });
export type CheckRun = z.infer<typeof CheckRun>;

/** One attempt, as it stands. */
export const Attempt = z.object({
  number: z.number(),
  model: z.string(),
  /** A `failed` one does not pass the check. A `rejected` one does, but its changes to the tests were not accepted. */
  state: z.enum([
    'waiting',
    'running',
    'verifying',
    'unfinished',
    'empty',
    'duplicate',
    'failed',
    'rejected',
    'passed',
    'chosen',
  ]),
  /** Its latest Lakeview line, or why it was dropped. */
  line: z.string(),
  steps: z.number(),
  usage: Usage,
  costUsd: z.number().nullable(),
  /** The session that holds all its steps. */
  sessionId: z.string().optional(),
  /** How its turn ended. */
  status: z.enum(STATUSES).optional(),
  /** As in its result. */
  outage: z.boolean().optional(),
  answer: z.string().optional(),
  /** The first few files that it changed. */
  files: z.array(FileCounts).optional(),
  /** Where its patch is kept, for `git apply`. */
  patchFile: z.string().optional(),
  /** For a duplicate, the attempt that has the same patch. */
  sameAs: z.number().optional(),
  /** The check, on its patch as it stands. */
  check: CheckRun.optional(),
  /** The check again, with these files as they were before. Unset if it changed no test. */
  earlierTests: CheckRun.extend({ files: z.array(z.string()) }).optional(),
  /** The check on its code, with the tests that each other attempt wrote. */
  othersTests: z.array(z.object({ of: z.number(), passed: z.boolean() })).optional(),
});
export type Attempt = z.infer<typeof Attempt>;

/** How a run of attempts ended. */
export const AttemptsVerdict = z.object({
  /** The number of the attempt that was chosen. */
  winner: z.number().optional(),
  /** Why the selector chose as it did. */
  reason: z.string().optional(),
  applied: z.boolean(),
  /** The winner's files that someone changed meanwhile. If there are any, nothing is applied. */
  conflicts: z.array(z.string()),
  /** The earlier tests that the winner rewrote or removed. */
  changedTests: z.array(z.string()),
  /** What else the user should know, such as what stayed in the winner's copy. */
  remarks: z.array(z.string()),
  /** The check in the user's folder, after the patch was applied. */
  check: CheckRun.optional(),
});
export type AttemptsVerdict = z.infer<typeof AttemptsVerdict>;

/** A turn that was given to attempts. */
export interface AttemptRun {
  /** The id of its `attempts_start` entry. */
  id: number;
  verify?: string;
  attempts: Attempt[];
  /** Unset while it runs, and if Tarn was killed. */
  end?: AttemptsVerdict;
}
