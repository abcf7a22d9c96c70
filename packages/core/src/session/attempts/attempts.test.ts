import { readdirSync } from 'node:fs';
import { attempting, bash, call, embed, setup, start, textIn } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';
import { runAttempts } from '../../host/attempts/attempts.ts';
import { SessionView } from '../../journal/view/session-view.ts';
import { listSessions, readSession, toAtif, toMarkdown, toTrae } from '../../sessions.ts';

const FILES = { 'answer.txt': 'old\n' };
const REQUEST = { type: 'attempts', task: 'write the answer', verify: 'grep -q right answer.txt' } as const;
/** A check costs two more sandboxes, so a test that is not about it goes without. */
const UNCHECKED = { ...REQUEST, verify: undefined };
const USAGE = { input: 1000, output: 10 };

/** Every reply uses the same tokens, so a total tells how many requests it covers. */
const metered = (script) => (n, body) => {
  const reply = script(n, body);
  return { ...(typeof reply === 'string' ? { text: reply } : reply), usage: USAGE };
};

/** Attempts that run one after the other, each writing the next of `words`. Any later prompt is answered at once. */
function writing(...words: string[]) {
  let word = '';
  return metered((n, body) => {
    if (textIn(body).includes('Go on.')) return 'Going on.';
    if (body.messages.length === 1) word = words.shift();
    return attempting({ usual: [`echo ${word} > answer.txt; pwd`] })(n, body);
  });
}

async function run(...words: string[]) {
  const parts = await start(writing(...words), { files: FILES });
  const { agent, project } = parts;
  const result = await agent.send({ ...REQUEST, attempts: words.length, concurrency: 1 });
  const stored = () => readSession({ cwd: project.cwd, env: project.env });
  return { ...parts, result, stored };
}

describe('a run in which no attempt passed', () => {
  test('has failed, at its whole cost and in the project, in every view and export', async () => {
    const { result, stored, project, server } = await run('one', 'two', 'three');
    const input = server.requests.length * USAGE.input;
    expect(server.requests).toHaveLength(9);
    expect(result).toMatchObject({ status: 'failed', steps: 9, usage: { input } });

    const { past, spent } = SessionView.of(stored());
    expect([past.result.status, past.header.cwd, past.steps.all]).toEqual(['failed', project.cwd, []]);
    expect(spent).toEqual({ usage: result.usage, costUsd: result.costUsd });
    expect(past.attemptRuns[0].attempts).toMatchObject(Array(3).fill({ state: 'failed', check: { passed: false } }));
    expect(toTrae(stored())).toMatchObject({ success: false, final_result: result.text });
    expect(toAtif(stored(), '1')).toMatchObject({ final_metrics: { total_cost_usd: result.costUsd } });
    expect(toMarkdown(stored())).toContain('Result: failed');
  });
});

describe('a run with a winner', () => {
  test("has the winner's steps as its own, in the project's folder, and counts them once", async () => {
    const { result, stored, events, project, agent } = await run('wrong', 'right');
    const { past, spent } = SessionView.of(stored());
    const [first] = past.steps.all[0].calls;
    expect(result).toMatchObject({ status: 'done', usage: { input: 6 * USAGE.input } });
    expect(spent.usage).toEqual(result.usage);
    expect(past.steps.all).toMatchObject(Array(3).fill({ reply: { attempt: 2 }, summary: expect.anything() }));
    expect(first.result.text).toContain(project.cwd);
    expect(JSON.stringify(stored())).not.toContain('/copies/');
    expect(await agent.send({ type: 'diff', callId: first.call.id })).toMatchObject([{ path: 'answer.txt' }]);
    expect([...past.steps.changed.keys()]).toEqual(['answer.txt']);

    const live = new SessionView();
    for (const event of events) live.apply(event);
    expect(live.past.attemptRuns).toEqual(past.attemptRuns);
  });

  test('goes on as one session, also after it is resumed, and the model knows what was done', async () => {
    const { agent, project, server, stored } = await run('wrong', 'right');
    await agent.close();
    const resumed = await embed(project, { resume: true });
    await resumed.agent.prompt('Go on.');
    const sent = JSON.stringify(server.requests.at(-1).body.messages);
    expect(sent).toMatch(/write the answer.*echo right.*Fixed it.*Go on/);
    expect(sent).not.toContain('echo wrong');
    expect(SessionView.of(stored()).past.steps.all).toHaveLength(4);
    expect(listSessions({ cwd: project.cwd, env: project.env }).filter(({ aside }) => !aside)).toHaveLength(1);
    await resumed.agent.close();
    expect(await project.run(['replay'])).toMatchObject({ code: 0, stdout: 'All 4 steps did the same again.\n' });
  });

  test('is undone and redone as one turn, with what its last check wrote', async () => {
    const { agent, project } = await start(writing('right'), { files: FILES });
    await agent.send({ ...REQUEST, attempts: 1, verify: 'touch report.txt' });
    await agent.send({ type: 'undo' });
    expect([readdirSync(project.cwd), project.read('answer.txt')]).toEqual([['answer.txt'], 'old\n']);
    await agent.send({ type: 'undo', redo: true });
    expect(project.read('answer.txt')).toBe('right\n');
  });

  test("gives its calls ids of their own, though the model uses the session's again", async () => {
    const withId = (command) => ({ calls: [{ name: 'bash', input: { command }, id: 'call_0' }] });
    const script = [withId('true'), 'Done.', withId('echo right > answer.txt'), bash('ls'), 'Fixed it.', 'Going on.'];
    const { agent, events } = await start(script, { files: FILES });
    await agent.prompt('Look.');
    await agent.send({ ...UNCHECKED, attempts: 1 });
    expect((await agent.prompt('Go on.')).status).toBe('done');
    const ids = events.flatMap((event) => (event.type === 'tool_call' ? event.callId : []));
    expect(new Set(ids).size).toBe(3);
  });
});

