import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { aheadOfPacedWork, Pacer } from './pacer.ts';

test('paced work waits for urgent work, and goes on even if that fails', async () => {
  const order = [];
  const fail = async () => {
    await sleep(20);
    order.push('urgent');
    throw new Error('no luck');
  };
  const failing = expect(aheadOfPacedWork(fail())).rejects.toThrow('no luck');
  await new Pacer(10).pause();
  order.push('paced');
  expect(order).toEqual(['urgent', 'paced']);
  await failing;
});
