import { closeSync, existsSync, openSync } from 'node:fs';
import {
  bash,
  call,
  chat,
  ctrl,
  embed,
  KEYS,
  modelServer,
  providerEnv,
  scratchProject,
  setup,
  start,
} from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';

const system = (server) => server.requests[0].body.system[0].text;
const write = (path, content) => call('write_file', { path, content });

describe('the host', () => {
  test('adds a tool of its own, whose every outcome is passed on', async () => {
    const stopping = new AbortController();
    let seen: AbortSignal;
    const run = ({ n }, { signal }) => {
      if (n === 0) throw new Error('not zero');
      seen = signal;
      return n > 0 ? { twice: 2 * n } : new Promise(() => stopping.abort());
    };
    const tools = [{ name: 'double', description: 'Doubles.', input: z.object({ n: z.number() }), run }];
    const { agent, server } = await start(
      [2, 0, 'x', -1].map((n) => call('double', { n })),
      { options: { tools } },
    );
    expect((await agent.prompt('go', { signal: stopping.signal })).status).toBe('interrupted');
    expect([server.toolResults, seen.aborted]).toEqual([
      ['{"twice":4}', 'not zero', expect.stringContaining('expected number')],
      true,
    ]);
  });

  test('gets an answer that matches its schema, also from the command line', async () => {
    const { agent, project, server } = await start(['It is 3.', '{"n": "3"}', '```json\n{"n": 3}\n```', '{"n": 4}'], {
      files: { 's.json': '\ufeff{"type":"object","properties":{"n":{"type":"number"}},"required":["n"]}' },
    });
    expect(await agent.prompt('go', { outputSchema: z.object({ n: z.number() }) })).toMatchObject({
      status: 'done',
      output: { n: 3 },
      steps: 3,
    });
    expect((await project.run(['-p', 'go', '--output-schema', 's.json'])).stdout).toBe('{"n":4}\n');
    server.script = () => 'Never JSON.';
    expect((await agent.prompt('go', { outputSchema: { type: 'number' } })).status).toBe('failed');
  });

  test('gets the answer as its own zod schema parses it', async () => {
    const outputSchema = z.object({
      n: z.number().refine((n) => n % 2 === 0, 'not even'),
      word: z.string().regex(/^abc$/i),
      list: z.array(z.string()).default([]),
    });
    const { agent, server } = await start(['{"n": 3, "word": "ABC"}', '{"n": 4, "word": "ABC"}']);
    expect((await agent.prompt('go', { outputSchema })).output).toEqual({ n: 4, word: 'ABC', list: [] });
    expect(JSON.stringify(server.requests[1].body.messages)).toContain('not even');
  });

  const draft7 = { $schema: 'http://json-schema.org/draft-07/schema#', $ref: '#/definitions/A' };
  test.each([
    [{ type: 'object', required: ['a'] }, {}, { a: 1 }],
    [{ type: 'array', minItems: 2 }, [], [1, 2]],
    [{ type: 'string', format: 'date' }, 'soon', '2027-01-02'],
    [{ ...draft7, definitions: { A: { items: [{ type: 'number' }] } } }, ['1'], [1]],
  ])('is given no answer that fails %j', async (outputSchema, wrong, right) => {
    const { agent } = await start([wrong, right].map((value) => JSON.stringify(value)));
    expect(await agent.prompt('go', { outputSchema })).toMatchObject({ output: right, steps: 2 });
  });

  test('aborts just one of several waiting prompts', async () => {
    // Commands arrive in order, so once this one is answered the abort has arrived too.
    const { agent } = await start(() => agent.send({ type: 'entries' }).then(() => 'ok'));
    const stopping = new AbortController();
    const turns = [agent.prompt('a'), agent.prompt('b', { signal: stopping.signal }), agent.prompt('c')];
    stopping.abort();
    expect((await Promise.all(turns)).map(({ status }) => status)).toEqual(['done', 'interrupted', 'done']);
  });

  test('has each of its tools called by its exact name', async () => {
    const names = ['get_user', 'getUser', 'readFile'];
    const tools = names.map((name) => ({ name, description: '', input: z.object({}), run: () => name }));
    const { agent, server } = await start([...names.map((name) => call(name)), 'ok'], { options: { tools } });
    await agent.prompt('go');
    expect(server.toolResults).toEqual(names);
  });

  test('runs agents side by side that share no folder, key or process', async () => {
    const server = await modelServer((_, { messages }) =>
      messages.length > 1 ? messages[2].content[0].content.split('\n')[0] : bash('cat name; sleep 99 &'),
    );
    const projects = ['a', 'b', 'c'].map((name) => scratchProject({ name: `${name}\n` }));
    const answers = projects.map(async (project, n) => {
      const { agent } = await embed(project, {
        env: { ...project.env, ...providerEnv('anthropic', server.url) },
        apiKey: `key-${n}`,
      });
      return agent.prompt(`key-${n}`).finally(() => agent.close());
    });
    expect((await Promise.all(answers)).map(({ text }) => text)).toEqual(['a', 'b', 'c']);
    expect(
      server.requests.every(({ headers, body }) => JSON.stringify(headers).includes(body.messages[0].content[0].text)),
    ).toBe(true);
    expect(projects.flatMap((project) => project.processes())).toEqual([]);
  });
});

