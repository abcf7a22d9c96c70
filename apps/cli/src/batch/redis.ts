import { once } from 'node:events';
import { messageOf, UsageError } from '@tarn/core';
import { Redis } from 'ioredis';
import { say } from '../streams.ts';

export const QUEUE_NAME = 'tarn';

/** Says so once each time that the connection is lost, however often it is then tried again. */
function reportNextLoss(redis: Redis): void {
  redis.once('reconnecting', () => {
    say('The connection to Redis is lost. Waiting for it to come back.');
    redis.once('ready', () => reportNextLoss(redis));
  });
}

export async function connect(url: string): Promise<Redis> {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url))
    throw new UsageError('--queue takes an address such as redis://localhost:6379.');
  const redis = new Redis(url, { maxRetriesPerRequest: null }).on('error', () => {});
  try {
    await once(redis, 'ready');
    reportNextLoss(redis);
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new UsageError(`Redis at ${new URL(url).host} cannot be used: ${messageOf(error)}`);
  }
}
