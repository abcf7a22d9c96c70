import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { inFrames } from './in-frames.ts';

const AN_HOUR = 3_600_000;

/** A body whose first chunk has been read, so that a frame is under way. */
async function begun(frameMs) {
  const body = new PassThrough();
  const frames = inFrames(body, frameMs);
  const next = async () => (await frames.next()).value?.toString();
  body.write('first');
  expect(await next()).toBe('first');
  return { body, next };
}

test('what arrives within a frame comes together, although the body stays open', async () => {
  const { body, next } = await begun(20);
  body.write('a');
  body.write('b');
  expect(await next()).toBe('ab');
});

test('the end of a body waits for no frame', async () => {
  const { body, next } = await begun(AN_HOUR);
  const second = next();
  body.write('a');
  await nextTurn();
  body.end('b');
  expect([await second, await next()]).toEqual(['ab', undefined]);
});

test('a body that breaks off gives what had arrived, and then its error', async () => {
  const { body, next } = await begun(AN_HOUR);
  body.write('a');
  await nextTurn();
  body.destroy(new Error('cut'));
  expect(await next()).toBe('a');
  await expect(next()).rejects.toThrow('cut');
});