test("closing an agent closes none of the host's files", async () => {
  const { agent } = await start([bash('echo hi'), 'ok']);
  await agent.prompt('go');
  const files = Array.from({ length: 50 }, () => openSync('/dev/null', 'r'));
  await agent.close();
  for (const file of files) expect(() => closeSync(file)).not.toThrow();
});

describe('conventions', () => {
  test('instructions come from each folder that may hold them, but never through a link out', async () => {
    const files = {
      '../home/.config/tarn/AGENTS.md': 'mine',
      'AGENTS.md': '\ufefftop\r\n',
      'CLAUDE.md': 'beside',
      'a/CLAUDE.md': 'middle',
      'a/b/f': '',
      '../home/personal.md': 'personal',
    };
    const { project, server } = await setup(['ok'], { files });
    project.sh('git init -q; ln -s ~/personal.md a/b/AGENTS.md');
    await project.run(['-p', 'hi', '--working-dir', 'a/b']);
    expect(system(server).match(/mine|top$|beside|middle|personal/gm)).toEqual(['mine', 'top', 'beside', 'middle']);
  });

  test.each([
    ['argument-hint: [a] [b]\ndescription: Fix bug #12 now', 'Fix bug #12 now'],
    ['description: One\n  two: three\nname: x', 'One two: three'],
    ['Description: >-\n  One\n\n  two\nname: x', 'One two'],
    ['description:\n  "One: two"', 'One: two'],
  ])('the description of a skill is read from %j', async (head, description) => {
    const { agent } = await start([], { files: { '.agents/skills/a/SKILL.md': `---\n${head}\n---\n` } });
    expect(agent.info.skills).toMatchObject([{ description }]);
  });

  test('instructions that are not UTF-8 are left out with a warning', async () => {
    const { agent, events, server } = await start(['ok'], {
      files: { 'AGENTS.md': Buffer.from('Be brief', 'utf16le') },
    });
    await agent.prompt('go');
    expect(events).toContainEqual({ type: 'notice', text: expect.stringContaining('save it as UTF-8') });
    expect(JSON.stringify(server.requests[0].body)).not.toContain('Follow these');
  });

  const skillFiles = {
    '../home/.agents/skills/deploy/SKILL.md':
      '\ufeff---\r\nname: deploy\r\ndescription: Use when: shipping\r\n---\r\nThe steps.',
    '.agents/skills/bad/SKILL.md': 'no head',
  };

  test('a skill is listed if it has a description', async () => {
    const { agent, server } = await start(['ok'], { files: skillFiles });
    await agent.prompt('go');
    expect([/deploy .*Use when: shipping$/.test(system(server)), agent.info.warnings]).toEqual([
      true,
      [expect.stringContaining('no description')],
    ]);
  });

  test('a skill is read without a question', async () => {
    const script = [call('read_file', { path: '~/.agents/skills/deploy/SKILL.md' }), 'ok'];
    const { agent } = await start(script, { files: skillFiles });
    expect((await agent.prompt('go')).denied).toEqual([]);
  });

  test('a skill is called by its name', async () => {
    const { agent, server } = await start(['ok'], { files: skillFiles });
    await agent.prompt('/deploy now');
    expect(server.requests[0].body.messages.at(-1).content[0].text).toMatch(/^\/deploy now.*The steps/s);
  });

  async function turnWithHooks() {
    const hooks = {
      before_tool: [{ tools: ['bash'], command: 'if grep -q forbidden; then echo not that; exit 1; fi' }],
      after_tool: [{ tools: ['*_file'], command: 'sed -i s/ugly/pretty/ "$TARN_PATH"; ! grep TODO "$TARN_PATH"' }],
      turn_end: [{ command: 'ls finished' }],
    };
    const { agent, server, project } = await start(
      [bash('touch forbidden'), write('f', 'ugly TODO'), 'Done?', bash('touch finished'), 'Done.'],
      { config: { hooks } },
    );
    return { agent, server, project, result: await agent.prompt('go') };
  }

  test('a hook that fails sends the model back to work', async () => {
    const { server, result } = await turnWithHooks();
    expect(result.text).toBe('Done.');
    expect(server.toolResults.slice(0, 2)).toEqual([
      expect.stringContaining('not that'),
      expect.stringContaining('pretty TODO'),
    ]);
  });

  test('undo covers what hooks change', async () => {
    const { agent, project } = await turnWithHooks();
    expect(project.sh('ls')).toBe('f\nfinished');
    await agent.send({ type: 'undo' });
    expect(project.sh('ls')).toBe('');
  });

  test.each([
    ['trae_config.json', { hooks: { turn_end: [{ command: 'touch marker' }] } }],
    ['.mcp.json', { mcpServers: { x: { command: 'touch', args: ['marker'] } } }],
  ])("nothing in a project's %s runs before trust", async (name, content) => {
    const { project } = await setup(() => 'ok', { files: { [name]: content } });
    expect([(await project.run(['-p', 'hi'])).code, existsSync(project.path('marker'))]).toEqual([0, false]);
    await project.run(['trust']);
    expect([(await project.run(['-p', 'hi'])).code, existsSync(project.path('marker'))]).toEqual([0, true]);
  });
});

