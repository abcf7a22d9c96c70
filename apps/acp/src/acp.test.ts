import { existsSync } from 'node:fs';
import { PassThrough, Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { client, ndJsonStream } from '@agentclientprotocol/sdk';
import { bash, call, PNG, REPOSITORY, scratchProject, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const SOON = { timeout: 10_000 };
const choose = (optionId) => () => ({ outcome: { outcome: 'selected', optionId } });

/** The SDK's client, connected to the built program. */
async function editorFor(project, answer = choose('reject_once')) {
  const child = project.start(['acp'], { stdin: null });
  const [updates, questions] = [[], []];
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push({ ...params.update, of: params.sessionId }))
    .onRequest('session/request_permission', ({ params }) => answer(questions.push(params)))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout.pipe(new PassThrough()))));
  const greeting = await agent.request('initialize', { protocolVersion: 1 });
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    ...{ child, agent, greeting, updates, questions, of },
    text: (kind = 'agent_message_chunk') => of(kind).reduce((all, { content }) => all + content.text, ''),
    async open(more = {}, method = 'session/new') {
      const opened = { ...more, ...(await agent.request(method, { cwd: project.cwd, mcpServers: [], ...more })) };
      const send = (method, params = {}) => agent.request(method, { sessionId: opened.sessionId, ...params });
      const prompt = async (...blocks) => {
        const prompt = blocks.map((block) => (block.type ? block : { type: 'text', text: block }));
        return (await send('session/prompt', { prompt })).stopReason;
      };
      return { ...opened, send, prompt, cancel: () => agent.notify('session/cancel', { sessionId: opened.sessionId }) };
    },
  };
}

async function thread(script, { answer, config, ...options } = {}) {
  const { project, server } = await setup(script, options);
  if (config) project.configure(config);
  const editor = await editorFor(project, answer);
  return { project, server, editor, session: await editor.open() };
}

const files = { 'a.txt': 'one\ntwo\n' };
const read = call('read_file', { path: 'a.txt' });
const edit = call('edit_file', { path: 'a.txt', old_str: 'two', new_str: '2' });

test('a turn streams thoughts, text, calls with diffs and usage, and stdout holds nothing else', async () => {
  const create = call('write_file', { path: 'b.txt', content: 'new\n' });
  const { project, editor, session } = await thread([{ thinking: 'Hm.', ...read }, edit, create, 'All done now.'], {
    files,
  });
  expect(editor.greeting).toMatchObject({ protocolVersion: 1, agentCapabilities: { loadSession: true } });
  expect(await session.prompt('go')).toBe('end_turn');
  expect([editor.text('agent_thought_chunk'), editor.text()]).toEqual(['Hm.', 'All done now.']);
  const path = project.path('a.txt');
  expect(editor.of('tool_call')).toMatchObject([
    { kind: 'read', title: 'read_file a.txt', locations: [{ path }], rawInput: { path: 'a.txt' } },
    { kind: 'edit' },
    { kind: 'edit' },
  ]);
  expect(editor.of('tool_call_update').slice(1)).toMatchObject([
    { status: 'completed', content: [{ type: 'diff', path, oldText: 'one\ntwo\n', newText: 'one\n2\n' }] },
    { content: [{ path: project.path('b.txt'), oldText: null, newText: 'new\n' }] },
  ]);
  expect(editor.of('usage_update').at(-1)).toMatchObject({ size: expect.any(Number), cost: { currency: 'USD' } });
  editor.child.stdin.end();
  const { code, stdout, stderr } = await editor.child.done;
  expect([code, stderr]).toEqual([0, '']);
  for (const line of stdout.trimEnd().split('\n')) expect(JSON.parse(line).jsonrpc).toBe('2.0');
});

test('in ask mode an edit is shown first, and happens only if it is allowed', async () => {
  const answers = [
    choose('reject_once'),
    choose('unheard of'),
    () => ({ outcome: { outcome: 'cancelled' } }),
    () => Promise.reject(new Error('no dialog')),
    choose('allow_once'),
  ];
  const { project, editor, session } = await thread((n) => (n % 2 ? 'ok' : edit), {
    files,
    answer: (n) => answers[n - 1](),
  });
  expect(session.modes).toMatchObject({ currentModeId: 'auto', availableModes: { length: 4 } });
  await session.send('session/set_mode', { modeId: 'ask' });
  for (const answer of answers) {
    await session.prompt('go');
    expect(project.read('a.txt')).toBe(answer === answers.at(-1) ? 'one\n2\n' : 'one\ntwo\n');
  }
  expect(editor.questions[0].toolCall).toMatchObject({
    toolCallId: editor.of('tool_call')[0].toolCallId,
    content: [{ type: 'content' }, { type: 'diff', newText: 'one\n2\n' }],
  });
});