test("an attempt can call the host's tools", async () => {
  const script = attempting({ usual: [call('ask_host'), 'echo right > answer.txt'] });
  const hostTools = [{ name: 'ask_host', description: 'Asks.', parameters: { type: 'object' } }];
  const { agent, server } = await start(script, { files: FILES, options: { hostTools } });
  agent.on('event', (event) => {
    if (event.type === 'host_call')
      void agent.send({ type: 'host_result', callId: event.callId, text: 'from the host' });
  });
  expect((await agent.send({ ...UNCHECKED, attempts: 2 })).status).toBe('done');
  expect(JSON.stringify(server.requests.at(-1).body.messages)).toContain('from the host');
});

test('no request starts once the attempts together have spent the budget', async () => {
  // Each reply costs more than half of the budget, and less than all of it.
  const costly = () => ({ ...bash('true'), usage: { input: 60, output: 0 } });
  const config = { model_info: { priced: { price: { input: 10_000, output: 0 } } } };
  const { agent, server } = await start(costly, { config, options: { model: 'priced', maxCost: 1 } });
  const result = await agent.send({ ...REQUEST, attempts: 4, concurrency: 1 });
  expect([result.status, server.requests.length]).toEqual(['limit', 2]);
  expect(result.costUsd).toBeCloseTo(1.2);
});

test("what an attempt's background job writes between two steps is part of its patch", async () => {
  const job = bash('until [ -e go ]; do sleep 0.05; done; rm go; echo right > answer.txt', { background: true });
  const script = attempting({ usual: [job] });
  const { agent, project } = await start(
    async (n, body) => {
      const inCopy = (command) => project.sh(`cd ~/.local/share/tarn/copies/*/project; ${command}`);
      if (n === 1) inCopy('touch go');
      if (n === 1) await vi.waitFor(() => expect(inCopy('cat answer.txt')).toBe('right'), 10_000);
      return script(n, body);
    },
    { files: FILES },
  );
  expect((await agent.send({ ...UNCHECKED, attempts: 1 })).status).toBe('done');
  expect(project.read('answer.txt')).toBe('right\n');
});

test("an attempt's rate limit is told to the host, and waited out", async () => {
  const script = attempting({ usual: ['echo right > answer.txt'] });
  const limited = { status: 429, headers: { 'retry-after-ms': '10' } };
  const { agent, events } = await start((n, body) => (n ? script(n, body) : limited), { files: FILES });
  expect((await agent.send({ ...UNCHECKED, attempts: 1 })).status).toBe('done');
  expect(events.filter(({ type }) => type === 'retry')).toMatchObject([{ rateLimited: true, agent: 'attempt 1' }]);
});

test('--timeout ends the whole run, and the attempts with it', async () => {
  const { agent, events } = await start(attempting({ usual: ['sleep 99'] }), { options: { timeout: 0.5 } });
  const { status, text } = await agent.send({ ...REQUEST, attempts: 2, concurrency: 1 });
  expect([status, text]).toEqual(['limit', expect.stringMatching(/--timeout.*2: unfinished/s)]);
  const [{ attempts }] = SessionView.of(events.filter((event) => 'id' in event)).past.attemptRuns;
  expect(attempts.map(({ state }) => state)).toEqual(['unfinished', 'unfinished']);
});

