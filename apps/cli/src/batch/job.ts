// One run of one task, as it goes to a runner and as it comes back. Both may travel through a queue.

import { BatchRow, NamedValues, type RowKey } from '@tarn/core/batches';
import { AgentOptions } from '@tarn/core/protocol';
import * as z from 'zod';
import { digestOf, Task } from './tasks.ts';

/** The agent's options that the batch decides, also when a worker runs the task. */
export const AgentControls = z.object(AgentOptions.shape).pick({
  maxCost: true,
  maxSteps: true,
  mustPatch: true,
  effort: true,
  systemPrompt: true,
  appendSystemPrompt: true,
  onlyTools: true,
});

export const Controls = AgentControls.extend({
  /** In seconds. It holds for the agent, and again for each of the task's commands. */
  timeout: AgentOptions.shape.timeout.unwrap(),
  attempts: z.int().positive().optional(),
  votes: z.int().positive().optional(),
});
export type Controls = z.infer<typeof Controls>;

export const Job = Controls.extend({
  task: Task,
  /** As given with --model, or empty for the default. */
  model: z.string(),
  repeat: z.int().positive().default(1),
  /** Files and folders that hold answers, which the agent may not read. */
  hidden: z.array(z.string()).default([]),
  /** What this model's earlier runs were made with. A runner whose settings differ does not start. */
  settings: NamedValues.optional(),
});
export type Job = z.infer<typeof Job>;

export const Outcome = z.object({
  row: BatchRow,
  /** What the agent ran with. */
  settings: NamedValues.optional(),
  patch: z.string(),
  trajectory: z.string(),
  log: z.string(),
  journal: z.string(),
  /** The journals and patches of its attempts, by their files' names. */
  attemptFiles: z.record(z.string().regex(/^[\w-]+\.\w+$/), z.string()),
});
export type Outcome = z.infer<typeof Outcome>;

export const rowKeyOf = ({ task, model, repeat }: Job): RowKey => ({ id: task.id, model, repeat });

export function errorOutcome(job: Job, text: string): Outcome {
  const row: BatchRow = {
    ...rowKeyOf(job),
    modelName: job.model,
    status: 'error',
    verified: null,
    steps: 0,
    costUsd: 0,
    seconds: 0,
    text,
    taskDigest: digestOf(job.task),
  };
  return { row, patch: '', trajectory: '', log: '', journal: '', attemptFiles: {} };
}
