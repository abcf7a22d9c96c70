// What is done while the user types or the model answers.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { bash, call, setup, start } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { MAKE_LARGE_TREE, watchesOn } from '../workspace/test-tree.ts';

const storeOf = (project) => `${project.home}/.local/share/tarn/checkpoints`;

function hasSnapshot(project): boolean {
  const names = existsSync(storeOf(project)) ? readdirSync(storeOf(project), { recursive: true }) : [];
  return names.some((name) => String(name).includes('latest'));
}

const runsSandbox = (project) => project.processes().some((line) => line.includes('/supervisor '));

test.each([
  ['a small', 'true'],
  ['a large', MAKE_LARGE_TREE],
])('in %s tree, what the user changes after the early snapshot is kept and is not undone', async (_, makeTree) => {
  const before = `${makeTree}; echo old > mine; echo old > gone; head -c 17000000 /dev/urandom > large`;
  const { project, agent, events } = await start([bash('rm mine new large'), 'ok'], { before });
  await agent.send({ type: 'prepare' });
  await expect.poll(() => hasSnapshot(project), { timeout: 10_000 }).toBe(true);
  expect(events.filter(({ type }) => type === 'snapshot')).toEqual([]);

  const large = project.sh('echo edited > mine; echo new > new; rm gone; sha1sum large');
  await agent.prompt('go');
  await agent.send({ type: 'undo' });
  expect(project.sh('cat mine new; sha1sum large')).toBe(`edited\nnew\n${large}`);
  expect(existsSync(project.path('gone'))).toBe(false);
});

test('a repository that the user makes after the early snapshot is covered', async () => {
  const { project, agent } = await start([bash('git checkout -qb other'), 'ok'], { files: { a: 'a' } });
  await agent.send({ type: 'prepare' });
  await expect.poll(() => hasSnapshot(project), { timeout: 10_000 }).toBe(true);
  project.sh('git init -qb main; git add a; git commit -qm one');
  await agent.prompt('go');
  await agent.send({ type: 'undo' });
  expect(project.sh('git branch')).toBe('* main');
});

test('with -p, the snapshot is taken during the first request, and no sandbox starts for a call that is no command', async () => {
  const { project, server } = await setup([], { files: { a: 'a' } });
  let sawSandbox = true;
  server.script = async (n) => {
    if (n > 0) {
      sawSandbox = runsSandbox(project);
      return 'ok';
    }
    await expect.poll(() => hasSnapshot(project), { timeout: 10_000 }).toBe(true);
    return { ...call('read_file', { path: 'a' }), overMs: 300 };
  };
  expect(await project.run(['-p', 'go'])).toMatchObject({ code: 0 });
  expect(sawSandbox).toBe(false);
});

test('in read-only mode nothing is stored', async () => {
  const { project, agent } = await start([{ text: 'ok', delayMs: 400 }], { options: { mode: 'read-only' } });
  await agent.send({ type: 'prepare' });
  await agent.prompt('go');
  expect(existsSync(storeOf(project))).toBe(false);
});

test('the sandbox starts while a command is still being written, and ends with Tarn if the command never comes', async () => {
  const { project } = await setup([{ ...bash('true'), fault: 'stall' }]);
  const tarn = project.start(['-p', 'go']);
  await expect.poll(() => runsSandbox(project), { timeout: 10_000 }).toBe(true);
  tarn.kill('SIGINT');
  await tarn.done;
  await expect.poll(() => project.processes()).toEqual([]);
});

test("the proxy and the mirrors of the user's ports open while a command is still being written", async () => {
  const { project, server } = await setup([{ ...bash('true'), fault: 'stall' }]);
  const tarn = project.start(['-p', 'go']);
  const addresses = [61080, Number(new URL(server.url).port)].map((port) => `:${port.toString(16).toUpperCase()} `);
  const hasBoth = (sockets) => addresses.every((address) => sockets.includes(address));
  await expect.poll(() => project.ofEachProcess('net/tcp').some(hasBoth), { timeout: 10_000 }).toBe(true);
  tarn.kill('SIGINT');
  await tarn.done;
});

test('a secret that appears after the sandbox has started is hidden from the command', async () => {
  const { project, server } = await setup([
    { ...bash('grep -r GREETING .; sh -c "echo $https_proxy"'), overMs: 2500 },
    'ok',
  ]);
  const tarn = project.start(['-p', 'go']);
  await expect.poll(() => runsSandbox(project), { timeout: 10_000, interval: 20 }).toBe(true);
  project.write({ '.env': 'GREETING=swordfish\n' });
  await tarn.done;
  expect(server.toolResults[0]).toContain('127.0.0.1');
  expect(server.toolResults[0]).not.toContain('swordfish');
});

test('the search for secrets runs during the first request, and one that appears after it is hidden', async () => {
  // In this mode there is no snapshot, so only that search watches folders.
  const { project, server, agent } = await start([], { before: MAKE_LARGE_TREE, options: { mode: 'read-only' } });
  server.script = async (n) => {
    if (n > 0) return 'ok';
    await expect.poll(() => watchesOn([statSync(project.path('bulk/9')).ino]), { timeout: 10_000 }).toBe(1);
    project.write({ 'bulk/9/.env': 'GREETING=swordfish\n' });
    return bash('grep -r GREETING bulk; ls -A bulk/9');
  };
  await agent.prompt('go');
  expect(server.toolResults[0]).toContain('.env');
  expect(server.toolResults[0]).not.toContain('swordfish');
});
