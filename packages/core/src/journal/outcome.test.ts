import { appendFileSync } from 'node:fs';
import { embed, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { outcomeOf } from './outcome.ts';

test("a session's outcome is that of its last turn, however long the end of its journal is", async () => {
  const { project } = await setup(['word '.repeat(30_000), { status: 401, error: { message: 'no' } }]);
  const { agent, events } = await embed(project);
  const { path } = agent.info;
  await agent.prompt('one');
  expect(outcomeOf(path)).toBe('done');
  await agent.prompt('two');
  expect(outcomeOf(path)).toBe('failed');

  await agent.send({ type: 'rewind', to: events.find(({ text }) => text === 'two').id });
  expect(outcomeOf(path)).toBe('done');
  appendFileSync(path, '{"type":"user","origin":"prompt","text":"torn');
  expect(outcomeOf(path)).toBe('done');
});