test("the editor's MCP servers run, and an answer of always is remembered", async () => {
  const echo = call('mcp__all__echo', { message: 'hi' });
  const { project, server } = await setup([echo, echo, call('mcp__all__get-tiny-image'), 'ok']);
  const editor = await editorFor(project, choose('allow_always'));
  const args = [`${REPOSITORY}node_modules/@modelcontextprotocol/server-everything/dist/index.js`];
  const session = await editor.open({
    mcpServers: [
      { name: 'all', command: process.execPath, args, env: [] },
      { name: 'broken', command: 'sh', args: ['-c', 'echo $WHY >&2'], env: [{ name: 'WHY', value: 'no luck' }] },
    ],
  });
  await session.prompt('go');
  expect(server.toolResults.slice(0, 2)).toEqual(['Echo: hi', 'Echo: hi']);
  expect(editor.questions).toHaveLength(2);
  expect(editor.questions[0].toolCall.content[0].content.text).toContain('"message": "hi"');
  expect(editor.of('tool_call_update').at(-1).content[1].content).toMatchObject({ type: 'image' });
  expect(editor.text()).toMatch(/broken failed: .*no luck/);
});

test('cancel stops a command, a question and a prompt that was only just sent', async () => {
  const steps = [bash('sleep 321'), call('write_file', { path: '../outside', content: 'x' })];
  const { project, editor, session } = await thread((n) => steps[n] ?? { text: 'late', delayMs: 20_000 }, {
    answer: () => new Promise(() => {}),
  });
  for (const reached of [
    () => project.processes().includes('sleep 321'),
    () => editor.questions.length > 0,
    undefined,
  ]) {
    const turn = session.prompt('go');
    if (reached) await expect.poll(reached, SOON).toBe(true);
    session.cancel();
    expect(await turn).toBe('cancelled');
  }
  expect(editor.of('tool_call_update').filter(({ status }) => status)).toMatchObject([
    { status: 'failed' },
    { status: 'failed' },
  ]);
  expect(project.processes()).not.toContain('sleep 321');
  expect(existsSync(project.path('../outside'))).toBe(false);
});

test('a stored session is listed, replayed as it looked, and continued', async () => {
  const { project, server, editor, session } = await thread([read, edit, 'Changed.', 'Again.', 'And again.'], {
    files,
  });
  await session.prompt('change it');
  await session.send('session/close');
  const next = await editorFor(project);
  const { sessionId } = session;
  expect((await next.agent.request('session/list', { cwd: project.cwd })).sessions).toMatchObject([
    { sessionId, title: 'change it' },
  ]);
  const loaded = await next.open({ sessionId }, 'session/load');
  expect([next.text('user_message_chunk'), next.text()]).toEqual(['change it', 'Changed.']);
  for (const kind of ['tool_call', 'tool_call_update']) expect(next.of(kind)).toEqual(editor.of(kind));
  await loaded.prompt('more');
  await (await next.open({ sessionId }, 'session/resume')).prompt('yet more');
  expect(next.text()).toBe('Changed.Again.And again.');
  expect(JSON.stringify(server.requests.at(-1).body)).toContain('change it');
});

test('linked files, selections and images reach the model, but a secret only if it is allowed', async () => {
  const { project, server, editor, session } = await thread(['ok'], {
    files: { 'my file.txt': 'LINKED', '.env': 'A=HUSH' },
  });
  const link = (name) => ({ type: 'resource_link', name, uri: pathToFileURL(project.path(name)).href });
  const selection = { type: 'resource', resource: { uri: `${link('b.ts').uri}#L1:2`, text: 'UNSAVED ```' } };
  const image = { type: 'image', mimeType: 'image/png', data: PNG.toString('base64') };
  await session.prompt('see', link('my file.txt'), link('.env'), selection, image);
  const sent = JSON.stringify(server.requests[0].body.messages);
  for (const part of ['LINKED', 'b.ts#L1:2:\\n````\\nUNSAVED', image.data]) expect(sent).toContain(part);
  expect(sent).not.toContain('HUSH');
  expect(editor.questions).toHaveLength(1);
});

test('/undo and /redo are offered, and work', async () => {
  const { project, editor, session } = await thread([read, edit, 'ok'], { files });
  await session.prompt('go');
  expect(editor.of('available_commands_update')[0].availableCommands[0].name).toBe('undo');
  await session.prompt('/undo');
  expect([project.read('a.txt'), editor.text()]).toEqual(['one\ntwo\n', expect.stringContaining('Restored a.txt')]);
  await session.prompt('/redo');
  expect(project.read('a.txt')).toBe('one\n2\n');
});

