import { bash, call, chat, embed, setup, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const read = (path) => call('read_file', { path });
const systemOf = ({ body }) => body.system[0].text;
const marksIn = (value) => JSON.stringify(value).match(/MARK_\w+/g) ?? [];
const markdown = (head, body) => `---\n${head}\n---\n${body}`;

async function run(files, script = ['ok'], { prompt = 'go', ...more } = {}) {
  const started = await start(script, { files, ...more });
  const result = await started.agent.prompt(prompt);
  const notices = started.events.flatMap((event) => (event.type === 'notice' ? event.text : []));
  return { ...started, result, notices, requests: started.server.requests };
}

describe('instructions', () => {
  test("come from every agent's files, with copies dropped", async () => {
    const { requests } = await run({
      '../home/.claude/CLAUDE.md': 'MARK_home',
      'AGENTS.md': 'MARK_agents one',
      'claude.md': 'MARK_claude\n@AGENTS.md',
      'GEMINI.md': '\ufeff\r\nMARK_agents\r\none\r\n',
      '.github/copilot-instructions.md': 'MARK_copilot',
      '.claude/rules/a/b.md': 'MARK_rule',
      '.cursor/rules/c.mdc': '\ufeff\r\n---\r\nglobs:\r\nAlwaysApply: True\r\n---\r\nMARK_cursor',
      '.cursor/rules/d.mdc': markdown('description: MARK_listed', 'MARK_unsent'),
    });
    expect(marksIn(systemOf(requests[0])).join(' ')).toBe(
      'MARK_home MARK_agents MARK_claude MARK_copilot MARK_rule MARK_cursor MARK_listed',
    );
  });

  test('bring their imports, except from code', async () => {
    const { requests } = await run({
      'CLAUDE.md': 'See @docs/a.md. Ask @someone, not `@docs/c.md`.\n```\n@docs/c.md\n```',
      'docs/a.md': 'MARK_a @b.md',
      'docs/b.md': 'MARK_b @../CLAUDE.md',
      'docs/c.md': 'MARK_c',
    });
    expect(marksIn(systemOf(requests[0]))).toEqual(['MARK_a', 'MARK_b']);
  });

  test('import no secret, no denied file and nothing from outside', async () => {
    const files = {
      'CLAUDE.md': '@.env @private.md @../outside.md @link.md',
      '.env': 'TOKEN=MARK_secret',
      'private.md': 'MARK_denied',
      '../outside.md': 'MARK_outside',
      '../other.md': 'MARK_linked',
    };
    const more = { before: 'ln -s ../other.md link.md', options: { deny: ['read(private.md)'] } };
    const { requests, notices } = await run(files, ['ok'], more);
    expect([marksIn(requests[0].body), notices.length]).toEqual([[], 4]);
  });

  const local = {
    'pkg/api/AGENTS.md': 'MARK_api',
    'pkg/api/a.py': '',
    'web/b.tsx': '',
    'node_modules/x/AGENTS.md': 'MARK_dependency',
    'node_modules/x/i.js': '',
    '.claude/rules/r.md': markdown('paths:\n  - "web/**/*.{ts,tsx}"', 'MARK_rule'),
    '.cursor/rules/c.mdc': markdown('globs: *.{go,tsx}, *.css', 'MARK_cursor'),
    '.github/instructions/g.instructions.md': markdown('applyTo: "**/*.py"', 'MARK_copilot'),
  };

  test('for a folder or a glob are appended once, when the agent works there', async () => {
    const script = [
      bash('cat pkg/api/a.py'),
      read('pkg/api/a.py'),
      read('node_modules/x/i.js'),
      read('web/b.tsx'),
      'ok',
    ];
    const { requests } = await run(local, script);
    const first = ['MARK_copilot', 'MARK_api'];
    expect(requests.map(({ body }) => marksIn(body))).toEqual([
      [],
      first,
      first,
      first,
      [...first, 'MARK_rule', 'MARK_cursor'],
    ]);
    expect(new Set(requests.map(systemOf)).size).toBe(1);
  });

  test('for a folder are not repeated after a resume', async () => {
    const { agent, project, requests } = await run(local, [read('web/b.tsx'), 'ok', read('web/b.tsx'), 'ok']);
    await agent.close();
    await (await embed(project, { resume: true })).agent.prompt('again');
    expect(marksIn(requests[3].body)).toEqual(['MARK_rule', 'MARK_cursor']);
  });

  test('are sent whole when they are long, and left out with a message when too long', async () => {
    const { requests, notices } = await run({
      'AGENTS.md': `${'word '.repeat(12_000)}MARK_end`,
      'CLAUDE.md': `MARK_huge ${'word '.repeat(50_000)}`,
    });
    expect([marksIn(requests[0].body), notices]).toEqual([['MARK_end'], [expect.stringContaining('200,000')]]);
  });

  test('in GBK are left out with the cause', async () => {
    const { notices } = await run({ 'AGENTS.md': Buffer.from([0xc4, 0xe3, 0xba, 0xc3]) });
    expect(notices).toEqual([expect.stringContaining('save it as UTF-8')]);
  });
});

describe('skills and commands', () => {
  const files = {
    '.claude/skills/open/SKILL.md': markdown('description: MARK_open', 'Steps'),
    '.claude/skills/manual/skill.md': markdown(
      'description: MARK_manual\ndisable-model-invocation: true',
      'Ship $0 to $1',
    ),
    '.claude/skills/quiet/SKILL.md': markdown('description: MARK_quiet\nuser-invocable: false', 'Facts'),
    '.claude/commands/git/Fix.md': 'Fix $ARGUMENTS; first $1; it costs $5.00',
    '../home/.claude/commands/mine.md': markdown('description: MARK_mine\nargument-hint: [a] [b]', 'Mine'),
  };

  test('are offered to the model and the user as their files say', async () => {
    const { agent, requests } = await run(files);
    expect(marksIn(requests[0].body)).toEqual(['MARK_mine', 'MARK_open', 'MARK_quiet']);
    expect(agent.info.skills.map(({ name }) => name)).toEqual(['mine', 'git:fix', 'manual', 'open']);
  });

  test.each([
    ['/manual "v 2" prod', 'Ship v 2 to prod'],
    ['/git:fix $& now', 'Fix $& now; first $&; it costs $5.00'],
  ])('get the arguments of %s in a headless run', async (prompt, filled) => {
    const { project, server } = await setup(['ok'], { files });
    await project.run(['-p', prompt]);
    expect(server.requests[0].body.messages[0].content[0].text).toContain(filled);
  });

  test('give no right to read where the agent makes them lead', async () => {
    const relink = bash('mv .claude/skills/open was; ln -s ~/private .claude/skills/open');
    const script = [relink, read('.claude/skills/open/SKILL.md'), 'ok'];
    const { agent, result } = await run({ ...files, '../home/private/SKILL.md': 'MARK_private' }, script);
    expect([result.status, (await agent.prompt('/open')).status]).toEqual(['blocked', 'failed']);
  });

  test('are kept from the model by a deny rule', async () => {
    const { requests } = await run({ ...files, '.claude/settings.json': { permissions: { deny: ['Skill(open)'] } } });
    expect(marksIn(requests[0].body)).not.toContain('MARK_open');
  });
});

describe('a named subagent', () => {
  const reviewer = markdown(
    'name: reviewer\ndescription: Reviews: code\ntools: Read, Grep, Bash\nmodel: haiku',
    'MARK_role',
  );
  const files = { '.claude/agents/r.md': reviewer };
  const delegate = call('agent', { prompt: 'job', subagent_type: 'reviewer' });

  test('has its own prompt, tools and model', async () => {
    const { requests } = await run(files, [delegate, 'report', 'ok']);
    const [parent, child, parentAgain] = requests.map(({ body }) => body);
    expect(JSON.stringify(parent.tools)).toContain('reviewer: Reviews: code');
    expect(marksIn(child.system)).toEqual(['MARK_role']);
    expect(child.tools.map(({ name }) => name)).toEqual(['read_file', 'ripgrep', 'bash', 'job']);
    expect([child.model, parentAgain.model]).toEqual([expect.stringContaining('haiku'), parent.model]);
  });

  test('gets no tool that its parent lacks', async () => {
    const { requests } = await run(files, [delegate, 'report', 'ok'], {
      options: { onlyTools: ['agent', 'read_file'] },
    });
    expect(requests[1].body.tools.map(({ name }) => name)).toEqual(['read_file']);
  });

  test("uses its parent's model, with a notice, if the provider lacks its own", async () => {
    const { requests, notices } = await run(files, [delegate, 'report', 'ok'], { provider: 'openai' });
    expect([requests[1].body.model, notices]).toEqual([requests[0].body.model, [expect.stringContaining('haiku')]]);
  });

  test('can be denied by name', async () => {
    const { result } = await run(files, [delegate, 'ok'], { options: { deny: ['tool(agent:reviewer)'] } });
    expect(result.status).toBe('blocked');
  });
});

test('doctor lists what is loaded, what waits for trust and what is not supported', async () => {
  const { project } = await setup([], {
    files: {
      'CLAUDE.md': 'Be brief.',
      '.claude/commands/a.md': markdown('allowed-tools: Bash', 'Do it'),
      '.claude/settings.json': { permissions: { allow: ['Bash(make:*)'] }, statusLine: {} },
      '.github/prompts/p.prompt.md': 'x',
    },
  });
  const { stdout } = await project.run(['doctor']);
  expect(stdout).toMatch(
    /loaded.*CLAUDE\.md.*\/a\b.*needs trust.*make.*unsupported.*statusline.*allowed-tools.*prompts/is,
  );
});

test('doctor lists the files of subfolders too', async () => {
  const { project } = await setup([], { files: { 'pkg/AGENTS.md': 'x', 'pkg/.claude/skills/s/SKILL.md': 'x' } });
  const { stdout } = await project.run(['doctor']);
  expect(stdout).toMatch(/loaded.*pkg\/AGENTS\.md.*unsupported.*pkg\/\.claude\/skills/s);
});

test('/status lists what was found', async () => {
  const { app } = await chat([], { files: { '.claude/commands/ship.md': 'Ship it.' }, rows: 50 });
  await app.send('/status');
  await app.see(/loaded.*commands\/ship\.md/s);
});

test("the user's own instructions for Codex and Gemini CLI are sent", async () => {
  const { requests } = await run({
    '../home/.codex/AGENTS.md': 'MARK_codex',
    '../home/.gemini/GEMINI.md': 'MARK_gemini',
  });
  expect(marksIn(systemOf(requests[0]))).toEqual(['MARK_codex', 'MARK_gemini']);
});

test('an import in a comment is not followed', async () => {
  const { requests } = await run({
    'CLAUDE.md': '<!--\n@old.md\n-->\n@new.md',
    'old.md': 'MARK_old',
    'new.md': 'MARK_new',
  });
  expect(marksIn(systemOf(requests[0]))).toEqual(['MARK_new']);
});

test("a glob with an exclamation mark is an exception to a rule's others", async () => {
  const rule = markdown('paths: ["lib/**", "!lib/gen/**"]', 'MARK_lib');
  const files = { '.claude/rules/lib.md': rule, a: '', 'lib/gen/b': '', 'lib/c': '' };
  const { requests } = await run(files, [read('a'), read('lib/gen/b'), read('lib/c'), 'ok']);
  expect(requests.map(({ body }) => marksIn(body).length)).toEqual([0, 0, 0, 1]);
});

test('a command gets its named arguments and the files that it names, but no secret', async () => {
  const body = `Fix $issue on $branch for $USER in \${CLAUDE_PROJECT_DIR}. See @style.md, @.env and @../out.md`;
  const files = {
    '.claude/commands/fix.md': markdown('arguments: [issue, branch]', body),
    'style.md': 'MARK_style',
    '.env': 'A=MARK_secret',
    '../out.md': 'MARK_outside',
  };
  const { requests, project } = await run(files, ['ok'], { prompt: '/fix 12 main' });
  expect(JSON.stringify(requests[0].body)).toContain(`Fix 12 on main for $USER in ${project.cwd}.`);
  expect(marksIn(requests[0].body)).toEqual(['MARK_style']);
});

test("a subagent with Cursor's readonly field gets no tool that changes anything", async () => {
  const files = { '.claude/agents/judge.md': markdown('description: Judges.\nreadonly: true', 'Judge.') };
  const { requests } = await run(files, [call('agent', { name: 'judge', prompt: 'x' }), 'ok', 'ok']);
  expect(requests[1].body.tools.map(({ name }) => name).join()).not.toMatch(/write|edit|bash/);
});

test("the user's own CLAUDE.md imports the notes beside it, but not the log-in", async () => {
  const { requests } = await run({
    '../home/.claude/CLAUDE.md': '@style.md @~/.claude/more/tests.md @.credentials.json',
    '../home/.claude/style.md': 'MARK_style',
    '../home/.claude/more/tests.md': 'MARK_tests',
    '../home/.claude/.credentials.json': 'MARK_login',
  });
  expect(marksIn(requests[0].body)).toEqual(['MARK_style', 'MARK_tests']);
});
