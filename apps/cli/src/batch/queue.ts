// The same batch through Redis. Jobs carry tasks and limits, never keys: each worker uses its own.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AgentOptions, createAgent, messageOf, UsageError } from '@tarn/core';
import { Fleet } from '@tarn/core/attempts';
import { requireCommands } from '@tarn/core/inspect';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { say } from '../streams.ts';
import { errorOutcome, Job, Outcome, TaskRunner } from './run-task.ts';

const NAME = 'tarn';
const LIMITS = 'tarn:rate-limits';
/** A task whose worker has not been heard from for this long goes to another. */
const LOCK_MS = 8000;
/** How long an interrupted batch waits for Redis. */
const PARTING_MS = 3000;
const KEPT_S = 7 * 86_400;

async function connect(url: string): Promise<Redis> {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url))
    throw new UsageError('--queue takes an address such as redis://localhost:6379.');
  const redis = new Redis(url, { maxRetriesPerRequest: null }).on('error', () => {});
  try {
    await once(redis, 'ready');
    const watch = (): unknown =>
      redis.once('reconnecting', () => {
        say('The connection to Redis is lost. Waiting for it to come back.');
        redis.once('ready', watch);
      });
    watch();
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new UsageError(`Redis at ${new URL(url).host} cannot be used: ${messageOf(error)}`);
  }
}

/** A job's id follows from the batch and the task, so running the batch again finds what is queued or done. */
export async function distribute(
  url: string,
  folder: string,
  jobs: Job[],
  signal: AbortSignal,
  take: (outcome: Outcome) => void,
): Promise<void> {
  const connection = await connect(url);
  const queue = new Queue(NAME, { connection }).on('error', () => {});
  const open = new Map(
    jobs.map((job) => [
      `t${createHash('sha256')
        .update(JSON.stringify([hostname(), folder, job.task, job.model]))
        .digest('hex')}`,
      job,
    ]),
  );
  await queue.addBulk(
    [...open].map(([jobId, data]) => ({
      name: 'task',
      data,
      opts: { jobId, removeOnComplete: { age: KEPT_S }, removeOnFail: { age: KEPT_S } },
    })),
  );
  if (open.size && !(await queue.getWorkersCount()))
    say('Waiting for a worker. Start one with: tarn worker --queue URL');
  const collect = async () => {
    while (open.size && !signal.aborted) {
      for (const id of await queue.getRanges(['completed', 'failed'], 0, -1)) {
        const [job, ended] = [open.get(id), open.has(id) ? await queue.getJob(id) : undefined];
        if (!job || !ended) continue;
        take(
          Outcome.safeParse(ended.returnvalue).data ??
            errorOutcome(job, ended.failedReason ?? 'The worker gave no result.'),
        );
        open.delete(id);
        await ended.remove();
      }
      if (open.size) await sleep(200);
    }
    // Nobody wants the tasks that have not begun. One that has runs to its end, and the next run collects it.
    const waiting = await queue.getRanges(['waiting'], 0, -1);
    await Promise.all(waiting.filter((id) => open.has(id)).map((id) => queue.remove(id)));
    await queue.close();
  };
  const stopped = signal.aborted ? Promise.resolve() : once(signal, 'abort');
  await Promise.race([collect(), stopped.then(() => sleep(PARTING_MS))]);
  connection.disconnect();
}

export async function work(
  url: string,
  concurrency: number,
  options: AgentOptions,
  signal: AbortSignal,
): Promise<void> {
  await (await createAgent(options)).close();
  await requireCommands(options);
  const [connection, listener] = await Promise.all([connect(url), connect(url)]);
  const fleet = new Fleet();
  fleet.onRateLimit = (provider, ms) => connection.publish(LIMITS, `${provider} ${ms}`);
  await listener
    .on('message', (_, text) => fleet.hold(text.split(' ')[0] ?? '', Number(text.split(' ')[1]) || 0))
    .subscribe(LIMITS);
  const runner = new TaskRunner(options, fleet);
  const run = async ({ data }: { data: unknown }) => {
    const job = Job.parse(data);
    // A worker's own limit holds whatever the batch asks for.
    const outcome = await runner.run({
      ...job,
      maxCost: options.maxCost ? Math.min(options.maxCost, job.maxCost ?? options.maxCost) : job.maxCost,
    });
    say(`${outcome.row.id}: ${outcome.row.status}`);
    return outcome;
  };
  const worker = new Worker(NAME, run, {
    connection,
    concurrency,
    lockDuration: LOCK_MS,
    stalledInterval: LOCK_MS / 2,
    maxStalledCount: 3,
  });
  worker.on('error', (error) => say(messageOf(error)));
  say('Ready for tasks.');
  if (!signal.aborted) await once(signal, 'abort');
  say('Finishing the running tasks. Another signal leaves them to other workers.');
  await worker.close();
  await runner.close();
}
