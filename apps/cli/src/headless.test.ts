import { execFile } from 'node:child_process';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { Durable, Live } from '@tarn/core/protocol';
import {
  bash,
  call,
  FAILING_TEST,
  jsonLines,
  onTerminal,
  PNG,
  scratchProject,
  setup,
  useOwnCodeCache,
  WIRES,
} from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';

const firstPrompt = (server) => server.requests[0].body.messages[0].content[0].text;
const shell = (project, line) =>
  promisify(execFile)('bash', ['-c', `tarn() { node ${project.bin} "$@"; }; ${line}`], {
    cwd: project.cwd,
    env: project.env,
    maxBuffer: 1e8,
  });

describe('tarn -p', () => {
  test.each(WIRES)('fixes the failing test on %s', async (provider) => {
    const { server, project } = await setup(FAILING_TEST.script, { provider, files: FAILING_TEST.files });
    const { code, stdout, stderr } = await project.run(['-p', 'fix the failing test']);
    expect([code, stdout]).toEqual([0, 'Fixed: `sum` subtracted instead of adding.\n']);
    expect(stderr).toContain('* edit_file src/sum.js\n    +1 -1');
    expect(server.toolResults).toEqual(
      [/fail 1/, /src\/sum.js\n1:/, /a - b/, /Edited/, /pass 1/].map((p) => expect.stringMatching(p)),
    );
    expect(readdirSync(project.cwd).sort()).toEqual(['package.json', 'src', 'sum.test.js']);
  });

  test('tells the model its surroundings, in a small first request', async () => {
    const { server, project } = await setup(['ok'], {
      files: { ...FAILING_TEST.files, '.git/HEAD': 'ref: refs/heads/topic\n' },
    });
    await project.run(['-p', 'hi']);
    const [{ body, bytes }] = server.requests;
    for (const fact of [project.cwd, 'branch: topic', 'src/', 'node --test'])
      expect(body.system[0].text).toContain(fact);
    expect(bytes).toBeLessThan(10_000);
  });

  test.each([
    [['-p', 'tools'], '', 'tools'],
    [['-p', 'never', 'run', 'it'], '', 'never run it'],
    [['-p', '--max-steps', '3', 'two', 'words'], '', 'two words'],
    [['-p', '- a list\n- of things'], '', '- a list\n- of things'],
    [['-p', 'explain'], '\ufeffpiped\n', 'explain\n\npiped'],
    [['-p'], 'only piped', 'only piped'],
  ])('%j with stdin %j', async (args, stdin, prompt) => {
    const { server, project } = await setup(['ok']);
    await project.run(args, { stdin });
    expect(firstPrompt(server)).toBe(prompt);
  });

  test('goes on without a silent stdin, unless told to wait', async () => {
    const { server, project } = await setup(['ok', 'ok']);
    const patient = project.start(['-p', 'wait', '--stdin'], { stdin: null });
    expect(await project.run(['-p', 'hi'], { stdin: null })).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('--stdin'),
    });
    patient.stdin.end('late');
    await patient.done;
    expect(server.requests.map(({ body }) => body.messages[0].content[0].text)).toEqual(['hi', 'wait\n\nlate']);
  });

  test("commands see neither the project's .env nor settings of Tarn's", async () => {
    const { server, project } = await setup(
      [bash('echo "${DB_URL-unset} ${NODE_ENV-unset} ${NODE_OPTIONS-unset}"'), 'ok'],
      { files: { '.env': 'DB_URL=x' } },
    );
    await project.run(['-p', 'hi']);
    expect(server.toolResults).toEqual(['unset unset unset']);
  });

  test("the model's text cannot drive the terminal", async () => {
    const evil = 'a\x1b]52;c;eA==\x07\x1b[2J\rb\x9b';
    const { project } = await setup([{ text: evil, ...bash(`# ${evil}`) }, evil]);
    const { stdout, stderr } = await project.run(['-p', 'hi']);
    expect(stdout).toBe('ab\n');
    expect(stderr).not.toMatch(/[\x1b\r\x9b]/);
  });

  test('--working-dir moves the work, but not the search for a configuration', async () => {
    const { server, project } = await setup(() => bash('pwd'), {
      files: { 'sub/f': '', 'trae_config.json': { max_steps: 2 } },
    });
    expect((await project.run(['--working-dir', 'sub', '-p', 'hi'])).code).toBe(3);
    expect(server.toolResults).toEqual([project.path('sub')]);
  });
});

