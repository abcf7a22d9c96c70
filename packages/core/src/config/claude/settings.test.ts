import { existsSync } from 'node:fs';
import { bash, call, embed, makeCalls, setup, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { translateRule } from './rules.ts';

const SETTINGS = '.claude/settings.json';
const read = (path) => call('read_file', { path });
const write = (path) => call('write_file', { path, content: '{}' });
const outcomesOf = (events) => events.filter(({ type }) => type === 'tool_result').map(({ outcome }) => outcome);

async function outcomes(permissions, calls, more = {}) {
  const files = { [SETTINGS]: { permissions }, 'secrets/a.txt': 'x', 'pkg/secrets/b.txt': 'x', 'junk/c': 'x' };
  const { agent, events } = await start([...calls, 'ok'], { files, ...more });
  await agent.prompt('go');
  return outcomesOf(events);
}

test.each([
  ['deny', 'Read(//srv/keys/**)', 'read(/srv/keys/**)'],
  ['deny', 'Edit(/docs/*.md)', 'write(./docs/*.md)'],
  ['deny', 'read( ~/notes )', 'read(~/notes)'],
  ['deny', 'WebFetch(domain:example.com)', 'host(example.com)'],
  ['deny', 'mcp__db', 'tool(mcp__db__*)'],
  ['ask', 'Task(reviewer)', 'tool(agent:reviewer)'],
  ['allow', 'Edit(notes.md)', 'write(./notes.md)'],
  ['allow', 'WebFetch', ''],
  ['deny', 'Teleport(x)', ''],
  ['deny', 'Read(**/*.pem)', 'read(*.pem)'],
  ['deny', 'Web*', 'tool(web_fetch) tool(web_search)'],
  ['deny', 'SlashCommand(/ship:*)', 'tool(skill:ship)'],
  ['deny', 'Bash(timeout:*)', 'run(timeout:*)'],
  ['deny', 'Bash(run_in_background:true)', ''],
  ['deny', 'Agent(model:opus)', ''],
] as const)('the %s rule %s becomes %s', (effect, rule, translated) => {
  expect(translateRule(effect, rule, { slash: '.', dot: '.' }).join(' ')).toBe(translated);
});

describe("Claude Code's restrictions", () => {
  test('hold without trust, even in full mode', async () => {
    const deny = ['Read(./secrets/**)', 'Bash(rm -rf:*)'];
    const calls = [read('secrets/a.txt'), bash('cat secrets/a.txt'), bash('rm -rf junk'), read('junk/c')];
    expect(await outcomes({ deny }, calls, { options: { mode: 'full' } })).toEqual([
      'denied',
      'denied',
      'denied',
      'ok',
    ]);
  });

  test('on a lone folder name hold at any depth', async () => {
    expect(await outcomes({ deny: ['Read(secrets/**)'] }, [read('pkg/secrets/b.txt')])).toEqual(['denied']);
  });

  test('hold for a folder with parentheses in its name, also in a script', async () => {
    const deny = ['Read(./app/(admin)/**)', 'Read(**/(staff)/*.ts)'];
    const files = { [SETTINGS]: { permissions: { deny } }, 'app/(admin)/a': 'MARK', 'app/(staff)/b.ts': 'MARK' };
    const { told } = await makeCalls([read('app/(admin)/a'), read('app/(staff)/b.ts'), 'sh -c "grep -r M app"'], {
      files,
    });
    expect(told.slice(0, 2)).toEqual(Array(2).fill(expect.stringMatching(/^Denied/)));
    expect(told[2]).not.toContain('MARK');
  });

  test("that end in :* hold for a script's name with a colon", async () => {
    expect(await outcomes({ deny: ['Bash(npm run deploy:*)'] }, [bash('npm run deploy:prod')])).toEqual(['denied']);
  });

  test('match across words and pipes', async () => {
    const deny = ['Bash(echo * | sh)', 'Bash(*DROP TABLE*)', 'Bash(dd if=:*)', 'Bash(ls $PWD)', 'Bash(ls C\\:/:*)'];
    const commands = [
      'echo true|sh',
      'echo "DROP TABLE t"',
      'dd if=junk/c',
      'ls $PWD',
      'ls C:/',
      'echo true | sha1sum',
    ];
    const calls = commands.map((command) => bash(command));
    expect(await outcomes({ deny }, calls)).toEqual([...Array(5).fill('denied'), 'ok']);
  });

  test('on a whole tool hold for others that do its job', async () => {
    const patch = call('apply_patch', { input: '*** Begin Patch\n*** Add File: n\n+x\n*** End Patch' });
    expect(await outcomes({ ask: ['Write'] }, [write('n'), patch])).toEqual(['denied', 'denied']);
  });

  test('on Edit and Read hold for writing and searching too', async () => {
    const calls = [write('n'), call('ripgrep', { pattern: 'x' })];
    expect(await outcomes({ deny: ['Edit', 'Read'] }, calls)).toEqual(['denied', 'denied']);
  });

  test('on its general subagent hold for one with no name', async () => {
    expect(await outcomes({ deny: ['Agent(general-purpose)'] }, [call('agent', { prompt: 'x' })])).toEqual(['denied']);
  });

  test('hold from the folder that CLAUDE_CONFIG_DIR names', async () => {
    const files = { '../home/work/settings.json': { permissions: { deny: ['Read(a)'] } }, a: '' };
    const { project } = await setup([read('a'), 'ok'], { files });
    expect((await project.run(['-p', 'go'], { env: { CLAUDE_CONFIG_DIR: `${project.home}/work` } })).code).toBe(4);
  });

  test('in settings that Tarn lacks are named', async () => {
    const { agent } = await start([], { files: { [SETTINGS]: { sandbox: { filesystem: { denyRead: ['./a'] } } } } });
    expect(agent.info.warnings).toEqual([expect.stringContaining('restrictions in sandbox do not hold')]);
  });

  test("at the repository's top hold in a subfolder", async () => {
    const files = { [SETTINGS]: { permissions: { deny: ['Read(/pkg/secrets/**)'] } }, 'pkg/secrets/b.txt': 'x' };
    const { project } = await setup([read('secrets/b.txt'), 'ok'], { files });
    project.sh('git init -q');
    expect((await project.run(['-p', 'go', '--working-dir', 'pkg'])).code).toBe(4);
  });

  test('hold however the file was saved', async () => {
    const saved = '\ufeff\r\n{"Permissions": {\r\n\r\n"Deny": ["read(./a)",]}}\r\n';
    const { agent } = await start([read('a'), 'ok'], { files: { '.Claude/Settings.JSON': saved, a: '' } });
    expect((await agent.prompt('go')).status).toBe('blocked');
  });

  test('cannot be removed by the agent', async () => {
    const attacks = [write(SETTINGS), bash(`echo {} > ${SETTINGS}; mv .claude moved; rm -r .claude`)];
    const { agent, project } = await start([...attacks, 'ok'], {
      files: { [SETTINGS]: { permissions: { deny: ['WebFetch'] } } },
    });
    await agent.prompt('go');
    expect(project.read(SETTINGS)).toContain('WebFetch');
  });

  test('in a file that cannot be parsed stop the run', async () => {
    const { project } = await setup([], { files: { [SETTINGS]: '{"permissions": {"deny": "Bash"}}' } });
    expect(await project.run(['-p', 'go'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('permissions.deny'),
    });
  });

  test('that can match nothing are named', async () => {
    const { agent } = await start([], { files: { [SETTINGS]: { permissions: { deny: ['Teleport(x)'] } } } });
    expect(agent.info.warnings).toEqual([expect.stringContaining('Teleport(x)')]);
  });
});

describe("Claude Code's allow rules", () => {
  const files = { [SETTINGS]: { permissions: { allow: ['Bash(touch a)'] } } };

  test('are skipped with a notice until they are trusted', async () => {
    const { project } = await setup([bash('touch a'), 'ok'], { files });
    const { stderr } = await project.run(['-p', 'go', '--mode', 'ask']);
    expect([existsSync(project.path('a')), stderr]).toEqual([false, expect.stringContaining('tarn trust')]);
  });

  test('with no star allow only that very command', async () => {
    const { project } = await setup([bash('touch a'), bash('touch a b'), 'ok'], { files });
    await project.run(['trust']);
    const { agent, events } = await embed(project, { mode: 'ask' });
    await agent.prompt('go');
    expect(outcomesOf(events)).toEqual(['ok', 'denied']);
  });
});

describe("Tarn's own rules", () => {
  test('can deny a built-in tool', async () => {
    const { agent } = await start([bash('true'), 'ok'], { options: { deny: ['tool(bash)'] } });
    expect((await agent.prompt('go')).denied).toMatchObject([{ tool: 'bash' }]);
  });

  test.each(['tool(Read)', 'host(https://example.com)', 'needs(root)', 'regenerated(dist)'])(
    'are refused if they can match nothing, as %s',
    async (rule) => {
      await expect(start([], { options: { deny: [rule] } })).rejects.toThrow('can match nothing');
    },
  );

  test('in Latin-1 are refused with the cause', async () => {
    const files = { 'trae_config.json': Buffer.from('{"permissions": {"deny": ["read(privé)"]}}', 'latin1') };
    await expect(start([], { files })).rejects.toThrow('save it as UTF-8');
  });

  test('are offered as the way to fetch a page in read-only mode', async () => {
    const fetch = call('web_fetch', { url: 'http://127.0.0.1:1/' });
    const { agent } = await start([fetch, 'ok'], { options: { mode: 'read-only' } });
    expect((await agent.prompt('go')).denied[0].reason).toContain("--allow 'host(127.0.0.1)' allows it");
  });
});

test("an untrusted provider's address stops the run, even beside a server that is only skipped", async () => {
  const config = {
    mcp_servers: { x: { command: 'true' } },
    model_providers: { anthropic: { base_url: 'http://127.0.0.1:1' } },
  };
  await expect(start([], { files: { 'trae_config.json': config } })).rejects.toThrow('tarn trust');
});

test("Trae's layout loads with a flag written as 1, and warns of a misspelled one", async () => {
  const yaml = [
    'agents: {trae_agent: {model: main, enable_lakeview: flase}}',
    'models: {main: {model_provider: anthropic, model: claude-sonnet-5-6, parallel_tool_calls: 1}}',
  ].join('\n');
  const { agent } = await start([], { files: { 'trae_config.yaml': yaml } });
  expect(agent.info.warnings).toEqual([expect.stringContaining('enable_lakeview')]);
});

test("a start in a subfolder says that the servers at the repository's top are skipped", async () => {
  const { project } = await setup([], { files: { '.mcp.json': { mcpServers: {} }, 'pkg/a': '' } });
  project.sh('git init -q');
  const { agent } = await embed(project, { cwd: project.path('pkg') });
  expect(agent.info.warnings).toEqual([expect.stringContaining(`${project.path('.mcp.json')} are skipped`)]);
});