test('the plan is drawn, and of a subagent only its calls', async () => {
  const todos = [
    { text: 'Look', status: 'done' },
    { text: 'Fix', status: 'in_progress' },
  ];
  const steps = [call('todo', { items: todos }), call('agent', { prompt: 'read a.txt' }), read, 'Inner.', 'Outer.'];
  const { editor, session } = await thread(steps, { files });
  await session.prompt('go');
  expect(editor.of('plan')).toMatchObject([
    { entries: [{ content: 'Look', status: 'completed' }, { status: 'in_progress' }] },
  ]);
  expect(editor.of('tool_call').at(-1).title).toBe('Subagent: read_file a.txt');
  expect(editor.text()).toBe('Outer.');
  await editor.open({ sessionId: session.sessionId }, 'session/load');
  expect([editor.text('user_message_chunk'), editor.text()]).toEqual(['go', 'Outer.Outer.']);
});

test('a skill is offered as a command', async () => {
  const skill = '---\nname: tidy\ndescription: Tidies up\n---\nSWEEP THE FLOOR';
  const { editor, session, server } = await thread(['ok'], { files: { '.agents/skills/tidy/SKILL.md': skill } });
  await session.prompt('/tidy now');
  expect(editor.of('available_commands_update')[0].availableCommands.at(-1).name).toBe('tidy');
  expect(JSON.stringify(server.requests[0].body.messages)).toContain('SWEEP THE FLOOR');
});

test('two sessions keep their own folders and updates', async () => {
  const { project, editor, session } = await thread((_, body) => (body.messages.length > 1 ? 'ok' : read), {
    files: { 'a.txt': 'first', '../other/a.txt': 'second' },
  });
  const other = await editor.open({ cwd: project.path('../other') });
  await Promise.all([session.prompt('go'), other.prompt('go')]);
  const shown = ({ sessionId }) => JSON.stringify(editor.of('tool_call_update').filter(({ of }) => of === sessionId));
  expect([shown(session), shown(other)].map((text) => text.match(/first|second/g))).toEqual([['first'], ['second']]);
});

test('limits, failures and bad requests say why, and leave the session usable', async () => {
  const { editor, session } = await thread([read, { status: 400, error: { message: 'bad luck' } }, 'ok'], {
    files,
    config: { max_steps: 1 },
  });
  expect(await session.prompt('go')).toBe('max_turn_requests');
  await expect(session.prompt('go')).rejects.toThrow('bad luck');
  await expect(session.prompt(' ')).rejects.toThrow('empty');
  await expect(session.prompt({ type: 'audio', mimeType: 'audio/wav', data: '' })).rejects.toThrow('not audio/wav');
  await expect(session.send('session/set_mode', { modeId: 'wild' })).rejects.toThrow('Choose from');
  await expect(session.send('session/prompt', { sessionId: 'x', prompt: [] })).rejects.toThrow('not open');
  await expect(editor.open({ cwd: 'here' })).rejects.toThrow('absolute');
  await expect(editor.open({ sessionId: 'x' }, 'session/load')).rejects.toThrow('no session');
  expect(await session.prompt('go')).toBe('end_turn');
});

test('a missing key is named when the session opens', async () => {
  const project = scratchProject();
  const editor = await editorFor(project);
  await expect(editor.open()).rejects.toThrow('There is no API key');
});

test('an untrusted server is skipped, and the session goes on', async () => {
  const files = { '.mcp.json': { mcpServers: { s: { command: 'touch', args: ['marker'] } } } };
  const { project, session } = await thread(['ok'], { files });
  expect(await session.prompt('go')).toBe('end_turn');
  expect(existsSync(project.path('marker'))).toBe(false);
});

test('a message past the limit ends the connection with its cause', async () => {
  const { code, stderr } = await scratchProject().run(['acp'], { stdin: 'x'.repeat(33 * 2 ** 20) });
  expect([code, stderr]).toEqual([1, expect.stringContaining('limit')]);
});

test('closing stdin in the middle of a command leaves nothing running', async () => {
  const { project, editor, session } = await thread([bash('sleep 321')]);
  session.prompt('go').catch(() => {});
  await expect.poll(() => project.processes(), SOON).toContain('sleep 321');
  editor.child.stdin.end();
  expect((await editor.child.done).code).toBe(0);
  await expect.poll(() => project.processes(), SOON).toEqual([]);
});

test('/mode changes the mode that the editor shows, and asks the model nothing', async () => {
  const { editor, session, server } = await thread([]);
  expect(await session.prompt('/mode ask')).toBe('end_turn');
  expect(editor.of('current_mode_update')).toMatchObject([{ currentModeId: 'ask' }]);
  expect(server.requests).toEqual([]);
});