describe('a retired model', () => {
  const flags = ['-p', 'hi', '--model', 'claude-sonnet-4-20250514'];

  test("is refused at its vendor's address, with its successor's name", async () => {
    const { project, server } = await setup([]);
    // The proxy keeps a request on this machine, should one be sent.
    const env = { ANTHROPIC_BASE_URL: undefined, HTTPS_PROXY: server.url };
    const { code, stderr } = await project.run(flags, { env });
    expect([code, stderr]).toEqual([2, expect.stringContaining('claude-sonnet-5-6')]);
  });

  test('is used as it is, with its temperature, at another address', async () => {
    const { project, server } = await setup(['ok'], { entry: { temperature: 0.5 } });
    expect((await project.run(flags)).code).toBe(0);
    expect(server.requests[0].body).toMatchObject({ model: 'claude-sonnet-4-20250514', temperature: 0.5 });
  });
});

describe('results', () => {
  const costly = (n) => ({ ...bash(`echo ${n}`), usage: { input: 200_000, output: 0 } });
  test.each([
    ['a 401', [{ status: 401 }], [], 1, { status: 'failed', outage: true }],
    ['an unknown session', [], ['--resume', 'nope'], 2, { status: 'failed', sessionId: null }],
    ['a 500 that recovers', [{ status: 500 }, 'ok'], [], 0, { status: 'done', text: 'ok', steps: 1 }],
    ['a bad flag', [], ['--max-steps', 'x'], 2, { text: expect.stringContaining('whole number') }],
    ['an unknown provider', [], ['--provider', 'x'], 2, { text: expect.stringContaining('openrouter') }],
    ['a missing folder', [], ['--working-dir', 'x'], 2, { text: expect.stringContaining('does not exist') }],
    ['the step limit', costly, ['--max-steps', '2'], 3, { status: 'limit', steps: 2 }],
    ['the cost limit', costly, ['--max-cost', '1'], 3, { status: 'limit', steps: 3 }],
    ['a denial', [bash('touch x'), 'ok'], ['--mode', 'ask'], 4, { status: 'blocked', denied: [{ tool: 'bash' }] }],
  ])('%s', async (_, script, flags, code, fields) => {
    const { project } = await setup(script);
    const run = await project.run([...flags, '-p', 'hi', '--output', 'json']);
    const record = JSON.parse(run.stdout);
    const keys = ['type', 'status', 'text', 'sessionId', 'steps', 'usage', 'costUsd', 'denied'];
    expect(Object.keys(record)).toEqual('outage' in fields ? [...keys, 'outage'] : keys);
    expect([run.code, record]).toMatchObject([code, fields]);
  });

  test('a prompt that starts with the name of a format does not choose that format', async () => {
    const { project } = await setup([]);
    const { code, stdout, stderr } = await project.run(['json', 'is', 'invalid']);
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toContain('The chat needs a terminal');
  });

  test("stream-json gives the protocol's events up to the result, even after a failure", async () => {
    const { project } = await setup([{ thinking: 'hm', text: 'a', ...bash('true') }, { status: 400 }]);
    const events = jsonLines((await project.run(['-p', 'hi', '--output=stream-json'])).stdout);
    for (const event of events) Durable.or(Live).parse(event);
    expect(events.map(({ type }) => type).join(' ')).toBe(
      'context user step_start reasoning_delta text_delta reply summary tool_call tool_result step_start result',
    );
  });

  test('with no key, it says how to set one', async () => {
    expect(await scratchProject().run(['-p', 'hi'])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/export ANTHROPIC_API_KEY.*tarn demo/s),
    });
  });

  test('a signal while stdin is awaited still gives the record', async () => {
    const { project } = await setup([]);
    const child = project.start(['-p', '--output', 'json'], { stdin: null });
    // More than a pipe holds, so the write ends only once Tarn is reading.
    await new Promise((resolve) => child.stdin.write('x'.repeat(1e6), resolve));
    child.kill('SIGINT');
    const { code, stdout } = await child.done;
    expect([code, JSON.parse(stdout).status]).toEqual([130, 'interrupted']);
  });

  test('a large result reaches a slow reader whole', async () => {
    const { project } = await setup(['x'.repeat(1e6)]);
    const { stdout } = await shell(project, 'tarn -p hi --output json </dev/null | (sleep 2; cat)');
    expect(JSON.parse(stdout).text).toHaveLength(1e6);
  });

  test('a reader that leaves ends the run quietly', async () => {
    const { project } = await setup([bash('while :; do echo $RANDOM; sleep .05; done')]);
    const { stdout, stderr } = await shell(project, 'tarn -p hi --output stream-json </dev/null | head -1');
    expect([jsonLines(stdout).length, stderr, project.processes()]).toEqual([1, '', []]);
  });
});

