import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { BATCH, lines, obedient, prepare, rows, task } from './test-batch.ts';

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
  await project.run([...BATCH, '--timeout', '4']);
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

test.each(['repo', 'file://REPO'])(
  "a checkout of %s has its ancestors' tags, and none that came later",
  async (repo) => {
    const { project } = await prepare([]);
    project.sh('cd repo; git tag -am first v1 old; git commit -qm next --allow-empty; git tag -am later v2');
    const verify = 'git describe; git tag; git log --all --format=%s; git status --short; ! git cat-file -e LATER';
    const later = project.sh('git -C repo rev-parse HEAD');
    const row = { repo: repo.replace('REPO', project.path('repo')), commit: 'v2~1', prompt: 'true' };
    project.write({ 'tasks.jsonl': lines([task('a', { ...row, verify: verify.replace('LATER', later) })]) });
    await project.run(BATCH);
    expect(project.read('out/tasks/default/a.log').trim()).toMatch(/^v1-1-g\w+\nold\nv1\nanswer\none$/);
    expect(rows(project)).toMatchObject([{ verified: true, commit: project.sh('git -C repo rev-parse v2~1') }]);
  },
);

test('--id picks tasks by name or pattern, in any letter case', async () => {
  const { project } = await prepare(['py-1', 'py-2', 'js-1', 'js-2'].map((id) => task(id)));
  expect(await project.run([...BATCH, '--id', 'go-*'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('go-*'),
  });
  await project.run([...BATCH, '--id', 'PY-*', '--id', 'js-2']);
  expect(rows(project).map(({ id }) => id)).toEqual(['js-2', 'py-1', 'py-2']);
});

test.each([
  ['--timeout', '9999999'],
  ['--out', 'tasks.jsonl'],
  ['--baseline', 'repo'],
  ['--votes', '3'],
])('%s %s is refused by name', async (flag, value) => {
  const { project } = await prepare([task('a')]);
  expect(await project.run([...BATCH, flag, value])).toMatchObject({ code: 2, stderr: expect.stringContaining(flag) });
});
