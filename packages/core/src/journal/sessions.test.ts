import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { bash, call, embed, setup, start, WIRES } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';

test('a call that was running when Tarn was killed resumes as of unknown outcome, without running again', async () => {
  const { project, server } = await setup([bash('echo done'), bash('echo >> ran; sleep 99'), 'ok']);
  const child = project.start(['-p', 'go']);
  await vi.waitFor(() => expect(project.processes()).toContain('sleep 99'), 5000);
  child.kill('SIGKILL');
  await child.done;
  expect((await project.run(['-c', '-p', 'more'])).code).toBe(0);
  expect([server.toolResults, project.read('ran')]).toEqual([
    ['done', expect.stringContaining('outcome is unknown')],
    '\n',
  ]);
});

test.each(WIRES)(
  'kill -9 at any instant tears neither the session nor a file, on %s',
  async (provider) => {
    const line = (n) => `${n % 10}`.repeat(20_000);
    const steps = (n) => [
      call('write_file', { path: `f${n % 3}`, content: line(n) }),
      call('read_file', { path: `f${(n + 1) % 3}` }),
      bash(`echo ${n} >> log`),
    ];
    let finish = true;
    const { project, server } = await setup(
      (n) =>
        finish
          ? 'ok'
          : {
              thinking: 'hm',
              calls: [
                ...steps(n).flatMap(({ calls }) => calls),
                ...call('write_file', { path: `g${n}`, content: line(n) }).calls,
              ],
            },
      { provider },
    );
    await project.run(['-p', 'begin']);
    finish = false;
    for (const delay of fc.sample(fc.nat(150), { seed: 5, numRuns: 10 })) {
      const before = server.requests.length;
      const child = project.start(['-c', '-p', 'go on']);
      if (delay % 5)
        await vi.waitFor(() => expect(server.requests.length).toBeGreaterThan(before), {
          timeout: 10_000,
          interval: 2,
        });
      await sleep(delay);
      child.kill('SIGKILL');
      await child.done;
      for (const name of readdirSync(project.cwd).filter((file) => /^[fg]\d/.test(file)))
        expect(project.read(name)).toMatch(/^(\d)\1{19999}$/);
    }
    const finished = server.toolResults;
    finish = true;
    expect((await project.run(['-c', '-p', 'last'])).code).toBe(0);
    expect(server.toolResults.slice(0, finished.length)).toEqual(finished);
  },
  60_000,
);

test('the prefix stays byte for byte across turns, changes, a change of mode and a resume', async () => {
  const { agent, project, server } = await start((n) => (n % 2 ? 'ok' : { thinking: 'hm', ...bash(`ls # ${n}`) }), {
    before: 'git init -q',
  });
  await agent.prompt('one');
  project.sh('git checkout -qb other; echo rule > AGENTS.md');
  await agent.send({ type: 'set_mode', mode: 'read-only' });
  await agent.prompt('two');
  await agent.close();
  const resumed = (await embed(project, { resume: true })).agent;
  await resumed.prompt('three');
  const bodies = server.requests.map(({ body }) => JSON.stringify(body));
  expect(bodies.slice(1).map((body, n) => body.startsWith(bodies[n].slice(0, -2)))).toEqual(Array(5).fill(true));
  expect(resumed.info.mode).toBe('read-only');
});

test('a resumed session tells the model that its shell is new', async () => {
  const { project, server } = await setup([bash('cd ..'), 'ok', 'ok']);
  await project.run(['-p', 'a', '--mode', 'full']);
  await project.run(['-c', '-p', 'b']);
  expect(JSON.stringify(server.requests[2].body.messages)).toContain('fresh shell');
});

test('a resumed session inherits its latest profile, but never full mode', async () => {
  const { project } = await setup(() => 'ok');
  await project.run(['-p', 'a', '--mode', 'full']);
  await project.run(['-c', '-p', 'b', '--profile', 'minimal']);
  expect((await embed(project, { resume: true })).agent.info).toMatchObject({ mode: 'auto', profile: 'minimal' });
});

test('what a rewind went back over is only in the journal after a resume', async () => {
  const { agent, project, server, events } = await start((n) => `answer ${n}`);
  for (const text of ['one', 'two']) await agent.prompt(text);
  await agent.send({ type: 'rewind', to: events.find(({ text }) => text === 'two').id });
  await agent.close();
  await project.run(['-c', '-p', 'three']);
  expect(server.requests[2].body.messages.map(({ content }) => content[0].text)).toEqual(['one', 'answer 0', 'three']);
  expect(readFileSync(project.journalPaths()[0], 'utf8')).toContain('answer 1');
});

async function twoSessions() {
  const { project, server } = await setup(() => 'ok');
  const { sessionId } = JSON.parse((await project.run(['-p', 'fix the "parser"\nnow', '--output', 'json'])).stdout);
  await project.run(['-p', 'something else']);
  return { project, server, sessionId };
}

test('a session is found by a word of its first prompt', async () => {
  const { project, sessionId } = await twoSessions();
  expect((await project.run(['sessions', 'PARSER'])).stdout).toMatch(
    new RegExp(`^ID.*\\n${sessionId} .* fix the "parser" now\\n$`),
  );
});

test('a fork is a session of its own, named after the original', async () => {
  const { project, server, sessionId } = await twoSessions();
  await project.run(['sessions', 'rename', sessionId, 'A', 'name']);
  await project.run(['--resume', sessionId, '--fork', '-p', 'in the copy']);
  expect(server.requests[2].body.messages).toHaveLength(3);
  expect((await project.run(['sessions', '--all'])).stdout).toMatch(/A name \(fork\)\n.*something else\n.*A name\n/);
  expect(
    readFileSync(
      project.journalPaths().find((path) => path.includes(sessionId)),
      'utf8',
    ),
  ).not.toContain('in the copy');
});
