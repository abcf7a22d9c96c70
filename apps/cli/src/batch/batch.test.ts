import { readdirSync } from 'node:fs';
import { bash, call, jsonLines, setup, startRedis } from '@tarn/testkit/vitest';
import { expect, test, vi } from 'vitest';
import { interval } from './results.ts';

/** A task's prompt is the command that its model runs. */
const obedient = (_, { messages, model }) =>
  [bash(messages[0].content[0].text.replace('MODEL', model)), bash('ls'), call('task_done')][(messages.length - 1) / 2];
const task = (id, more?) => ({ id, prompt: 'echo 2 > f', repo: 'repo', verify: 'grep 2 f', ...more });
const lines = (tasks) => tasks.map((each) => JSON.stringify(each)).join('\n');
const rows = (project) => jsonLines(project.read('out/results.jsonl')).sort((a, b) => a.id.localeCompare(b.id));
const BATCH = ['batch', 'tasks.jsonl', '--out', 'out'];

async function prepare(tasks, script = obedient) {
  const parts = await setup(script, { files: { 'repo/f': '1\n', 'tasks.jsonl': lines(tasks) } });
  parts.project.sh(
    'cd repo; git init -q; git add -A; git commit -qm one; git tag old; echo later > g; git add g; git commit -qm answer',
  );
  return parts;
}

test('each task gets one result from a checkout of its own, over two runs', async () => {
  const { project, server } = await prepare([]);
  const tasks = [
    task('a/../1', { setup: 'echo ready > made', verify: 'grep 2 f && cat made' }),
    task('b', { prompt: 'echo 3 > f' }),
    task('c', { setup: 'exit 1' }),
    task('d', { prompt: 'sleep 99' }),
    {
      instance_id: 'e',
      problem_statement: 'git log --all --format=%s > f',
      repo: `file://${project.path('repo')}`,
      base_commit: 'old',
      hints_text: '',
    },
  ];
  project.write({ 'tasks.jsonl': `\ufeff${lines(tasks).replaceAll('\n', '\r\n\r\n')}` });
  const { stdout, stderr } = await project.run([...BATCH, '--timeout', '4']);
  expect(stderr).toContain('5/5');
  expect(rows(project).map(({ status, verified }) => `${status} ${verified}`)).toEqual([
    'done true',
    'done false',
    'error null',
    'timeout false',
    'done null',
  ]);
  expect(stdout).toMatch(/claude-sonnet-5-6 +3\/5 +1\/3, 33% \(6% to 79%\) +1 +\$0\.00/);
  const predictions = JSON.parse(project.read('out/predictions.json'));
  expect([predictions[0].model_patch, predictions[4].model_patch]).toEqual([
    expect.stringMatching(/^diff --git a\/f b\/f\n(?!.*made)/s),
    expect.stringMatching(/-1\n\+one\n$/),
  ]);
  expect(readdirSync(project.path('out/tasks/default'))).toContain('a%2F..%2F1.json');
  expect([
    project.sh('git -C repo status --porcelain'),
    readdirSync(`${project.home}/.local/share/tarn/copies`),
  ]).toEqual(['', []]);

  const before = server.requests.length;
  project.write({ 'tasks.jsonl': lines([...tasks, task('f')]) });
  project.sh(`printf '{"id":"to' >> out/results.jsonl`);
  await project.run(BATCH);
  expect([server.requests.length - before, rows(project).length]).toEqual([3, 6]);
});

test('bad lines are reported with their numbers before anything runs', async () => {
  const { project, server } = await prepare([
    task('a'),
    { id: 'b', repo: 'repo' },
    task('A'),
    task('c', { repo: 'none' }),
    task('d', { verfy: 'x' }),
  ]);
  const { code, stderr } = await project.run(BATCH);
  expect([code, stderr, server.requests]).toEqual([
    2,
    expect.stringMatching(/:2: prompt.*\n.*:3: .*twice\n.*:4: .*does not exist\n.*:5: .*verfy/),
    [],
  ]);
});

test('several models are compared on the same tasks', async () => {
  const { project } = await prepare([task('a', { prompt: 'echo MODEL > f' })]);
  expect((await project.run([...BATCH, '-m', 'm1', '-m', 'anthropic:m2'])).stdout).toMatch(
    /m1 +1\/1 +0\/1.*\nanthropic:m2 +1\/1 +1\/1/,
  );
  expect(JSON.parse(project.read('out/m1/predictions.json'))[0].model_name_or_path).toBe('m1');
});

test("a rate limit holds back the provider's other tasks", async () => {
  let limitedAt = 0;
  const { project, server } = await prepare([task('a'), task('b', { prompt: 'sleep .5' })], async (n, body) => {
    const isFirstTask = body.messages[0].content[0].text === 'echo 2 > f';
    if (!isFirstTask) await vi.waitFor(() => expect(limitedAt).toBeGreaterThan(0), 10_000);
    if (limitedAt) return obedient(n, body);
    limitedAt = performance.now();
    return { status: 429, headers: { 'retry-after': '2' } };
  });
  await project.run(BATCH);
  const later = server.requests.filter(({ body }) => body.messages.length > 1);
  expect(later.every(({ at }) => at > limitedAt + 1900)).toBe(true);
});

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

test("the interval is Wilson's", () => {
  expect([...interval(0, 10), ...interval(81, 263)].map((bound) => bound.toFixed(4))).toEqual([
    '0.0000',
    '0.2775',
    '0.2553',
    '0.3662',
  ]);
});

test('a task that loses its provider on the way gets another try', async () => {
  const { project } = await prepare([task('a')], (n, body) => (n === 1 ? { status: 401 } : obedient(n, body)));
  expect([(await project.run(BATCH)).code, rows(project)]).toMatchObject([1, [{ status: 'error', verified: null }]]);
  expect([(await project.run(BATCH)).code, rows(project)]).toMatchObject([0, [{ status: 'done', verified: true }]]);
});

test('a task whose conversation is refused counts as failed, unless that was its first request', async () => {
  const tasks = [task('a', { prompt: 'true' }), task('b')];
  const { project } = await prepare(tasks, (n, body) =>
    body.messages.length === 1 && body.messages[0].content[0].text === 'true' ? obedient(n, body) : { status: 400 },
  );
  await project.run(BATCH);
  expect(rows(project).toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    { status: 'failed', verified: false },
    { status: 'error', verified: null },
  ]);
});

test("the check's log shows that a checkout from a repository's subfolder has its submodules", async () => {
  const { project } = await prepare([task('a', { repo: 'repo/deep', commit: 'HEAD~0', verify: 'cat lib/g' })]);
  project.sh(
    `git clone -q repo lib; cd repo; mkdir deep; git -c protocol.file.allow=always submodule -q add ${project.path('lib')}; git commit -qm lib`,
  );
  await project.run(BATCH);
  expect([rows(project)[0].verified, project.read('out/tasks/default/a.log').trim()]).toEqual([true, 'later']);
});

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
