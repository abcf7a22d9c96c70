import { resolve } from 'node:path';
import { createAgent, dollars, UsageError } from '@tarn/core';
import { Fleet, lockFile, modelOptions } from '@tarn/core/attempts';
import { requireCommands } from '@tarn/core/inspect';
import pLimit from 'p-limit';
import { EXIT_CODES } from '../exit-codes.ts';
import { agentOptions, type Flags } from '../flags.ts';
import { stopSignal } from '../headless.ts';
import { LiveTable } from '../live-table.ts';
import { printTable } from '../table.ts';
import { isFinal, Results } from './results.ts';
import { type Job, type Outcome, TaskRunner } from './run-task.ts';
import { readTasks } from './tasks.ts';

export interface BatchFlags {
  out: string;
  concurrency: number;
  timeout: number;
  queue?: string;
}

const BAR = 30;
/** Whoever runs a worker decides where its requests go and what its agents may do. */
const WORKER_FLAGS = [
  'provider',
  'baseUrl',
  'apiKey',
  'configFile',
  'profile',
  'mode',
  'allow',
  'deny',
  'toolFormat',
] as const;

async function runHere(
  jobs: Job[],
  flags: Flags & BatchFlags,
  signal: AbortSignal,
  take: (outcome: Outcome) => void,
): Promise<void> {
  const options = { ...agentOptions(flags), model: undefined, timeout: undefined };
  // A missing key or a wrong model would otherwise fail every task.
  for (const model of new Set(jobs.map((job) => job.model)))
    await (await createAgent({ ...options, ...modelOptions(model) })).close();
  if (jobs.length) await requireCommands(options);
  const runner = new TaskRunner(options, new Fleet(undefined, signal));
  await pLimit(flags.concurrency).map(jobs, async (job) => {
    const outcome = signal.aborted ? undefined : await runner.run(job);
    if (outcome && !signal.aborted) take(outcome);
  });
  await runner.close();
}

export async function batch(file: string, flags: Flags & BatchFlags): Promise<number> {
  const { timeout, maxCost, maxSteps, mustPatch, queue, out } = flags;
  const misplaced = queue && WORKER_FLAGS.find((name) => flags[name]?.length);
  if (misplaced)
    throw new UsageError(
      `With --queue, give --${misplaced.replace(/[A-Z]/g, '-$&').toLowerCase()} to each \`tarn worker\` instead.`,
    );
  const models = [...new Set(flags.model ?? [''])];
  const jobs = readTasks(file).flatMap((task) =>
    models.map((model): Job => ({ task, model, timeout, maxCost, maxSteps, mustPatch })),
  );
  await lockFile(resolve(out, 'results.jsonl'), `Another batch is writing to ${out}.`);
  const [results, signal, table] = [new Results(out, models), stopSignal(), new LiveTable()];
  const waiting = jobs.filter((job) => !results.rowOf(job));
  let [finished, usd] = [jobs.length - waiting.length, 0];
  const show = (latest: string) => {
    const bar = '#'.repeat(Math.round((BAR * finished) / jobs.length)).padEnd(BAR, '-');
    table.update([{ key: String(finished), text: `[${bar}] ${finished}/${jobs.length} ${dollars(usd)} ${latest}` }]);
  };
  const take = (outcome: Outcome) => {
    const { id, status, verified, costUsd, text, omitted } = outcome.row;
    results.add(outcome);
    [finished, usd] = [finished + 1, usd + (costUsd ?? 0)];
    show(
      `${id}: ${status === 'error' ? text : status}${verified === null ? '' : verified ? ', passed' : ', did not pass'}${omitted ? `; its patch leaves out ${omitted.join(', ')}` : ''}`,
    );
  };
  show('');
  await (queue
    ? (await import('./queue.ts')).distribute(queue, resolve(out), waiting, signal, take)
    : runHere(waiting, flags, signal, take));
  table.flush();
  printTable(results.finish(jobs));
  if (signal.aborted) return EXIT_CODES.interrupted;
  return jobs.every((job) => isFinal(results.rowOf(job))) ? EXIT_CODES.done : EXIT_CODES.failed;
}