describe('no child outlives Tarn', () => {
  const children = (last) => [
    bash('sleep 91', { background: true }),
    bash("trap '' HUP TERM; sleep 92", { background: true, tty: true }),
    bash('(setsid sleep 93 >/dev/null 2>&1 &); env -i HOME=$HOME sleep 94 >/dev/null 2>&1 &'),
    last,
  ];

  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 130],
    ['SIGHUP', 130],
    ['SIGKILL', null],
  ])('after %s', async (signal, code) => {
    const { project } = await setup(children(bash("trap '' TERM; sleep 95")));
    const child = project.start(['-p', 'hi']);
    await vi.waitFor(
      () => expect(project.processes().filter((line) => line.startsWith('sleep 9'))).toHaveLength(5),
      10_000,
    );
    child.kill(signal);
    expect((await child.done).code).toBe(code);
    await vi.waitFor(() => expect([project.processes(), readdirSync(project.env.TMPDIR)]).toEqual([[], []]), 5000);
  });

  test('after a normal end', async () => {
    const { project } = await setup(children('ok'));
    expect((await project.run(['-p', 'hi'])).code).toBe(0);
    await vi.waitFor(() => expect(project.processes()).toEqual([]));
  });
});

describe('tarn run', () => {
  const editor = (input) => call('str_replace_based_edit_tool', input);
  const done = call('task_done', { summary: 'All done.' });
  const create = editor({ command: 'create', path: 'f', file_text: 'a\n' });

  test("works with Trae's tools and flags until task_done", async () => {
    const thought = {
      thought: 'Plan.',
      thought_number: 2,
      total_thoughts: 1,
      next_thought_needed: false,
      branch_from_thought: 1,
      branch_id: 'b',
    };
    const { server, project } = await setup(
      [
        call('sequentialthinking', thought),
        create,
        create,
        editor({ command: 'insert', path: 'f', insert_line: 1, new_str: 'b' }),
        editor({ command: 'str_replace', path: 'f', old_str: 'a\n' }),
        editor({ command: 'view', path: 'f', view_range: [1, -1] }),
        editor({ command: 'view', path: '.' }),
        'I think that is all.',
        bash('cat f'),
        done,
      ],
      { provider: 'openai', files: { '.hidden': '', 'a/b/c': '' } },
    );
    expect(await project.run(['run', 'do it', '-p', 'openai', '-m', 'gpt-6-luna'], { stdin: null })).toMatchObject({
      code: 0,
      stdout: 'All done.\n',
    });
    expect(server.requests[0].body.tools.map(({ name }) => name)).toEqual([
      'str_replace_based_edit_tool',
      'bash',
      'sequential_thinking',
      'task_done',
    ]);
    const expected = [
      /"total_thoughts":2.*\["b"\]/,
      /Created/,
      /exists already/,
      /\+b/,
      /-a/,
      /^1\tb$/,
      /^a\/b\/ \(1 file\)\nf$/,
      /^b$/,
    ];
    expect(server.toolResults).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  test('a task_done after unverified edits is sent back once, wherever it stands in its reply', async () => {
    const { server, project } = await setup([{ calls: [...done.calls, ...create.calls] }, done]);
    expect((await project.run(['run', 'do it'])).code).toBe(0);
    expect(server.toolResults).toEqual([expect.stringContaining('Verify'), expect.stringContaining('Created')]);
  });

  test('a task_done beside a failed call is sent back', async () => {
    const { server, project } = await setup([{ calls: [...bash('false').calls, ...done.calls] }, done]);
    await project.run(['run', 'do it']);
    expect(server.toolResults[1]).toContain('another call in this reply failed');
  });

  test('never passes for done without task_done', async () => {
    const { project } = await setup(() => 'What do you want?', {
      files: { 'trae_config.json': { profile: 'default' } },
    });
    expect((await project.run(['run', 'do it'])).code).toBe(1);
  });
});

test('a damaged or unwritable code cache is harmless', async () => {
  const { project } = await setup(() => 'ok');
  useOwnCodeCache(project);
  await project.run(['-p', 'hi']);
  const caches = readdirSync(project.home, { recursive: true }).filter((name) => name.endsWith('.bin'));
  expect(caches.length).toBeGreaterThan(1);
  for (const name of caches) writeFileSync(`${project.home}/${name}`, Buffer.alloc(4000, 7), { flag: 'r+' });
  expect((await project.run(['-p', 'hi'])).stdout).toBe('ok\n');
  expect((await project.run(['-p', 'hi'], { env: { XDG_CACHE_HOME: '/dev/null' } })).stdout).toBe('ok\n');
  expect(existsSync(project.path('tarn'))).toBe(false);
});

test('the code cache of a run that ended early is filled by the next, and then left alone', async () => {
  const { project } = await setup(() => 'ok');
  useOwnCodeCache(project);
  async function cacheAfter(args) {
    await project.run(args);
    const name = readdirSync(project.home, { recursive: true }).find((each) => each.endsWith('worker.cjs.bin'));
    return statSync(`${project.home}/${name}`);
  }
  const first = await cacheAfter(['-p', 'hi', '--config-file', 'missing.json']);
  const second = await cacheAfter(['-p', 'hi']);
  expect(second.size).toBeGreaterThan(first.size);
  expect((await cacheAfter(['-p', 'hi'])).ino).toBe(second.ino);
});

test('with piped input, a question is still asked on the terminal', async () => {
  const { project } = await setup([call('write_file', { path: 'a', content: 'x' }), 'ok']);
  const app = onTerminal(project, ['-c', `echo piped | node ${project.bin} -p go --mode ask`], { program: 'bash' });
  await app.see('Allow?');
  await app.send('y');
  expect([await app.exited, project.read('a')]).toEqual([0, 'x']);
});

test('old images make way for the latest once they are too large together', async () => {
  const files = { 'a.png': Buffer.concat([PNG, Buffer.alloc(1_020_000)]) };
  const read = (n) => ({ name: 'read_file', input: { path: `${'./'.repeat(n)}a.png` } });
  const readThree = (n) => ({ calls: [read(n), read(n), read(n)] });
  const { project, server } = await setup((n) => (n < 7 ? readThree(n) : 'ok'), { files });
  await project.run(['-p', 'go']);
  expect(server.requests.map(({ bytes }) => Math.round(bytes / 4e6))).toEqual([0, 1, 2, 3, 4, 5, 1, 2]);
});

test('an edit with over a million matches is refused', async () => {
  const edit = call('edit_file', { path: 'f', old_str: ',', new_str: ';', replace_all: true });
  const { project, server } = await setup([edit, 'ok'], { files: { f: '1,'.repeat(5_000_000) } });
  await project.run(['-p', 'go']);
  expect(server.toolResults).toEqual([expect.stringContaining('over a million')]);
});
