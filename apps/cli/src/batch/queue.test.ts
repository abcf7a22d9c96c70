import { startRedis } from '@tarn/testkit/vitest';
import { expect, test, vi } from 'vitest';
import { BATCH, lines, prepare, rows, task } from './test-batch.ts';

test('each task has exactly one result when one of three workers is killed', async () => {
  const tasks = Array.from({ length: 9 }, (_, n) => task(`t${n}`, { prompt: 'sleep 1; echo 2 > f' }));
  const { project } = await prepare(tasks);
  const queue = ['--queue', await startRedis()];
  const workers = [1, 2, 3].map(() => project.start(['worker', ...queue, '--concurrency', '1']));
  const running = project.start([...BATCH, ...queue], { env: { ANTHROPIC_API_KEY: undefined } });
  await vi.waitFor(() => expect(project.processes().filter((line) => line === 'sleep 1')).toHaveLength(3), {
    timeout: 20_000,
    interval: 20,
  });
  workers[0].kill('SIGKILL');
  expect((await running.done).code).toBe(0);
  expect(rows(project).map(({ id, verified }) => [id, verified])).toEqual(tasks.map(({ id }) => [id, true]));
  workers[1].kill('SIGTERM');
  expect((await workers[1].done).code).toBe(0);
}, 90_000);

test('a worker sees new commits', async () => {
  const { project } = await prepare([]);
  const queue = ['--queue', await startRedis()];
  const remote = (id, more) => task(id, { repo: `file://${project.path('repo')}`, ...more });
  project.start(['worker', ...queue, '--concurrency', '1']);
  for (const id of ['a', 'b']) {
    project.sh(`cd repo; touch ${id}; git add -A; git commit -qm ${id}`);
    project.write({ 'tasks.jsonl': lines([remote(id, { verify: `ls ${id}` })]) });
    await project.run([...BATCH, ...queue]);
  }
  expect(rows(project).map(({ verified }) => verified)).toEqual([true, true]);
});

test('a batch cannot give a policy to its workers', async () => {
  const { project } = await prepare([task('a')]);
  const queue = ['--queue', await startRedis()];
  expect(await project.run([...BATCH, ...queue, '--deny', 'run(rm)'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--deny'),
  });
});

test('an interrupted batch leaves no waiting task in the queue', async () => {
  const { project } = await prepare(['c', 'd'].map((id) => task(id, { prompt: 'sleep 99' })));
  const queue = ['--queue', await startRedis()];
  project.start(['worker', ...queue, '--concurrency', '1']);
  const running = project.start([...BATCH, ...queue]);
  await vi.waitFor(() => expect(project.processes()).toContain('sleep 99'), 20_000);
  running.kill('SIGINT');
  expect([(await running.done).code, project.sh(`redis-cli -u ${queue[1]} llen bull:tarn:wait`)]).toEqual([130, '0']);
}, 60_000);

test("a worker follows the batch's controls, and one with other settings spends nothing", async () => {
  const test_patch = '--- /dev/null\n+++ b/hidden.sh\n@@ -0,0 +1 @@\n+grep 2 f\n';
  const { project, server } = await prepare([task('a', { test_patch, verify: 'sh hidden.sh' })]);
  const queue = ['--queue', await startRedis()];
  const controls = ['--append-system-prompt', 'Mind the gap.', '--tools', 'bash,task_done'];
  const first = project.start(['worker', ...queue]);
  await project.run([...BATCH, ...queue, ...controls, '--repeats', '2']);
  expect(rows(project).map(({ repeat, verified }) => [repeat, verified])).toEqual([
    [1, true],
    [2, true],
  ]);
  const { system, tools } = server.requests[0].body;
  expect(JSON.stringify(system)).toContain('Mind the gap.');
  expect(tools.map(({ name }) => name)).toEqual(['bash', 'task_done']);
  expect(project.read('out/tasks/default/a@2.jsonl')).toContain(rows(project)[1].sessionId);
  first.kill('SIGTERM');
  await first.done;

  const spent = server.requests.length;
  project.start(['worker', ...queue, '--profile', 'default']);
  expect((await project.run([...BATCH, ...queue, ...controls, '--repeats', '3'])).code).toBe(1);
  expect(rows(project)[2]).toMatchObject({ status: 'error', text: expect.stringContaining('profile was "trae"') });
  expect(server.requests).toHaveLength(spent);
}, 60_000);
