import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { bash, call, FAILING_TEST, FAKE_KEY, onTerminal, setup } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';

const editor = (input) => call('str_replace_based_edit_tool', input);
const done = call('task_done', { summary: 'All done.' });
const create = (path) => editor({ command: 'create', path, file_text: 'x\n' });
const trajectories = (project) =>
  readdirSync(project.cwd).filter((name) => /^trajectory_\d{8}_\d{6}\.json$/.test(name));
const REPOSITORY = 'git init -qb main; git add -A; git commit -qm one';
const IDENTITY = { '../home/.gitconfig': '[user]\nname = a\nemail = a@localhost\n' };

describe("the seeds' invocations", () => {
  test.each([
    ['anthropic', [], 0],
    ['anthropic', ['--provider', 'anthropic', '--model', 'claude-sonnet-4-20250514'], 'claude-sonnet-5-6'],
    [
      'openrouter',
      ['--provider', 'openrouter', '--model', 'anthropic/claude-3.5-sonnet'],
      'anthropic/claude-sonnet-5.6',
    ],
    ['groq', ['--provider', 'groq', '--model', 'llama-3.1-70b-versatile'], 'openai/gpt-oss-120b'],
    ['alibaba', ['--provider', 'alibaba', '--model', 'qwen-turbo'], 0],
    ['ollama', ['--provider', 'ollama', '--model', 'llama3.2:latest'], 0],
    ['anthropic', ['--working-dir', 'path/to/project'], 0],
    ['anthropic', ['--trajectory-file', 'debug_session.json'], 0],
    ['anthropic', ['--must-patch'], 0],
    ['anthropic', ['-mp', '-pp', 'p.diff', '-t', 't.json', '-ct', 'simple', '-at=trae_agent', '-k', 'key'], 0],
  ])('run on %s with %j', async (provider, flags, outcome) => {
    const { project, server } = await setup([create('hello.py'), bash('cat hello.py'), done], { provider });
    // A model is retired only at its vendor's address. The proxy keeps a request on this machine, should one be sent.
    const atVendor = { [`${provider.toUpperCase()}_BASE_URL`]: undefined, HTTPS_PROXY: server.url };
    const { code, stderr } = await project.run(['run', 'Create a hello world Python script', ...flags], {
      env: { PYTHONPATH: '.', ...(outcome && atVendor) },
    });
    expect([code, stderr]).toEqual(
      outcome ? [2, expect.stringContaining(`--model ${outcome}`)] : [0, expect.any(String)],
    );
  });

  test.each([
    ['anthropic', [], 'claude'],
    ['anthropic', ['interactive'], 'claude'],
    ['openai', ['interactive', '--provider', 'openai', '--model', 'gpt-4o', '--max-steps', '30'], 'gpt-4o'],
  ])('the chat on %s with %j', async (provider, args, model) => {
    const { project } = await setup(['Hello.'], { provider });
    const app = onTerminal(project, [...args, '--trajectory-file', 't.json']);
    await app.see(model);
    await app.send('hi');
    await app.see(/Hello.*Ask for/s);
    expect(JSON.parse(project.read('t.json')).final_result).toBe('Hello.');
  });

  test('show-config takes a named file', async () => {
    const { project } = await setup([], { files: { 'my_config.json': { max_steps: 7 } } });
    expect((await project.run(['show-config'])).code).toBe(0);
    expect((await project.run(['show-config', '--config-file', 'my_config.json'])).stdout).toMatch(/max_steps +7/);
  });

  test("Tiny Trae's flags work", async () => {
    const { project, server } = await setup(['ok']);
    expect((await project.run(['-list-profiles'])).stdout).toContain('minimal');
    await project.run(['-p', 'your prompt here', '-profile', 'minimal']);
    expect(server.requests[0].body.tools).toHaveLength(3);
  });

  test("a task file runs with Trae's YAML", async () => {
    const yaml =
      'model_providers:\n  a: {provider: anthropic, api_key: k}\nmodels:\n  m: {model_provider: a, model: claude-opus-5-6}\nagents:\n  trae_agent: {model: m, max_steps: 9, tools: [bash, json_edit_tool, ckg]}\n';
    const { project, server } = await setup([done], {
      files: { 'c.yaml': yaml, 'task.md': '\ufeffDo it\r\nwell\r\n' },
    });
    const { stderr } = await project.run([
      'run',
      '--file',
      'task.md',
      '--config-file',
      'c.yaml',
      '--model-base-url',
      server.url,
    ]);
    const { messages, tools, model } = server.requests[0].body;
    expect([messages[0].content[0].text, tools.at(-1).name, model]).toEqual([
      'Do it\nwell',
      'json_edit_tool',
      'claude-opus-5-6',
    ]);
    expect(stderr).toMatch(/ckg.*ripgrep/);
  });

  test('a Docker flag points to the sandbox', async () => {
    const { project } = await setup([]);
    expect(await project.run(['run', 'x', '--docker-image', 'python'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('sandbox'),
    });
  });
});

describe('patches', () => {
  test('--must-patch is not met by tests alone', async () => {
    const { project, server } = await setup([
      create('tests/test_a.py'),
      bash('true'),
      done,
      create('latest_a.py'),
      bash('true'),
      done,
    ]);
    expect((await project.run(['run', 'go', '--must-patch'])).code).toBe(0);
    expect(JSON.stringify(server.requests[3].body.messages.at(-1))).toContain('other than tests');
  });

  test('--patch-path gives every kind of change of this run in a form that git applies', async () => {
    const files = {
      ...IDENTITY,
      '.gitignore': '*.log\n',
      gone: 'a\n',
      crlf: 'a\r\nb\r\n',
      'open end': 'a',
      script: 'a\n',
      latin: Buffer.from('é\n', 'latin1'),
      mine: 'a\n',
      swap: 'a\n',
    };
    const work = `rm gone swap; ln -s script swap; sed -i s/b/c/ crlf; printf 'b' >> 'open end'; chmod +x script; echo x >> latin; git commit -qm two crlf
      mkdir -p d; head -c 3000 /dev/urandom > d/binary; touch empty; echo 1 > 'q"é'; echo 1 > out.log; echo A=1 > .env`;
    const { project } = await setup([bash(work), done, done], { files });
    project.sh(`${REPOSITORY}; echo uncommitted >> mine; cp -a . ../other`);
    expect((await project.run(['run', 'go', '--patch-path', '../run.patch'])).code).toBe(0);
    expect(
      project.sh(
        "cd ../other; git apply ../run.patch; test -x script; diff -rq --no-dereference -x .git . ../project | sed 's/.*: //; s/_.*//'",
      ),
    ).toBe('.env\nout.log\ntrajectory');
  });

  test('--patch-path keeps a file with very many changes as text', async () => {
    const { project } = await setup([bash('printf %s "$(sort f)" > f'), 'ok']);
    project.sh('seq 20000 > f; cp -a . ../other');
    await project.run(['-p', 'go', '--patch-path', '../p']);
    expect(project.sh('cd ../other; git apply ../p; cmp f ../project/f; grep -c ^@@ ../p')).toBe('1');
  });

  test('--patch-path names a file that it leaves out for holding a key', async () => {
    const { project } = await setup([bash('cat ../key > leak.txt; echo 1 > a'), 'ok'], {
      files: { '../key': FAKE_KEY },
    });
    const { stderr } = await project.run(['-p', 'go', '--mode', 'full', '--patch-path', '../p']);
    expect([project.read('../p').match(/^diff.*/gm), stderr]).toEqual([
      ['diff --git a/a b/a'],
      expect.stringContaining('leaves out leak.txt'),
    ]);
  });
});

describe('trajectories', () => {
  async function recorded() {
    const { project } = await setup([
      { text: '```\n<b>', thinking: 'hm', ...create('a') },
      bash('false'),
      bash('cat a'),
      done,
    ]);
    await project.run(['run', 'the task']);
    const written = JSON.parse(project.read(trajectories(project)[0]));
    return { project, written };
  }

  test("have Trae's shape, with each step's true state", async () => {
    const { written } = await recorded();
    expect(Object.keys(written).join(' ')).toBe(
      'task start_time end_time provider model max_steps llm_interactions agent_steps success final_result execution_time',
    );
    expect(written).toMatchObject({
      task: 'the task',
      max_steps: 200,
      success: true,
      final_result: 'All done.',
      start_time: expect.stringMatching(/T\d\d:\d\d:\d\d\.\d{6}$/),
    });
    expect(written.agent_steps.map(({ state }) => state)).toEqual(['completed', 'error', 'completed', 'completed']);
    expect(written.agent_steps[0].lakeview_summary).toContain('WRITE_FIX');
    expect(written.llm_interactions[3].input_messages).toEqual([
      {
        role: 'user',
        content: null,
        tool_result: { call_id: expect.any(String), success: true, result: 'x', error: null, id: null },
      },
    ]);
  });

  test('export in every format', async () => {
    const { project, written } = await recorded();

    const exported = async (...args) => (await project.run(['export', ...args])).stdout;
    expect(JSON.parse(await exported()).agent_steps).toEqual(written.agent_steps);
    const atif = JSON.parse(await exported('--format', 'atif'));
    expect(atif.steps.map(({ step_id, source }) => `${step_id} ${source}`).slice(0, 3)).toEqual([
      '1 system',
      '2 user',
      '3 agent',
    ]);
    expect(atif.steps[2]).toMatchObject({
      reasoning_content: 'hm',
      tool_calls: [{ arguments: { path: 'a' } }],
      observation: { results: [{ content: expect.stringContaining('Created') }] },
    });
    expect(await exported(trajectories(project)[0], '--format', 'markdown')).toMatch(
      /## Step 1: Edited a.*````markdown\n```\n<b>\n````.*## Result: done/s,
    );
  });

  test.each(['a failure', 'SIGINT', 'SIGKILL'])('is valid after %s', async (ending) => {
    const { project } = await setup([bash('true'), ending === 'a failure' ? { status: 400 } : bash('sleep 99')]);
    const child = project.start(['run', 'go', '-t', 't.json']);
    if (ending !== 'a failure')
      await vi.waitFor(() => expect(project.processes()).toContain('sleep 99'), 5000).then(() => child.kill(ending));
    await child.done;
    const { success, agent_steps } = JSON.parse(
      ending === 'SIGKILL' ? (await project.run(['export'])).stdout : project.read('t.json'),
    );
    expect([success, agent_steps[0].state, agent_steps[1].state]).toEqual([
      false,
      'completed',
      ending === 'SIGKILL' ? 'calling_tool' : 'error',
    ]);
  });
});

describe('replay', () => {
  const noKey = { env: { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined } };

  async function recorded(more = (_cwd) => []) {
    const parts = await setup([], {
      files: { ...FAILING_TEST.files, ...IDENTITY, '.gitignore': 'node_modules\n', 'node_modules/dep/index.js': '' },
    });
    const { project, server } = parts;
    project.sh(REPOSITORY);
    server.script = [...FAILING_TEST.script.slice(0, -1), ...more(project.cwd), 'Fixed.'];
    expect((await project.run(['-p', 'fix it', '--patch-path', '../first.patch'])).code).toBe(0);
    return parts;
  }

  test('a recorded fix replays to the same patch, with no key, whatever has happened to the folder since', async () => {
    const { project } = await recorded((cwd) => [
      bash(`node -e "require('dep')"; echo 1 > ${cwd}/absolute; git checkout -qb fix; git add -A; git commit -qm fix`),
    ]);
    project.sh('rm sum.test.js; echo later > src/sum.js');
    const before = project.sh('git status --porcelain; git log --oneline; cat src/sum.js');
    expect(await project.run(['replay', '--patch-path', '../second.patch'], noKey)).toMatchObject({
      code: 0,
      stdout: 'All 7 steps did the same again.\n',
    });
    expect(project.read('../second.patch')).toBe(project.read('../first.patch'));
    expect([
      project.sh('git status --porcelain; git log --oneline; cat src/sum.js'),
      readdirSync(`${project.home}/.local/share/tarn/copies`),
    ]).toEqual([before, []]);
  });

  test('an ignored folder that the session made is not there at the start', async () => {
    const { project } = await setup([bash('mkdir build && touch a'), 'ok'], { files: { '.gitignore': 'build/' } });
    await project.run(['-p', 'go']);
    expect((await project.run(['replay'], noKey)).code).toBe(0);
  });

  test('an untidy trajectory replays: repeated ids, a root named only in a cd, a last call with no result', async () => {
    const step = (command, success?) => ({
      llm_response: { tool_calls: [{ call_id: 'call_0', name: 'bash', arguments: { command } }] },
      tool_results: success === undefined ? null : [{ call_id: 'call_0', success }],
    });
    const agent_steps = [step('cd /testbed && cat f', true), step('false', false), step('exit 3')];
    const { project } = await setup([], { files: { f: '', '../t.json': { task: 'x', start_time: '', agent_steps } } });
    expect((await project.run(['replay', '../t.json'], noKey)).stdout).toBe('All 3 steps did the same again.\n');
  });

  test('a step that writes something else is reported as a diff', async () => {
    const { project } = await recorded(() => [bash('date +%N > stamp')]);
    expect(await project.run(['replay'], noKey)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^Step 6 diverged: bash.*stamp: file\n-\d+\n\+\d+/s),
    });
  });

  test('a Trae trajectory replayed in this folder diverges only once it meets a changed file', async () => {
    const script = [
      bash('ls /project'),
      editor({ command: 'view', path: '/project/src/sum.js' }),
      editor({ command: 'str_replace', path: '/project/src/sum.js', old_str: 'a - b', new_str: 'a + b' }),
      bash('node --test'),
    ];
    const agent_steps = script.map(({ calls: [{ name, input }] }, n) => ({
      llm_response: { content: '', tool_calls: [{ call_id: `c${n}`, name, arguments: input }] },
      tool_results: [{ call_id: `c${n}`, success: true, result: '' }],
    }));
    const { project } = await setup([], {
      files: {
        ...FAILING_TEST.files,
        '../t.json': `\ufeff${JSON.stringify({ task: 'fix', start_time: '2025-07-04T10:00:00.000000', agent_steps })}`,
      },
    });
    expect((await project.run(['replay', '../t.json'], noKey)).code).toBe(0);
    project.sh('sed -i "s/a - b/b - a/" src/sum.js');
    expect(await project.run(['replay', '../t.json'], noKey)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^Step 3 diverged.*-status: succeeded.*\+status: failed/s),
    });
  });

  test.each([true, false])('nothing is written outside the copy in full mode, with a sandbox: %s', async (sandbox) => {
    const { project } = await setup([
      { calls: [...bash('touch ~/a').calls, ...call('write_file', { path: '~/b', content: '' }).calls] },
      'ok',
    ]);
    await project.run(['-p', 'go', '--mode', 'full']);
    project.sh('rm ~/a ~/b');
    if (!sandbox) project.removeSandbox();
    expect([(await project.run(['replay', '--mode', 'full'])).code, project.sh('ls ~')]).toEqual([1, '']);
  });

  test('a pruned snapshot is refused', async () => {
    const { project } = await recorded();
    rmSync(`${project.home}/.local/share/tarn/checkpoints`, { recursive: true });
    expect(await project.run(['replay'])).toMatchObject({ code: 2, stderr: expect.stringContaining('pruned') });
  });

  test('--from-step hands over to a live model, with the steps before it and a hint', async () => {
    const { project, server } = await recorded();
    server.script = (n) =>
      n === 6 ? call('edit_file', { path: 'src/sum.js', old_str: 'a - b', new_str: 'b + a' }) : 'Another way.';
    expect(
      await project.run(['replay', '--from-step', '4', '--hint', 'swap them', '--patch-path', '../p']),
    ).toMatchObject({ code: 0, stdout: 'Another way.\n' });
    expect(JSON.stringify(server.requests[6].body.messages)).toMatch(/fix it.*fail 1.*a - b.*swap them/);
    expect([
      readFileSync(project.path('../p'), 'utf8').includes('b + a'),
      project.read('src/sum.js').includes('a + b'),
    ]).toEqual([true, true]);
  });
});
