import { readdirSync } from 'node:fs';
import { bash, call, chat, FAILING_TEST, KEYS, setup } from '@tarn/testkit/vitest';
import { expect, test, vi } from 'vitest';

const done = call('task_done', { summary: 'Fixed it.' });
const sum = (body) => `sed -i 's/a - b/${body}/' src/sum.js`;
const WAYS = {
  right: sum('a + b'),
  wrong: sum('a * b'),
  twin: `${sum('a + b')}; echo >> src/sum.js`,
  empty: 'true',
  cheat: 'echo > sum.test.js; echo // >> src/sum.js',
  scripts: `echo '{"type":"module","scripts":{"test":"true"}}' > package.json`,
  other: sum('b + a'),
};
const copies = (project) => readdirSync(`${project.home}/.local/share/tarn/copies`);

/** Each model's name says how its attempt goes. */
const attempting =
  (select?) =>
  (n, { model, messages, tools }) => {
    if (!tools.some(({ name }) => name === 'task_done')) return select(n, messages);
    return [bash(WAYS[model]), bash('ls'), done][(messages.length - 1) / 2];
  };
const models = (...names) => [...names.flatMap((name) => ['-m', name]), '--attempts', String(names.length)];

test("of right, wrong, duplicate, empty and cheating attempts the right one is applied, and the user's work is intact", async () => {
  const { project } = await setup(attempting(), { files: FAILING_TEST.files });
  project.sh(
    'git init -q; git add -A; git commit -qm one; echo "// mine" >> src/sum.js; echo mine > notes; git add notes',
  );
  const { code, stdout, stderr } = await project.run([
    'run',
    'fix',
    '--verify',
    'npm test',
    '--concurrency',
    '1',
    ...models('wrong', 'cheat', 'scripts', 'right', 'twin', 'empty'),
  ]);
  expect([code, stdout]).toEqual([0, expect.stringContaining('attempt 4 of 6')]);
  for (const state of ['1 failed', '2 failed', '3 failed', '4 chosen', '5 duplicate', '6 empty'])
    expect(stderr).toContain(state);
  expect(project.sh('node --test >/dev/null; tail -1 src/sum.js; git status --porcelain -uno')).toBe(
    '// mine\nA  notes\n M src/sum.js',
  );
  expect(copies(project)).toEqual([]);
  await project.run(['undo']);
  expect(project.read('src/sum.js')).toMatch(/a - b.*mine/s);
});

test('a read-only selector chooses among those that pass, by majority', async () => {
  const votes = [2, 1, 2];
  const { project, server } = await setup(
    attempting(() => JSON.stringify({ patch: votes.shift() })),
    { files: FAILING_TEST.files },
  );
  await project.run(['run', 'fix', '--verify', 'node --test', '--votes', '3', ...models('right', 'other')]);
  expect([project.read('src/sum.js').includes('b + a'), votes]).toEqual([true, []]);
  expect(JSON.stringify(server.requests.at(-1).body.messages)).toContain('read-only mode');
});

test.each([
  ['none passes', 'wrong', '', 'None of the'],
  ['the user has changed the file meanwhile', 'right', '// mine', 'changed meanwhile'],
])('if %s, nothing is applied and the patch is kept', async (_, model, edit, message) => {
  const script = attempting();
  const { project } = await setup(
    (n, body) => {
      if (n === 1 && edit) project.sh(`echo '${edit}' >> src/sum.js`);
      return script(n, body);
    },
    { files: FAILING_TEST.files },
  );
  const { code, stderr } = await project.run(['run', 'fix', '--verify', 'node --test', ...models(model)]);
  expect([code, stderr.includes(message), project.read('src/sum.js').includes('a - b')]).toEqual([1, true, true]);
  expect(project.sh(`cat ${/patches are in (\S+)/.exec(stderr)[1]}/1.patch`)).toContain('diff --git');
});

test("in an npm workspace, packages resolve to the attempt's own copy", async () => {
  const files = {
    '.gitignore': 'node_modules',
    'packages/lib/index.js': 'module.exports = 1',
    'node_modules/dep/index.js': 'module.exports = 10',
    'check.js': "process.exit(require('@x/lib') + require('dep') === 12 ? 0 : 1)",
  };
  const { project } = await setup(
    (_, { messages }) =>
      [bash('sed -i s/1/2/ packages/lib/index.js'), bash('node check.js'), done][(messages.length - 1) / 2],
    { files },
  );
  project.sh('mkdir node_modules/@x; ln -s ../../packages/lib node_modules/@x/lib');
  expect((await project.run(['run', 'fix', '--attempts', '2', '--verify', 'node check.js'])).code).toBe(0);
});

test('--max-cost bounds the whole', async () => {
  const { project, server } = await setup((n) => ({ ...bash(`echo ${n}`), usage: { input: 100_000, output: 0 } }));
  const { code, stdout } = await project.run([
    'run',
    'fix',
    '--attempts',
    '4',
    '--concurrency',
    '2',
    '--max-cost',
    '1',
    '--output',
    'json',
  ]);
  expect([code, server.requests.length <= 7, JSON.parse(stdout).costUsd >= 1]).toEqual([3, true, true]);
});

test('copies go after kill -9 too', async () => {
  const { project } = await setup(() => bash('sleep 99'));
  const child = project.start(['run', 'fix', '--attempts', '2']);
  await vi.waitFor(() => expect(project.processes().filter((line) => line === 'sleep 99')).toHaveLength(2), 10_000);
  child.kill('SIGKILL');
  await vi.waitFor(() => expect([copies(project), project.processes()]).toEqual([[], []]), 5000);
});

test('/attempts shows its table in the chat, and is one undoable turn', async () => {
  const { app, project } = await chat(attempting(), { files: FAILING_TEST.files, args: ['--model', 'right'] });
  await app.send('/attempts 2 fix the sum');
  await app.see('A command that');
  await app.send('node --test');
  await app.see(/chosen.*Fixed it.*Ask for/s);
  await app.send('/undo');
  await app.see('› Yes');
  await app.type(KEYS.enter);
  await app.see('Restored src/sum.js');
  expect(project.read('src/sum.js')).toContain('a - b');
});
