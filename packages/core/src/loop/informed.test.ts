import { existsSync } from 'node:fs';
import { bash, call, start } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';

const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });
const edit = (old_str: string, new_str: string) => call('edit_file', { path: 'f', old_str, new_str });
const sent = (server, index = -1) => JSON.stringify(server.requests.at(index).body.messages);
const UNTIL_GO = 'until [ -e go ]; do sleep .02; done';
const until = (check: () => void) => vi.waitFor(check, { timeout: 20_000 });

test.each([
  [true, 'Commands run in a sandbox. They can write in the workspace'],
  [false, 'There is no sandbox'],
])('the first request says whether there is a sandbox: %s', async (sandbox, words) => {
  const { agent, server } = await start(['ok'], { sandbox });
  await agent.prompt('go');
  expect(JSON.stringify(server.requests[0].body.system)).toContain(words);
});

test('the model hears when a change of mode lifts the sandbox', async () => {
  const { agent, server } = await start(['one', 'two']);
  await agent.prompt('go');
  await agent.send({ type: 'set_mode', mode: 'full' });
  await agent.prompt('more');
  expect(sent(server)).toMatch(/changed the mode. Commands run with no sandbox.*more/);
});

test("a command's result lists the files that it changed", async () => {
  const script = [bash("grep -l old * | xargs sed -i 's/old/new/'; rm c"), 'ok'];
  const { agent, server } = await start(script, { files: { a: 'old\n', b: 'old\n', c: 'x\n', d: 'x\n' } });
  await agent.prompt('go');
  expect(server.toolResults[0]).toMatch(/^\[Changed: a \+1 -1, b \+1 -1, c [^,]*\]$/);
});

describe('a job that fails', () => {
  const failing = bash(`${UNTIL_GO}; echo port in use; exit 3`, { background: true });
  const notices = (events) => events.filter(({ type }) => type === 'notice').map(({ text }) => text);

  test('is reported to the user at once, and to the model once, at its next turn', async () => {
    const { agent, server, project, events } = await start([failing, 'started', call('list_files'), 'ok']);
    await agent.prompt('go');
    project.write({ go: '' });
    await until(() => expect(notices(events)).toEqual([expect.stringMatching(/^Job 1 \(until.*exited with 3\.$/)]));
    await agent.prompt('more');
    expect(sent(server, 2)).toMatch(/Job 1 \(until.*exited with 3\..*\\nport in use/);
    expect(sent(server).split('exited with 3')).toHaveLength(2);
  });

  test('is not reported again to a model that has waited for it', async () => {
    const waiting = together(bash('touch go'), call('job', { action: 'read', id: 1, wait: 20 }));
    const { agent, server } = await start([failing, waiting, 'ok']);
    await agent.prompt('go');
    expect(sent(server).split('exited with 3')).toHaveLength(2);
  });
});

test('compaction is followed by the plan, the jobs and the changed files', async () => {
  const items = [{ text: 'Mend the parser', status: 'in_progress' }];
  const work = together(call('todo', { items }), edit('a', 'b'), bash('sleep 99', { background: true }));
  const { agent, server } = await start([work, 'paused', 'ok'], { files: { f: 'a\n' } });
  server.sideScript = ['A summary.'];
  await agent.prompt('go');
  await agent.send({ type: 'compact' });
  await agent.prompt('go on');
  expect(sent(server)).toMatch(/A summary.*\[in_progress\] Mend the parser.*job 1: sleep 99.*- f \(\+1 -1\).*go on/);
});

test('a message from the user comes before the calls that have not started', async () => {
  const script = [together(bash(`touch begun; ${UNTIL_GO}`), edit('a', 'b')), 'ok'];
  const { agent, server, project, events } = await start(script, { files: { f: 'a' } });
  const turn = agent.prompt('go');
  await until(() => expect(existsSync(project.path('begun'))).toBe(true));
  const steered = agent.send({ type: 'steer', text: 'do not edit that' });
  await until(() => expect(events.some(({ type }) => type === 'waiting')).toBe(true));
  project.write({ go: '' });
  await Promise.all([turn, steered]);
  expect(project.read('f')).toBe('a');
  expect(sent(server)).toMatch(/Not run: the user has sent a message.*do not edit that/);
});

test.each([
  ['misses', edit('zzz', 'b')],
  ['has bad arguments', call('edit_file', { path: 'f' })],
])('after an edit that %s, the commands of its reply are not run', async (_, failing) => {
  const reply = together(failing, call('read_file', { path: 'f' }), bash('echo tested'));
  const { agent, server } = await start([reply, bash('echo tested'), 'ok'], { files: { f: 'a' } });
  await agent.prompt('go');
  expect(server.toolResults.slice(1)).toEqual(['1\ta', expect.stringContaining('run on the old code'), 'tested']);
});