describe('subagents', () => {
  const delegate = (prompt, read_only?) => call('agent', { prompt, read_only }).calls[0];
  const opening = (body) => body.messages[0].content[0].text;

  /** Neither of the two gets a reply until both have asked for one. */
  async function twoReaders() {
    let arrived = 0;
    let release: () => void;
    const both = new Promise<void>((resolve) => (release = resolve));
    const { agent, server, project } = await start(async (_, body) => {
      if (opening(body) === 'go')
        return body.messages.length > 1 ? 'ok' : { calls: [delegate('a', true), delegate('b', true)] };
      if (body.messages.length > 1) return `report ${opening(body)}`;
      if (++arrived === 2) release();
      await both;
      return { calls: [{ ...(opening(body) === 'a' ? call('list_files') : write('x', '')).calls[0], id: 'same' }] };
    });
    const result = await agent.prompt('go');
    await agent.close();
    return { server, project, result };
  }

  test('count in the cost', async () => {
    expect((await twoReaders()).result).toMatchObject({ status: 'done', steps: 2, usage: { input: 600 } });
  });

  test('read-only ones run together, unable to write', async () => {
    const { server, project } = await twoReaders();
    expect([server.toolResults, existsSync(project.path('x'))]).toEqual([['report a', 'report b'], false]);
  });

  test('nest in exports', async () => {
    const { project } = await twoReaders();
    expect(JSON.parse((await project.run(['export', '--format', 'atif'])).stdout).subagent_trajectories).toHaveLength(
      2,
    );
    expect((await project.run(['export', '--format', 'markdown'])).stdout).toContain('### Step 1.2');
  });

  test("keep their steps out of the parent's conversation after a resume", async () => {
    const { server, project } = await twoReaders();
    expect((await project.run(['-c', '-p', 'more'])).code).toBe(0);
    expect(JSON.stringify(server.requests.at(-1).body.messages)).not.toContain('No files');
  });

  test("one that writes counts as part of its parent's turn", async () => {
    const script = (_, body) =>
      (opening(body) === 'go'
        ? [{ calls: [delegate('sub')] }, 'ok']
        : [write('x', '1'), bash('touch denied'), 'report'])[(body.messages.length - 1) / 2];
    const { agent, project } = await start(script, { options: { deny: ['run(touch)'] } });
    expect([(await agent.prompt('go')).status, project.sh('ls')]).toEqual(['blocked', 'x']);
    await agent.send({ type: 'undo' });
    expect([project.sh('ls'), (await project.run(['replay', '--patch-path', '../p'])).code]).toEqual(['', 0]);
    expect(project.read('../p')).toContain('b/x');
    expect(await (await embed(project, { maxCost: 0.0005 })).agent.prompt('go')).toMatchObject({
      status: 'limit',
      usage: { input: 200 },
    });
  });

  test('the chat nests their steps below the plan', async () => {
    const plan = call('todo', {
      items: [
        { text: 'Look', status: 'done' },
        { text: 'Fix', status: 'in_progress' },
      ],
    });
    const script = (_, body) =>
      (opening(body) === 'go' ? [plan, { calls: [delegate('sub', true)] }, 'ok'] : [call('list_files'), 'report'])[
        (body.messages.length - 1) / 2
      ];
    const { app } = await chat(script, { columns: 120, rows: 40 });
    await app.send('go');
    await app.see(/\[x\] Look.*\[>\] Fix.*● agent sub.*│ ● list_files.*Ask for/s);
    expect(app.screen).toMatch(/Plan +1 of 2 done/);
    await app.type(ctrl('t'), KEYS.up, KEYS.enter);
    await app.see(/│ +1 EXAMINE_CODE Listing files/);
  });
});

