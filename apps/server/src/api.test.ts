import { once } from 'node:events';
import { get, request } from 'node:http';
import { json as readJson } from 'node:stream/consumers';
import { bash, call, FAILING_TEST, FAKE_KEY, scratchProject } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { served, serveIn } from '../test/served.ts';

const WRITE = call('write_file', { path: 'a.txt', content: 'hello\n' });

/** Reads a stream's events up to and including the next of a type. */
function reading(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let buffer = '';
  const until = async (type) => {
    const events = [];
    while (events.at(-1)?.type !== type) {
      const end = buffer.indexOf('\n\n');
      if (end >= 0) {
        events.push(JSON.parse(buffer.slice('data: '.length, end)));
        buffer = buffer.slice(end + 2);
      } else {
        const { value, done } = await reader.read();
        if (done) throw new Error(`The stream ended without ${type}: ${JSON.stringify(events)}`);
        buffer += value;
      }
    }
    return events;
  };
  return { until, reader, id: response.headers.get('tarn-session') };
}

test('POST /chat does the work, gives the result record and continues a session', async () => {
  const { json, project, server } = await served([...FAILING_TEST.script, 'Again.'], { files: FAILING_TEST.files });
  const result = await json('/chat', { message: 'fix the failing test' });
  expect(result).toMatchObject({ type: 'result', status: 'done', steps: 6, denied: [] });
  expect(project.read('src/sum.js')).toContain('a + b');

  const { sessionId } = result;
  expect(await json('/chat', { message: 'more', sessionId })).toMatchObject({ text: 'Again.', sessionId });
  expect(JSON.stringify(server.requests.at(-1).body)).toContain('fix the failing test');
  expect(await json('/sessions')).toMatchObject([{ sessionId, title: 'fix the failing test', state: 'idle' }]);
  expect(await json(`/sessions/${sessionId}`)).toEqual(project.journal());
  expect(await json('/tools')).toContainEqual(expect.objectContaining({ name: 'bash' }));
});

test('POST /chat has nobody to ask, so it denies and ends as blocked', async () => {
  const { json, project } = await served([WRITE, 'I could not.'], { args: ['--mode', 'ask'] });
  expect(await json('/chat', { message: 'go' })).toMatchObject({ status: 'blocked', denied: [{ tool: 'write_file' }] });
  expect(() => project.read('a.txt')).toThrow();
});

test('a stream carries the turn, and a client that comes back finds the open question', async () => {
  const { api, project } = await served([WRITE, `Done, ${FAKE_KEY}.`], { args: ['--mode', 'ask'] });
  const response = await api('/chat/stream', { message: 'go' });
  expect(response.headers.get('content-type')).toContain('text/event-stream');
  const { until, reader, id } = reading(response);
  const events = await until('approval_request');
  expect(events[0]).toMatchObject({ type: 'session', sessionId: id });
  expect(events.flatMap((event) => event.id ?? [])).toEqual(project.journal().map((entry) => entry.id));
  await reader.cancel();

  const again = reading(await api(`/sessions/${id}/events?after=1`));
  const [{ entries, activity }] = await again.until('state');
  expect(entries[0].id).toBe(2);
  expect(activity).toMatchObject({ running: true, approvals: [events.at(-1)] });
  expect((await api('/chat', { message: 'meanwhile', sessionId: id })).status).toBe(409);
  expect((await api(`/sessions/${id}/approvals`, { callId: 'other', allow: true })).status).toBe(409);

  await api(`/sessions/${id}/approvals`, { callId: events.at(-1).callId, allow: true });
  expect((await again.until('state')).at(-1)).toMatchObject({ entries: [], activity: { approvals: [] } });
  const result = (await again.until('result')).at(-1);
  expect(result.status).toBe('done');
  expect(result.text).not.toContain(FAKE_KEY);
  expect((await again.reader.read()).done).toBe(true);
  expect(project.read('a.txt')).toBe('hello\n');
});

test('interrupt ends a running command, and so does stopping the server', async () => {
  const { api, project, child } = await served(() => bash('echo started; sleep 987'));
  const sleeping = () => project.processes().includes('sleep 987');
  const { until, id } = reading(await api('/chat/stream', { message: 'go' }));
  await expect.poll(sleeping, { timeout: 10_000 }).toBe(true);
  await api(`/sessions/${id}/interrupt`, {});
  expect((await until('result')).at(-1).status).toBe('interrupted');
  await expect.poll(sleeping, { timeout: 10_000 }).toBe(false);

  await api('/chat/stream', { message: 'again', sessionId: id });
  await expect.poll(sleeping, { timeout: 10_000 }).toBe(true);
  child.kill('SIGINT');
  await child.done;
  await expect.poll(sleeping, { timeout: 10_000 }).toBe(false);
});