test('an attempt whose provider is down is marked as an outage', async () => {
  const { agent, events } = await start(() => ({ status: 401 }));
  expect((await agent.send({ ...REQUEST, attempts: 1 })).status).toBe('failed');
  expect(events.findLast((event) => event.type === 'attempt').attempt).toMatchObject({ outage: true });
});

test.each([
  ['works', 'sleep 99', 'true'],
  ['is checked', 'true', 'sleep 99'],
])('an interrupt while an attempt %s applies nothing, keeps its patch and leaves no copy', async (_, work, verify) => {
  const { agent, project, events } = await start(attempting({ usual: ['echo right > answer.txt', work] }), {
    files: FILES,
  });
  const turn = agent.send({ ...REQUEST, attempts: 2, concurrency: 1, verify });
  await vi.waitFor(() => expect(project.processes()).toContain('sleep 99'), 20_000);
  await agent.interrupt();
  expect([(await turn).status, project.read('answer.txt')]).toEqual(['interrupted', 'old\n']);
  const [{ attempts }] = SessionView.of(events.filter((event) => 'id' in event)).past.attemptRuns;
  expect(attempts.map(({ state }) => state)).toEqual(['unfinished', 'unfinished']);
  expect(project.sh(`cat ${attempts[0].patchFile}; ls ~/.local/share/tarn/copies`)).toMatch(/\+right$/);
});

test('after kill -9 the copies go, and the session has the cost and can go on', async () => {
  const { project } = await setup(
    metered((_, body) => (textIn(body).includes('Go on.') ? 'Going on.' : bash('sleep 99'))),
  );
  const child = project.start(['run', 'fix', '--attempts', '2', '--profile', 'default']);
  await vi.waitFor(() => expect(project.processes().filter((line) => line === 'sleep 99')).toHaveLength(2), 20_000);
  child.kill('SIGKILL');
  const leftOver = () => [project.sh('ls ~/.local/share/tarn/copies'), project.processes()];
  await vi.waitFor(() => expect(leftOver()).toEqual(['', []]), 10_000);

  const { agent } = await embed(project, { resume: true });
  expect((await agent.prompt('Go on.')).status).toBe('done');
  const { past, spent } = SessionView.of(await agent.send({ type: 'entries' }));
  expect(spent.usage.input).toBe(3 * USAGE.input);
  expect(past.attemptRuns[0].attempts.map(({ state }) => state)).toEqual(['unfinished', 'unfinished']);
});

test.each([
  ['too many attempts', {}, { attempts: 65 }, 'The limit is 64'],
  ['an empty task', {}, { attempts: 1, task: ' ' }, 'the task is empty'],
  ['read-only mode', { mode: 'read-only' }, { attempts: 1 }, 'read-only mode'],
])('%s is refused before anything is recorded', async (_, options, request, message) => {
  const { agent, project } = await start([], { options });
  await expect(agent.send({ ...REQUEST, ...request })).rejects.toThrow(message);
  expect(project.journalPaths()).toEqual([]);
});

test("runAttempts takes its agent's options again, and refuses a limit that the agent lacks", async () => {
  const { agent, project } = await start(writing('right'), { files: FILES, options: { maxSteps: 9 } });
  const options = { cwd: project.cwd, env: project.env, maxSteps: 9 };
  const runWith = (given) => runAttempts(agent, given, { task: 'write the answer', attempts: 1 }, () => {});
  await expect(runWith({ ...options, maxCost: 1 })).rejects.toThrow('Give these to createAgent: maxCost.');
  expect([(await runWith(options)).status, project.read('answer.txt')]).toEqual(['done', 'right\n']);
});

test('a host can still have a session adopt the patch of an agent that it ran in a copy', async () => {
  const { agent, project } = await start(writing('right'), { files: FILES });
  const inCopy = (await embed(project, { copy: 'plain' })).agent;
  const result = await inCopy.prompt('write the answer');
  const { ref } = await inCopy.send({ type: 'patch' });
  await agent.send({ type: 'adopt', task: 'write the answer', ref, from: inCopy.info.sessionId, result });
  const { past, spent } = SessionView.of(await agent.send({ type: 'entries' }));
  expect([project.read('answer.txt'), past.steps.all.length, spent.usage]).toEqual(['right\n', 3, result.usage]);
});