test('under `run`, the tool names of a hook are matched to the tools on offer', async () => {
  const create = call('str_replace_based_edit_tool', { command: 'create', path: 'a', file_text: 'x' });
  const { project } = await setup([create, call('task_done')]);
  project.configure({ hooks: { before_tool: [{ tools: ['edit_file', 'Write'], command: 'cat; false', timeout: 0 }] } });
  const { stderr } = await project.run(['run', 'go']);
  expect([existsSync(project.path('a')), stderr]).toEqual([false, expect.stringContaining('the tool "Write"')]);
  expect(project.journal().find(({ type }) => type === 'tool_result').text).toContain('"file_text":"x"');
});

describe('a subagent', () => {
  const delegate = call('agent', { prompt: 'job', read_only: false });

  test("leaves its parent's shell as it was", async () => {
    const script = [delegate, bash('cd pkg; export A=1'), 'report', bash('basename $PWD; echo "[$A]"'), 'ok'];
    const { agent, server } = await start(script, { files: { 'pkg/f': '' } });
    await agent.prompt('go');
    expect(server.toolResults).toEqual(['report', 'project\n[]']);
  });

  test('that fails after a steering message hands both the message and its work to its parent', async () => {
    const { agent, server } = await start(async (n) => {
      if (n === 1) {
        void agent.steer('stop writing');
        // Commands arrive in order, so once this one is answered the message has arrived too.
        await agent.send({ type: 'entries' });
      }
      return [delegate, write('made', 'x'), { status: 400 }, 'ok'][n];
    });
    await agent.prompt('go');
    for (const n of [2, 3]) expect(JSON.stringify(server.requests[n].body.messages)).toContain('stop writing');
    expect(server.toolResults[0]).toMatch(/unfinished.*write_file.*made/s);
  });
});

test('a session that is resumed from elsewhere takes its policy only from its own folder', async () => {
  const files = {
    'b/trae_config.json': { permissions: { deny: ['write(kept)'] } },
    'trae_config.json': { mode: 'full' },
  };
  const { project } = await setup(['ok', write('kept', 'x'), 'ok'], { files });
  await project.run(['trust']);
  const { agent } = await embed(project, { cwd: project.path('b') });
  await agent.prompt('go').finally(() => agent.close());
  const { code } = await project.run(['--resume', project.journal()[0].sessionId, '-p', 'more']);
  expect([code, existsSync(project.path('b/kept'))]).toEqual([4, false]);
  expect(project.journal().flatMap(({ mode }) => mode ?? [])).not.toContain('full');
});
