// Hands a batch's jobs to workers through Redis. A job carries no key: each worker uses its own.

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from 'bullmq';
import { say } from '../streams.ts';
import { errorOutcome, type Job, Outcome } from './job.ts';
import { connect, QUEUE_NAME } from './redis.ts';

/** How long an interrupted batch waits for Redis. */
const PARTING_MS = 3000;
const POLL_MS = 200;
const KEPT = { age: 7 * 86_400 };
const UNREADABLE = "The worker's answer cannot be read. It may run another version of Tarn.";

/** The id follows from the batch and what it asks, so running the batch again finds what is queued or done. */
function idOf(folder: string, { hidden, settings, ...asked }: Job): string {
  const digest = createHash('sha256').update(JSON.stringify([hostname(), folder, asked]));
  return `t${digest.digest('hex')}`;
}

/** Takes each job that has ended out of the queue, and out of `open`. */
async function collectEnded(queue: Queue, open: Map<string, Job>, take: (outcome: Outcome) => void): Promise<void> {
  for (const id of await queue.getRanges(['completed', 'failed'], 0, -1)) {
    const job = open.get(id);
    const ended = job && (await queue.getJob(id));
    if (!job || !ended) continue;
    take(Outcome.safeParse(ended.returnvalue).data ?? errorOutcome(job, ended.failedReason || UNREADABLE));
    open.delete(id);
    await ended.remove();
  }
}

/** A job that has begun runs to its end, and the batch's next run collects it. */
async function withdrawWaiting(queue: Queue, open: Map<string, Job>): Promise<void> {
  const waiting = await queue.getRanges(['waiting'], 0, -1);
  await Promise.all(waiting.filter((id) => open.has(id)).map((id) => queue.remove(id)));
}

export async function distribute(
  url: string,
  folder: string,
  jobs: Job[],
  signal: AbortSignal,
  take: (outcome: Outcome) => void,
): Promise<void> {
  const connection = await connect(url);
  const queue = new Queue(QUEUE_NAME, { connection }).on('error', () => {});
  const open = new Map(jobs.map((job) => [idOf(folder, job), job]));
  await queue.addBulk(
    [...open].map(([jobId, data]) => ({
      name: 'task',
      data,
      opts: { jobId, removeOnComplete: KEPT, removeOnFail: KEPT },
    })),
  );
  if (open.size && !(await queue.getWorkersCount()))
    say('Waiting for a worker. Start one with: tarn worker --queue URL');

  async function collectAll(): Promise<void> {
    while (open.size && !signal.aborted) {
      await collectEnded(queue, open, take);
      if (open.size) await sleep(POLL_MS);
    }
    await withdrawWaiting(queue, open);
    await queue.close();
  }

  const stopped = signal.aborted ? Promise.resolve() : once(signal, 'abort');
  await Promise.race([collectAll(), stopped.then(() => sleep(PARTING_MS))]);
  connection.disconnect();
}
