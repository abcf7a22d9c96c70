// What a frontend can know without reading any message's words.
import { bash, call, embed, setup, start } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';
import { listSessions, readSession } from '../sessions.ts';
import { openSession } from './open-session.ts';

const ofType = (events, type) => events.filter((event) => event.type === type);
const firstOfType = (agent, type) =>
  new Promise((resolve) => agent.on('event', (event) => event.type === type && resolve(event)));

describe('a result', () => {
  test.each([
    ['a command that succeeds', bash('true'), 'ok'],
    ['a command that fails', bash('exit 3'), 'failed'],
    ['a command that takes too long', bash('sleep 9', { timeout: 0.1 }), 'timed_out'],
    ['a tool that throws', call('read_file', { path: 'absent' }), 'failed'],
    ['a tool that does not exist', call('teleport'), 'invalid'],
    ['a call with the wrong arguments', call('read_file', { colour: 'red' }), 'invalid'],
    ['a call in a reply that was cut off', { ...bash('true'), stop: 'length' }, 'not_run'],
    ['a call that a rule forbids', bash('uname'), 'denied'],
  ])('has the outcome of %s', async (_, reply, outcome) => {
    const { agent, events } = await start([reply, 'Done.'], { options: { deny: ['run(uname)'] } });
    await agent.prompt('Go.');
    expect(ofType(events, 'tool_result')).toMatchObject([{ outcome, isError: outcome !== 'ok' }]);
  });
});

describe('a denial', () => {
  const write = call('write_file', { path: 'a.txt', content: 'a' });

  test.each([
    ['forbidden', { mode: 'read-only' }],
    ['unattended', { mode: 'ask' }],
    ['declined', { mode: 'ask', approvals: true }],
  ])('says that the call was %s', async (kind, options) => {
    const { agent } = await start([write, 'Done.'], { options });
    void firstOfType(agent, 'approval_request').then(({ callId }) =>
      agent.send({ type: 'approve', callId, allow: false }),
    );
    expect((await agent.prompt('Go.')).denied).toMatchObject([{ kind, tool: 'write_file' }]);
  });

  test('by an interrupt closes the question', async () => {
    const { agent, events } = await start([write], { options: { mode: 'ask', approvals: true } });
    const result = agent.prompt('Go.');
    const { callId } = await firstOfType(agent, 'approval_request');
    await agent.interrupt();
    await result;
    expect(ofType(events, 'approval_answered')).toEqual([{ type: 'approval_answered', callId, allow: false }]);
  });
});

test("a call has its origin, even if the model gives it an id like the user's", async () => {
  const lookalike = { calls: [{ id: 'user_1', name: 'bash', input: { command: 'true' } }] };
  const { agent, events } = await start([lookalike, 'Done.']);
  await agent.prompt('Go.');
  await agent.send({ type: 'run_command', command: 'true' });
  expect(ofType(events, 'tool_call').map(({ origin }) => origin)).toEqual(['model', 'user']);
});

describe('a job', () => {
  const statesIn = (events) => ofType(events, 'jobs').map(({ jobs }) => jobs.map(({ state }) => state).join());

  test('is announced when it starts and when it ends', async () => {
    const waiter = bash('until [ -e go ]; do sleep 0.02; done; exit 4', { background: true });
    const { project, agent, events } = await start([waiter, 'Started.']);
    await agent.prompt('Go.');
    project.write({ go: '' });
    await vi.waitFor(() => expect(statesIn(events)).toEqual(['running', 'exited']), 10_000);
    expect(await agent.send({ type: 'jobs' })).toMatchObject([{ id: 1, state: 'exited', exitCode: 4 }]);
  });

  test.each([
    ['runs in the background', bash('sleep 99', { background: true })],
    ['was left behind by a command', bash('sleep 99 >/dev/null 2>&1 &')],
  ])('that %s is announced as stopped', async (_, reply) => {
    const { agent, events } = await start([reply, 'Started.']);
    await agent.prompt('Go.');
    await agent.send({ type: 'jobs', stop: 1 });
    await vi.waitFor(() => expect(statesIn(events)).toEqual(['running', 'stopped']), 10_000);
  });
});

test('a steering message is listed until the model is handed it', async () => {
  const { agent, events } = await start(async (n) => {
    if (n) return 'Done.';
    void agent.steer('Use tabs.');
    await firstOfType(agent, 'waiting');
    return 'First.';
  });
  await agent.prompt('Go.');
  expect(ofType(events, 'waiting').map(({ messages }) => messages.map(({ text }) => text))).toEqual([
    ['Use tabs.'],
    [],
  ]);
});

describe('agent.info', () => {
  test('follows a change of model', async () => {
    const { agent } = await start([]);
    await agent.send({ type: 'set_model', model: 'claude-haiku-4-5' });
    expect(agent.info).toMatchObject({ model: 'claude-haiku-4-5', contextWindow: 200_000 });
  });

  test('follows a change of mode', async () => {
    const { agent } = await start([]);
    await agent.send({ type: 'set_mode', mode: 'ask' });
    expect(agent.info.mode).toBe('ask');
  });

  test('keeps its mode when a change is refused', async () => {
    const { agent } = await start([]);
    await expect(agent.send({ type: 'set_mode', mode: 'reckless' })).rejects.toThrow('Invalid option');
    expect(agent.info.mode).toBe('auto');
  });
});

describe('stored sessions', () => {
  test('are read and listed from dataDir', async () => {
    const { project } = await setup(['Hello.']);
    const options = { cwd: project.cwd, env: project.env, dataDir: project.path('../data') };
    const { agent } = await embed(project, options);
    await agent.prompt('Hi.');
    expect(readSession(options).at(-1)).toMatchObject({ type: 'result', text: 'Hello.' });
    expect(listSessions(options)).toMatchObject([{ sessionId: agent.info.sessionId, aside: false }]);
  });

  test('of attempts are marked, and are not the one to continue', async () => {
    const { project, agent } = await start(() => 'Hello.');
    await agent.prompt('Mine.');
    await agent.close();
    const attempt = await embed(project, { attempt: { group: 'g', number: 1 } });
    await attempt.agent.prompt('An attempt.');
    expect(listSessions({ cwd: project.cwd, env: project.env }).map(({ aside }) => aside)).toEqual([true, false]);
    const resumed = await embed(project, { resume: true });
    expect(resumed.agent.info.sessionId).toBe(agent.info.sessionId);
  });

  // On this thread, since the end of a worker would release a lock on Linux, though not on macOS.
  test('are not left locked by an open that fails', async () => {
    const { project, agent } = await start(['Hello.']);
    await agent.prompt('Hi.');
    await agent.close();
    const open = (more) => openSession({ cwd: project.cwd, env: project.env, resume: true, ...more }, () => {});
    await expect(open({ provider: 'nobody' })).rejects.toThrow('There is no provider');
    const session = await open();
    expect(session.info.sessionId).toBe(agent.info.sessionId);
    await session.close();
  });
});