test('only a few idle sessions are held, and one that was closed goes on', async () => {
  const { json } = await served(() => 'ok');
  const ids = [];
  for (let n = 0; n < 5; n++) ids.push((await json('/chat', { message: `task ${n}` })).sessionId);
  expect((await json('/sessions')).map(({ state }) => state)).toEqual(['idle', 'idle', 'idle', 'idle', 'closed']);
  expect(await json('/chat', { message: 'more', sessionId: ids[0] })).toMatchObject({ status: 'done' });
});

test('a job, and a permission for this session, outlast the closing of idle sessions', async () => {
  const script = [bash('sleep 986', { background: true }), 'Started.', WRITE, 'Written.', 'ok', 'ok', 'ok', 'ok'];
  const { api, json, project } = await served([...script, WRITE, 'Written again.'], { args: ['--mode', 'ask'] });
  const { sessionId: withJob } = await json('/chat', { message: 'start it' });
  const { until, id: withPermission } = reading(await api('/chat/stream', { message: 'write it' }));
  const { callId } = (await until('approval_request')).at(-1);
  await api(`/sessions/${withPermission}/approvals`, { callId, allow: true, always: true });
  await until('result');
  for (let n = 0; n < 4; n++) await json('/chat', { message: `task ${n}` });
  const states = (await json('/sessions')).map(({ sessionId, state }) => [sessionId, state]);
  expect(Object.fromEntries(states)).toMatchObject({ [withJob]: 'idle', [withPermission]: 'closed' });
  expect(project.processes()).toContain('sleep 986');

  project.sh('rm a.txt');
  await json('/chat', { message: 'again', sessionId: withPermission, approvals: true });
  expect(project.read('a.txt')).toBe('hello\n');
});

test('a terminal undoes and continues a session that the server holds idle, but not one that it runs', async () => {
  const job = bash('sleep 985', { background: true });
  const { api, json, project, server } = await served([
    WRITE,
    'Done.',
    job,
    'Started.',
    'Continued.',
    { fault: 'pings' },
  ]);
  const { sessionId } = await json('/chat', { message: 'go' });
  expect((await project.run(['undo'])).code).toBe(0);
  expect(project.sh('ls')).toBe('');

  await json('/chat', { message: 'start it', sessionId });
  const { code, stdout, stderr } = await project.run(['-c', '-p', 'from the terminal']);
  expect([code, stdout.trim()]).toEqual([0, 'Continued.']);
  expect(stderr).toContain('That ended 1 job: sleep 985');

  await api('/chat/stream', { message: 'more', sessionId });
  await expect.poll(() => server.requests.length).toBe(6);
  expect(JSON.stringify(server.requests.at(-1).body)).toContain('from the terminal');
  expect((await project.run(['undo'])).stderr).toContain('open in another Tarn');
});

test('a client that offers to upgrade to HTTP/2 is served as any other', async () => {
  const { url } = await served(['ok']);
  const headers = {
    authorization: `Bearer ${url.searchParams.get('token')}`,
    connection: 'Upgrade, HTTP2-Settings',
    upgrade: 'h2c',
  };
  const [response] = await once(
    request(`${url.origin}/chat`, { method: 'POST', headers }).end('{"message":"go"}'),
    'response',
  );
  expect(await readJson(response)).toMatchObject({ status: 'done' });
});

test("a page's socket needs the token, the Host and the Origin too", async () => {
  const { url, json } = await served([]);
  const { sessionId } = await json('/sessions', {});
  const address = `ws://${url.host}/watch?session=${sessionId}&${url.searchParams}`;
  const firstMessage = async (address, options?) =>
    String(await once(new WebSocket(address, options), 'message').catch(String));
  expect(await firstMessage(address)).toContain('"state"');
  expect(await firstMessage(`${address}0`)).toContain('401');
  expect(await firstMessage(address, { origin: 'http://site.example' })).toContain('403');
  expect(await firstMessage(address, { headers: { host: 'site.example' } })).toContain('403');
});

test('the token, the Host and the Origin are checked', async () => {
  const { api, url, server } = await served([]);
  expect(url.hostname).toBe('127.0.0.1');
  expect((await fetch(url)).status).toBe(200);
  for (const path of ['/', '/?token=wrong', '/tools', `/sessions${url.search}`])
    expect((await fetch(url.origin + path)).status).toBe(401);
  expect((await api('/chat', { message: 'go' }, { authorization: 'Bearer wrong' })).status).toBe(401);
  for (const origin of ['http://site.example', 'null', 'http://127.0.0.1:1'])
    expect((await api('/chat', { message: 'go' }, { origin })).status).toBe(403);
  expect((await api('/tools', undefined, { origin: url.origin })).status).toBe(200);

  const withHost = (host) =>
    new Promise((resolve) => get(url, { headers: { host } }, (r) => resolve(r.resume().statusCode)));
  expect(await withHost(`localhost.site.example:${url.port}`)).toBe(403);
  expect(await withHost('localhost:9000')).toBe(200);
  expect(server.requests).toEqual([]);
});

