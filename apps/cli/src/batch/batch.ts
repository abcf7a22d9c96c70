import { setMaxListeners } from 'node:events';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '@tarn/core';
import { lockFile } from '@tarn/core/attempts';
import { type BatchSettings, batchFiles, isBatchFolder, readBatch } from '@tarn/core/batches';
import pLimit from 'p-limit';
import { EXIT_CODES } from '../exit-codes.ts';
import { agentOptions, type Flags } from '../flags.ts';
import { stopSignal } from '../headless.ts';
import type { BatchFlags } from './batch-flags.ts';
import { hiddenPaths } from './hidden-paths.ts';
import { Controls, type Job, type Outcome, rowKeyOf } from './job.ts';
import { OutFolder } from './out-folder.ts';
import { Progress } from './progress.ts';
import { RateLimits } from './rate-limits.ts';
import { type Baseline, printReport } from './report.ts';
import { flagNameOf, flagsOf } from './settings.ts';
import { TaskRunner } from './task-runner.ts';
import { readTasks, tasksMatching } from './tasks.ts';

/** Where the jobs run: on this machine, or on a queue's workers. */
interface Executor {
  /** The settings that the model's agents will have, if they can be known beforehand. */
  settingsOf(model: string): Promise<BatchSettings['models'][number]['settings']>;
  run(jobs: Job[], take: (outcome: Outcome) => void): Promise<void>;
  close(): Promise<void>;
}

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
  'mcpConfig',
] as const;

function thisMachine(flags: Flags & BatchFlags, controls: Controls, signal: AbortSignal): Executor {
  const { concurrency } = flags;
  // Each running task listens to it, and Node would warn of more than ten.
  setMaxListeners(0, signal);
  const agent = { ...agentOptions(flags), model: undefined, timeout: undefined };
  const runner = new TaskRunner({ agent, rateLimits: new RateLimits(), concurrency, signal });
  return {
    settingsOf: (model) => runner.probe(model, controls),
    async run(jobs, take) {
      await pLimit(concurrency).map(jobs, async (job) => {
        const outcome = signal.aborted ? undefined : await runner.run(job);
        if (outcome && !signal.aborted) take(outcome);
      });
    },
    close: () => runner.close(),
  };
}

async function workers(url: string, flags: Flags & BatchFlags, signal: AbortSignal): Promise<Executor> {
  const misplaced = WORKER_FLAGS.find((name) => flags[name]?.length);
  if (misplaced) throw new UsageError(`With --queue, give ${flagNameOf(misplaced)} to each \`tarn worker\` instead.`);
  const { distribute } = await import('./queue.ts');
  return {
    settingsOf: async () => undefined,
    run: (jobs, take) => distribute(url, resolve(flags.out), jobs, signal, take),
    close: async () => {},
  };
}

function controlsOf(flags: Flags & BatchFlags): Controls {
  const attempts = flags.attempts === 1 ? undefined : flags.attempts;
  if (flags.votes && !attempts) throw new UsageError('--votes needs --attempts of 2 or more.');
  const { data, error } = Controls.safeParse({ ...agentOptions(flags), attempts, votes: flags.votes });
  if (data) return data;
  throw new UsageError(error.issues.map(({ path, message }) => `${flagNameOf(path.join())}: ${message}`).join('\n'));
}

function readBaseline(folder: string): Baseline {
  if (!isBatchFolder(folder)) throw new UsageError(`--baseline takes the --out of a batch, and ${folder} is none.`);
  return { folder, batch: readBatch(folder) };
}

export async function batch(file: string, flags: Flags & BatchFlags): Promise<number> {
  const allTasks = readTasks(file);
  const tasks = tasksMatching(allTasks, flags.id);
  const models = [...new Set(flags.model ?? [''])];
  const controls = controlsOf(flags);
  const baseline = flags.baseline ? readBaseline(flags.baseline) : undefined;
  if (statSync(flags.out, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`--out takes a folder, and ${flags.out} is a file.`);
  await lockFile(resolve(batchFiles(flags.out).results), `Another batch is writing to ${flags.out}.`);

  const signal = stopSignal();
  const executor = flags.queue ? await workers(flags.queue, flags, signal) : thisMachine(flags, controls, signal);
  try {
    const wanted: BatchSettings = { format: 1, flags: flagsOf(controls), models: [] };
    for (const model of models) wanted.models.push({ model, settings: await executor.settingsOf(model) });
    const out = new OutFolder(flags.out, wanted, tasks);

    const batches = [{ folder: flags.out, batch: out.batch }, ...(baseline ? [baseline] : [])];
    const hidden = hiddenPaths(file, allTasks, batches);
    // A whole round comes before the next, so that a batch which is stopped early has treated its tasks alike.
    const jobs: Job[] = [];
    for (let repeat = 1; repeat <= flags.repeats; repeat++) {
      for (const task of tasks) {
        for (const model of models)
          jobs.push({ ...controls, task, model, repeat, hidden, settings: out.settingsOf(model) });
      }
    }
    const isWaiting = (job: Job) => !out.hasResult(rowKeyOf(job));
    const waiting = jobs.filter(isWaiting);
    const progress = new Progress(jobs.length - waiting.length, jobs.length);
    await executor.run(waiting, (outcome) => progress.add(out.add(outcome)));
    progress.end();

    out.savePredictions(allTasks);
    printReport(out.batch, baseline);
    if (signal.aborted) return EXIT_CODES.interrupted;
    return jobs.some(isWaiting) ? EXIT_CODES.failed : EXIT_CODES.done;
  } finally {
    await executor.close();
  }
}
