// What a batch's output folder holds, and where.

import { join } from 'node:path';
import * as z from 'zod';
import { Attempt } from '../../protocol/attempt.ts';
import { Usage } from '../../protocol/content.ts';

/** One line of results.jsonl: one run of one task by one model. Version 0.1.0 wrote none of the optional facts. */
export const BatchRow = z.object({
  id: z.string(),
  /** As given with --model, or empty for the default. */
  model: z.string(),
  /** Which of the task's runs it is, counted from 1. */
  repeat: z.int().positive().default(1),
  /** The model that answered. */
  modelName: z.string(),
  status: z.enum(['done', 'failed', 'limit', 'blocked', 'timeout', 'error']),
  /** Null if the task has no check, or never got that far. */
  verified: z.boolean().nullable(),
  steps: z.number(),
  usage: Usage.optional(),
  costUsd: z.number().nullable(),
  seconds: z.number(),
  text: z.string(),
  /** What has changed and is not in the patch. */
  omitted: z.array(z.string()).optional(),
  /** What became of each attempt, with --attempts. */
  attempts: z.array(Attempt.pick({ number: true, state: true, steps: true, sameAs: true, sessionId: true })).optional(),
  /** Set if the run's journal is in the folder. */
  sessionId: z.string().optional(),
  /** The commit that was checked out. */
  commit: z.string().optional(),
  /** A digest of the task, which shows whether the tasks file has changed it since. */
  taskDigest: z.string().optional(),
});
export type BatchRow = z.infer<typeof BatchRow>;

export type RowKey = Pick<BatchRow, 'id' | 'model' | 'repeat'>;

/** Values by the name of their flag or setting. */
export const NamedValues = z.record(z.string(), z.json());
export type NamedValues = z.infer<typeof NamedValues>;

/** settings.json */
export const BatchSettings = z.object({
  format: z.literal(1),
  /** The flags that every task got. */
  flags: NamedValues,
  models: z.array(
    z.object({
      model: z.string(),
      /** What its agents ran with, from every source. With a queue, these are known once a worker has answered. */
      settings: NamedValues.optional(),
    }),
  ),
});
export type BatchSettings = z.infer<typeof BatchSettings>;

/** A run that never reached the model, or lost it on the way, says nothing about the model and is tried again. */
export const isFinal = (row: BatchRow): boolean => row.steps > 0 && row.status !== 'error';

export const keyOf = ({ id, model, repeat }: RowKey): string => JSON.stringify([id, model, repeat]);

const LONGEST_NAME = 230;

export const fileNameOf = (text: string): string =>
  encodeURIComponent(text).replace(/^\./, '%2E').slice(0, LONGEST_NAME);

/** No name from `fileNameOf` holds an @. */
export const repeatSuffix = (repeat: number): string => (repeat === 1 ? '' : `@${repeat}`);

export function batchFiles(folder: string) {
  return {
    settings: join(folder, 'settings.json'),
    results: join(folder, 'results.jsonl'),
    tasks: join(folder, 'tasks'),
  };
}

export function rowFiles(folder: string, { id, model, repeat }: RowKey) {
  const base = join(batchFiles(folder).tasks, fileNameOf(model || 'default'), fileNameOf(id) + repeatSuffix(repeat));
  return {
    patch: `${base}.patch`,
    /** The check's output. */
    log: `${base}.log`,
    /** In Trae's format. */
    trajectory: `${base}.json`,
    journal: `${base}.jsonl`,
    /** A folder with the journal of each attempt and selector, as SESSION_ID.jsonl, and each patch, as NUMBER.patch. */
    attempts: `${base}.attempts`,
  };
}
