// `tarn worker`, which runs the jobs that batches have put in Redis.

import { once } from 'node:events';
import { type AgentOptions, messageOf } from '@tarn/core';
import { Worker } from 'bullmq';
import { say } from '../streams.ts';
import { Job, type Outcome } from './job.ts';
import { RateLimits } from './rate-limits.ts';
import { connect, QUEUE_NAME } from './redis.ts';
import { TaskRunner } from './task-runner.ts';

/** Each message is a provider's name and the milliseconds to wait, with a space between them. */
const RATE_LIMITS_CHANNEL = 'tarn:rate-limits';
/** A task whose worker has not been heard from for this long goes to another. */
const LOCK_MS = 8000;

export async function work(url: string, concurrency: number, agent: AgentOptions, signal: AbortSignal): Promise<void> {
  const [connection, listener] = await Promise.all([connect(url), connect(url)]);
  const rateLimits = new RateLimits((provider, ms) => connection.publish(RATE_LIMITS_CHANNEL, `${provider} ${ms}`));
  listener.on('message', (_channel, message) => {
    const [provider = '', ms] = message.split(' ');
    rateLimits.hold(provider, Number(ms) || 0);
  });
  await listener.subscribe(RATE_LIMITS_CHANNEL);

  const runner = new TaskRunner({ agent, rateLimits, concurrency });
  await runner.probe('', {});
  async function run({ data }: { data: unknown }): Promise<Outcome> {
    const outcome = await runner.run(Job.parse(data));
    say(`${outcome.row.id}: ${outcome.row.status}`);
    return outcome;
  }
  const worker = new Worker(QUEUE_NAME, run, {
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