test('bad requests are refused with their cause', async () => {
  const { api, json } = await served(['ok']);
  for (const [path, body, status, cause] of [
    ['/chat', '{"message":', 400, 'must be JSON'],
    ['/chat', Buffer.from('{"message":"caf\xe9"}', 'latin1'), 400, 'UTF-8'],
    ['/chat', { message: ' ' }, 400, 'empty'],
    ['/chat', { message: 'go', session_id: 'x' }, 400, 'session_id'],
    ['/chat/stream', { message: 'go', sessionId: '../x' }, 400, 'not a session id'],
    ['/chat', { message: 'go', sessionId: 'gone' }, 404, 'no session "gone"'],
    ['/sessions/gone/events', undefined, 404, 'no session "gone"'],
    ['/sessions/gone/interrupt', {}, 409, 'No turn is running'],
    ['/chat', undefined, 404, 'no GET /chat'],
  ]) {
    const response = await api(path, body);
    expect([response.status, (await response.json()).error]).toEqual([status, expect.stringContaining(cause)]);
  }
  expect((await json('/chat', '\ufeff{\r\n"message": "go"\r\n}\r\n')).status).toBe('done');
  expect((await api('/chat', { message: 'x'.repeat(11 * 2 ** 20) })).status).toBe(413);
});

test('it starts without a key and says so, but not on a port that is taken', async () => {
  const project = scratchProject();
  const { json, url } = await serveIn(project);
  expect((await json('/info')).warnings.join()).toContain('no API key');
  expect((await json('/chat', { message: 'go' })).error).toContain('no API key');
  const second = await project.run(['serve', '--port', url.port]);
  expect([second.code, second.stderr]).toEqual([2, expect.stringContaining(`Cannot use port ${url.port}`)]);
});

test('opening a session again does not renew its budget', async () => {
  const { json } = await served(() => ({ text: 'ok', usage: { input: 400_000, output: 0 } }), {
    args: ['--max-cost', '0.5'],
  });
  const { sessionId } = await json('/chat', { message: 'one' });
  await json(`/sessions/${sessionId}/close`, {});
  expect(await json('/chat', { message: 'two', sessionId })).toMatchObject({ status: 'limit', steps: 0 });
});

test('a command opens a closed session and gives its answer', async () => {
  const { json, project } = await served([WRITE, 'Done.']);
  const { sessionId } = await json('/chat', { message: 'go' });
  await json(`/sessions/${sessionId}/close`, {});
  const { answer } = await json(`/sessions/${sessionId}/commands`, { type: 'undo' });
  expect([answer.restored[0].path, project.sh('ls')]).toEqual(['a.txt', '']);
});

test('commands that are malformed, or that the server must track, are refused', async () => {
  const { api, json } = await served([]);
  const { sessionId } = await json('/sessions', {});
  for (const [command, cause] of [
    [{ type: 'charge', usd: -100 }, 'only by itself'],
    [{ type: 'prompt', text: 'go' }, 'only by itself'],
    [{ type: 'set_mode', mode: 'wild' }, 'read-only'],
  ]) {
    const response = await api(`/sessions/${sessionId}/commands`, command);
    expect([response.status, (await response.json()).error]).toEqual([400, expect.stringContaining(cause)]);
  }
});

test('a mode and a model that were chosen outlast the closing of their session', async () => {
  const { json } = await served(['ok']);
  const { sessionId } = await json('/chat', { message: 'go' });
  const send = (command) => json(`/sessions/${sessionId}/commands`, command);
  await send({ type: 'set_mode', mode: 'read-only' });
  await send({ type: 'set_model', model: 'claude-haiku-4-5' });
  await json(`/sessions/${sessionId}/close`, {});
  expect((await send({ type: 'info' })).answer).toMatchObject({ mode: 'read-only', model: 'claude-haiku-4-5' });
});

test('attempts that are refused give the cause, and leave the session usable', async () => {
  const { json } = await served(['ok']);
  const { sessionId } = await json('/sessions', {});
  const { answer } = await json(`/sessions/${sessionId}/commands`, { type: 'attempts', task: 'go', attempts: 1000 });
  expect(answer).toMatchObject({ status: 'failed', text: expect.stringContaining('limit') });
  expect(await json('/chat', { message: 'go', sessionId, approvals: true })).toMatchObject({ status: 'done' });
});
