import { readdirSync } from 'node:fs';
import { bash, call } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { BATCH, predictions, prepare, rows, task } from './test-batch.ts';

const ATTEMPTS = [...BATCH, '--attempts', '2', '--concurrency', '1'];
const HIDDEN = { test_patch: '--- /dev/null\n+++ b/hidden.sh\n@@ -0,0 +1 @@\n+grep 2 f\n', verify: 'sh hidden.sh' };

/** The first attempt is wrong and the second right. A selector prefers the first. */
function wrongThenRight() {
  let started = 0;
  return (_, { messages, tools }) => {
    if (!tools.some(({ name }) => name === 'task_done')) return JSON.stringify({ patch: 1 });
    if (messages.length === 1) return bash(`echo ${['3', '2'][started++]} > f`);
    return messages.length === 3 ? bash('cat f') : call('task_done');
  };
}

test('a row has the chosen patch, and the tokens and journals of all the attempts', async () => {
  const { project, server } = await prepare([task('a', { setup: 'echo ready > made' })], wrongThenRight());
  await project.run(ATTEMPTS);
  const [row] = rows(project);
  expect(row).toMatchObject({ verified: true, attempts: [{ state: 'failed' }, { state: 'chosen' }] });
  expect(row.steps).toBe(server.requests.length);
  expect(predictions(project)[0].model_patch).toMatch(/^diff --git a\/f b\/f\n(?!.*made).*\+2\n$/s);
  const journals = row.attempts.map(({ sessionId }) => `${sessionId}.jsonl`);
  const kept = readdirSync(project.path('out/tasks/default/a.attempts'));
  expect(kept.sort()).toEqual(['1.patch', '2.patch', ...journals].sort());
  expect(row.text).toContain('The patches are in tasks/default/a.attempts');
  expect(project.read('out/tasks/default/a.jsonl')).toContain('"patchFile":"tasks/default/a.attempts/1.patch"');

  const atif = JSON.parse((await project.run(['export', 'out/tasks/default/a.jsonl', '--format', 'atif'])).stdout);
  expect(atif.final_metrics).toMatchObject({ total_completion_tokens: row.usage.output, total_cost_usd: row.costUsd });
  expect(atif.steps[0].source).toBe('system');
  expect(JSON.stringify(atif.steps)).toContain('echo 2 > f');
});

test('hidden tests do not help to choose, and attempt_verify does', async () => {
  for (const [more, verified] of [
    [{}, false],
    [{ attempt_verify: 'grep -v 3 f' }, true],
  ]) {
    const { project, server } = await prepare([task('a', { ...HIDDEN, ...more })], wrongThenRight());
    await project.run(ATTEMPTS);
    expect(rows(project)).toMatchObject([{ status: 'done', verified }]);
    expect(JSON.stringify(server.requests)).not.toContain('hidden.sh');
  }
});

test.each([
  ['the second attempt', 3],
  ['the selector', 6],
])('a run in which %s lost its provider is an error, and in no rate', async (_, lostRequest) => {
  const script = wrongThenRight();
  const { project } = await prepare([task('a', HIDDEN)], (n, body) =>
    n === lostRequest ? { status: 401 } : script(n, body),
  );
  expect((await project.run(ATTEMPTS)).code).toBe(1);
  expect(rows(project)).toMatchObject([
    { status: 'error', verified: null, text: expect.stringContaining('lost its provider') },
  ]);
});
