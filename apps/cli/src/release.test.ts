// What Tarn 0.1.0 stored must open whole. The testkit's fixtures/release-0.1.0/README.md says what is in it.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { bash, call, embed, jsonLines, RELEASED_SESSIONS, setup, storedByRelease, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

async function released(script = [], options = {}) {
  const { project, server } = await setup(script, options);
  storedByRelease(project);
  const tarn = async (...args) => {
    const { code, stdout, stderr } = await project.run(args);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
  return { project, server, tarn };
}

/** Matches a text that has all of these parts, in this order. */
const inOrder = (...parts) => new RegExp(parts.map((part) => part.replace(/\W/g, '\\$&')).join('.*'), 's');

describe('a session', () => {
  test('is listed under its title', async () => {
    const { tarn } = await released();
    expect(await tarn('sessions')).toMatch(inOrder(RELEASED_SESSIONS.project, 'The sum and its manual'));
  });

  test('opens without a warning', async () => {
    const { project } = await released();
    const { agent } = await embed(project, { resume: true });
    expect(agent.info).toMatchObject({ sessionId: RELEASED_SESSIONS.project, warnings: [] });
  });

  test('resumes with all that the model had been told', async () => {
    const { server, tarn } = await released(['Still here.']);
    await tarn('-c', '-p', 'Go on.');
    expect(JSON.stringify(server.requests[0].body.messages)).toMatch(
      inOrder(
        'src/sum.js now adds',
        'Tidy up.',
        'the rule run(curl) forbids this',
        'read_file has no file',
        '[Exit code 2.]',
        'The user ran this command',
        '[Job 1: stopped.]',
        '[Interrupted by the user.]',
        'The manual is written.',
        'The user undid your changes',
        'The user put back your changes',
        'Go on.',
      ),
    );
  });

  test.each([
    ['was compacted', 'I will look for it.'],
    ['was rewound', 'weather'],
    ['only a subagent saw', 'Created docs/manual.md'],
  ])('resumes without what %s', async (_, text) => {
    const { server, tarn } = await released(['Still here.']);
    await tarn('-c', '-p', 'Go on.');
    expect(JSON.stringify(server.requests[0].body.messages)).not.toContain(text);
  });

  test('can be resumed again after a turn of today', async () => {
    const { server, tarn } = await released([bash('echo today'), 'Said.', 'Still here.']);
    await tarn('-c', '-p', 'Say the day.');
    await tarn('-c', '-p', 'Go on.');
    expect(JSON.stringify(server.requests[2].body.messages)).toMatch(
      inOrder('Tidy up.', 'Write the manual.', 'Say the day.', 'Said.', 'Go on.'),
    );
  });

  test('that was killed resumes with the outcome of its last call unknown', async () => {
    // This server did not issue the stored reasoning, so it would refuse it.
    const { server, tarn } = await released(['Still here.'], { provider: 'deepseek', unchecked: true });
    await tarn('--resume', RELEASED_SESSIONS.killed, '-p', 'Go on.');
    expect(server.toolResults).toEqual([expect.stringContaining('Created note.txt'), expect.stringMatching(/unknown/)]);
    const reasoning = server.requests[0].body.messages.flatMap((message) => message.reasoning_content ?? []);
    expect(reasoning).toEqual(['Start with a note.', 'Now remove it.']);
  });

  test.each(['trae', 'atif', 'markdown'])('exports as %s', async (format) => {
    const { tarn } = await released();
    const exported = await tarn('export', '--format', format);
    for (const text of ['Fix the sum.', 'a + b', 'run(curl)', 'has no file', 'Job 1: stopped', 'the logo are there'])
      expect(exported).toContain(text);
    expect(exported).not.toContain('weather');
  });

  test('exports as html', async () => {
    const { tarn } = await released();
    expect(await tarn('export', '--format', 'html')).toMatch(inOrder('Fix the sum.', 'the logo are there'));
  });

  test('replays with every step the same', async () => {
    const { tarn } = await released();
    expect(await tarn('replay')).toMatch(/\b20 steps/);
  });

  test('replays although calls that it refused or failed at would now work', async () => {
    const script = [
      bash('touch made', { unheardOf: '.' }),
      call('read_file', { path: 'absent' }),
      bash('absent'),
      'ok',
    ];
    const { project } = await setup(script, { files: { true: '' } });
    await project.run(['-p', 'go']);
    const [journal] = project.journalPaths();
    const recorded = readFileSync(journal, 'utf8').replace(/"version":\d+/, '"version":1');
    writeFileSync(journal, recorded.replaceAll('unheardOf', 'workdir').replaceAll('absent', 'true'));
    expect(await project.run(['replay'])).toMatchObject({ code: 0, stdout: 'All 4 steps did the same again.\n' });
  });

  test('replays against the contents in its checkpoints', async () => {
    const { project } = await released();
    const journal = project.journalPaths().find((path) => path.includes(RELEASED_SESSIONS.project));
    writeFileSync(journal, readFileSync(journal, 'utf8').replaceAll('echo second', 'echo other'));
    const { code, stdout } = await project.run(['replay']);
    expect([code, stdout]).toEqual([1, expect.stringMatching(inOrder('-second', '+other'))]);
  });
});

describe.each(USERS)('checkpoints, as %s,', (user) => {
  test('undo the last turn, which had been undone and redone', async () => {
    const { project, tarn } = await released([], { user });
    await tarn('undo');
    expect(project.sh('git status --porcelain').split('\n')).toEqual([
      ' M notes.txt',
      ' D obsolete.txt',
      ' M run.sh',
      ' M src/sum.js',
      '?? hand.txt',
      '?? latest',
      '?? mine.txt',
    ]);
    expect(project.read('notes.txt')).toBe('first\nsecond\n');
  });

  test("undo every turn, leaving only the user's own files", async () => {
    const { project, tarn } = await released([], { user });
    for (let turn = 0; turn < 3; turn++) await tarn('undo');
    expect(project.sh('git status --porcelain --ignored')).toBe('?? hand.txt\n?? mine.txt');
    expect(existsSync(project.path('docs'))).toBe(false);
  });

  test('redo what today has undone', async () => {
    const { project, tarn } = await released([], { user });
    for (const args of [[], [], ['--redo'], ['--redo']]) await tarn('undo', ...args);
    expect(project.sh('od -An -tx1 logo.bin; readlink latest; cat notes.txt docs/manual.md')).toBe(
      ' 00 ff\nnotes.txt\nfirst\nsecond\nthird\n# Manual',
    );
    expect(statSync(project.path('run.sh')).mode & 0o777).toBe(0o755);
  });

  test('are undone after those of a turn of today', async () => {
    const { project, tarn } = await released([bash('echo fourth >> notes.txt'), 'Added.'], { user });
    await tarn('-c', '-p', 'Add a line.');
    await tarn('undo');
    expect(project.read('notes.txt')).toBe('first\nsecond\nthird\n');
    await tarn('undo');
    expect(project.read('notes.txt')).toBe('first\nsecond\n');
  });

  test('leave a file that the user has changed since', async () => {
    const { project } = await released([], { user });
    project.write({ 'notes.txt': 'rewritten\n' });
    expect(await project.run(['undo'])).toMatchObject({ code: 1, stdout: expect.stringContaining('notes.txt') });
    expect([project.read('notes.txt'), existsSync(project.path('logo.bin'))]).toEqual(['rewritten\n', false]);
  });

  test('bring back what a command deleted just before Tarn was killed', async () => {
    const { project, tarn } = await released([], { user });
    await tarn('undo', RELEASED_SESSIONS.killed);
    expect(readdirSync(project.path('../killed'))).toEqual(['gone.txt', 'keep.txt']);
    expect(project.read('../killed/gone.txt')).toBe('wanted back\n');
  });
});

describe('the configuration', () => {
  test('is read without a warning', async () => {
    const { project } = await released();
    const { code, stdout, stderr } = await project.run(['show-config']);
    expect([code, stderr]).toEqual([0, '']);
    expect(stdout).toMatch(/^max_cost +5 .*config\.json/m);
    expect(stdout).toMatch(/^max_steps +40 .*trae_config\.json/m);
  });

  test('shapes the request', async () => {
    const { server, tarn } = await released(['Hello.']);
    await tarn('-p', 'Greet me.');
    expect(server.requests[0].body).toMatchObject({
      model: 'claude-sonnet-5-6',
      max_tokens: 4096,
      output_config: { effort: 'low' },
    });
  });

  test('of a trusted project still runs its hook', async () => {
    const { project, tarn } = await released([call('calculator', { expression: '1 + 1' }), 'Two.']);
    await tarn('-p', 'Add.');
    expect(project.read('hook.log')).toBe('hooked\n');
  });

  test('of a trusted project needs trust again once it changes', async () => {
    const { project } = await released(['ok']);
    project.sh("sed -i.old 's/echo hooked/echo changed/' trae_config.json");
    expect((await project.run(['-p', 'Add.'])).stderr).toMatch(/Skipped until you run `tarn trust`.*echo changed/);
  });
});

test('a batch continues with the tasks that have not ended', async () => {
  const steps = [bash('echo 2 > f'), bash('cat f'), call('task_done')];
  const { project, server, tarn } = await released((_, { messages }) => steps[(messages.length - 1) / 2]);
  await tarn('batch', '../batch/tasks.jsonl', '--out', '../batch/out');

  expect(server.requests).toHaveLength(2 * steps.length);
  const rows = jsonLines(project.read('../batch/out/results.jsonl'));
  expect(Object.fromEntries(rows.map(({ id, verified }) => [id, verified]))).toEqual({
    passes: true,
    fails: false,
    refused: true,
    waiting: true,
  });
  const predictions = JSON.parse(project.read('../batch/out/predictions.json'));
  expect(predictions.map(({ model_patch }) => model_patch.slice(-3))).toEqual(['+2\n', '+3\n', '+2\n', '+2\n']);
});