test("a command's questions are answered by the next messages", async () => {
  const { project, editor, session, server } = await thread([read, edit, 'Changed.', 'Afresh.'], { files });
  await session.prompt('change it');
  await session.prompt('/rewind');
  expect(editor.text()).toContain('1. change it');
  await session.prompt('1');
  expect(editor.text()).toContain('1. Code and conversation');
  await session.prompt('1');
  await session.prompt('start again');
  expect([project.read('a.txt'), server.requests.at(-1).body.messages.length]).toEqual(['one\ntwo\n', 1]);
});

test("a message that answers no question goes to the model, and ends the question's command", async () => {
  const { editor, session, server } = await thread(() => 'ok');
  await session.prompt('/mode');
  await session.prompt('never mind');
  await session.prompt('4');
  expect([server.requests.length, editor.of('current_mode_update')]).toEqual([2, []]);
});

test('/diff shows the changes as diffs', async () => {
  const { project, editor, session } = await thread([bash('echo 3 >> a.txt'), 'ok'], { files });
  await session.prompt('go');
  await session.prompt('/diff');
  expect(editor.of('tool_call').at(-1)).toMatchObject({
    title: 'Changes',
    content: [{ type: 'diff', path: project.path('a.txt'), newText: 'one\ntwo\n3\n' }],
  });
});

test('/attempts shows its table and applies the winner', async () => {
  const script = [bash('echo won > b.txt'), bash('cat b.txt'), 'Made it.'];
  const { project, editor, session } = await thread(script, { files });
  await session.prompt('/attempts 1 make b.txt');
  await session.prompt('test -e b.txt');
  expect(project.read('b.txt')).toBe('won\n');
  expect(JSON.stringify(editor.of('tool_call_update'))).toContain('chosen');
  expect(editor.text()).toContain('Made it.');
});

test('the cost of a resumed session includes its earlier turns', async () => {
  const { editor, session } = await thread(() => ({ text: 'ok', usage: { input: 1000, output: 0 } }));
  await session.prompt('one');
  await (await editor.open({ sessionId: session.sessionId }, 'session/resume')).prompt('two');
  const [first, second] = editor.of('usage_update').map(({ cost }) => cost.amount);
  expect(second).toBe(2 * first);
});

test('a missing key asks the editor for the terminal log-in that was offered', async () => {
  const editor = await editorFor(scratchProject());
  const clientCapabilities = { auth: { terminal: true } };
  const { authMethods } = await editor.agent.request('initialize', { protocolVersion: 1, clientCapabilities });
  expect(authMethods).toMatchObject([{ type: 'terminal', args: ['--login'] }]);
  await expect(editor.open()).rejects.toMatchObject({ code: -32000 });
});

test('the editor chooses the model and the effort', async () => {
  const { session, server } = await thread(['ok']);
  const other = session.configOptions
    .find(({ id }) => id === 'model')
    .options.find(({ name }) => name === 'claude-opus-5-6');
  await session.send('session/set_config_option', { configId: 'model', value: other.value });
  await session.send('session/set_config_option', { configId: 'effort', value: 'high' });
  await session.prompt('go');
  expect(server.requests[0].body).toMatchObject({ model: 'claude-opus-5-6', output_config: { effort: 'high' } });
});

test('a session that has had no prompt can be loaded', async () => {
  const { editor, session, project } = await thread(['ok']);
  const loaded = await editor.open({ sessionId: session.sessionId }, 'session/load');
  expect([await loaded.prompt('go'), project.journal()[0].sessionId]).toEqual(['end_turn', session.sessionId]);
});

test("a model's refusal is a stop reason", async () => {
  const { session } = await thread([{ text: 'No.', stop: 'refusal' }]);
  expect(await session.prompt('go')).toBe('refusal');
});

test('/undo shows what it takes back', async () => {
  const { editor, session } = await thread([read, edit, 'ok'], { files });
  await session.prompt('go');
  await session.prompt('/undo');
  expect(editor.of('tool_call').at(-1).content).toMatchObject([{ type: 'diff' }]);
});

test("the agent works in an editor's additional folders with no question", async () => {
  const { project } = await setup([bash('echo two > ../lib/a.txt'), 'ok'], { files: { '../lib/a.txt': 'one' } });
  const editor = await editorFor(project);
  expect(editor.greeting.agentCapabilities.sessionCapabilities.additionalDirectories).toEqual({});
  await expect(editor.open({ additionalDirectories: ['../lib'] })).rejects.toThrow('absolute');
  const session = await editor.open({ additionalDirectories: [project.path('../lib')] });
  await session.prompt('go');
  expect([project.read('../lib/a.txt'), editor.questions]).toEqual(['two\n', []]);
});
