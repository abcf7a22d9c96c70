import { appendFileSync, existsSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { bash, call, chat, embed, filesOf, gitStateOf, KEYS, setup, start, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';
import { Store } from '../store/store.ts';

const write = (path, content) => call('write_file', { path, content });
const full = { mode: 'full' };
const storeOf = (project) => `${project.home}/.local/share/tarn/checkpoints`;
const CLEAN = { conflicts: [], lost: [] };

describe.each([true, false])('with a sandbox: %s', (sandbox) => {
  const allow = ['run(rm)', 'run(sed)', 'run(touch)', 'run(chmod)'];

  test("the user's work is left alone, conflicts come first, and undo can be undone", async () => {
    const script = [bash('sed -i s/1/2/ a d'), write('new', 'x'), 'ok'];
    const { agent, project } = await start(script, { sandbox, files: { a: '1', b: '1', d: '1' }, options: { allow } });
    await agent.prompt('go');
    await agent.close();
    project.write({ a: 'mine', b: 'mine', c: 'mine' });
    const before = filesOf(project);
    expect((await project.run(['undo', '--dry-run'])).stdout).toMatch(
      /^Undo "go"\n {2}Left alone.*: a\n {2}Will restore d.*\n {2}Will delete new/,
    );
    expect(filesOf(project)).toEqual(before);
    expect((await project.run(['undo'], { env: { ANTHROPIC_API_KEY: undefined } })).code).toBe(1);
    expect(project.sh('ls; cat a b c d')).toBe('a\nb\nc\nd\nmineminemine1');
    await project.run(['undo', '--redo']);
    expect(filesOf(project)).toEqual(before);
    await project.run(['undo', '--force']);
    expect(project.read('a')).toBe('1');
    await project.run(['undo', '--redo']);
    expect(filesOf(project)).toEqual(before);
  });

  test('it works outside git, and a missing snapshot never means delete', async () => {
    const { agent, project } = await start([bash('rm -r src .local; touch new'), 'ok', bash('touch other'), 'ok'], {
      sandbox,
      files: { 'src/a': '1', '.local': 'A=1', '.gitignore': '.local' },
      options: { allow },
    });
    const before = filesOf(project);
    await agent.prompt('go');
    await agent.send({ type: 'undo' });
    expect(filesOf(project)).toEqual(before);
    await agent.prompt('more');
    rmSync(storeOf(project), { recursive: true });
    await expect(agent.send({ type: 'undo' })).rejects.toThrow('pruned');
    expect(existsSync(project.path('other'))).toBe(true);
  });

  test('repositories that the turn did not change are untouched, and content is stored once', async () => {
    const files = { one: 'x'.repeat(500_000), same: 'x'.repeat(500_000), 'lib/f': '1' };
    const before =
      'git init -q; git add one; git commit -qm one; git init -q lib; echo 1 > staged; git add staged; git stash -q; git stash apply -q --index';
    const { agent, project } = await start([bash('sed -i s/1/2/ lib/f'), bash('touch x'), 'ok'], {
      sandbox,
      files,
      before,
      options: { allow },
    });
    const git = () => project.sh('find .git lib/.git -type f -exec cat {} + | wc -c; git stash list; git ls-files -s');
    const was = git();
    await agent.prompt('go');
    expect(await agent.send({ type: 'undo' })).toMatchObject(CLEAN);
    expect([git(), project.read('lib/f')]).toEqual([was, '1']);
    expect(Number(project.sh(`cat ${storeOf(project)}/*/packs/* | wc -c`))).toBeLessThan(600_000);
  });
});

test("what the user changes between the agent's steps stays", async () => {
  const { agent, project } = await start((n) => {
    if (n === 1) project.write({ theirs: 'mine', both: 'mine' });
    return [bash('echo 1 > both; touch own'), bash('touch later'), 'ok'][n];
  });
  await agent.prompt('go');
  expect((await agent.send({ type: 'undo' })).conflicts).toEqual(['both']);
  expect(readdirSync(project.cwd)).toEqual(['both', 'theirs']);
});

test.each([
  ['empties .gitignore', ': > .gitignore', []],
  ['ignores a folder', 'echo src >> .gitignore; echo 2 > src/a', []],
  ['moves an ignored folder into sight', 'mv data shown', []],
])('a command that %s costs no file on undo', async (_, command, lost) => {
  const { agent, project } = await start([bash(command), 'ok'], {
    files: { '.gitignore': 'data\n.env\n', 'data/db': 'rows', '.env': 'A=1', 'src/a': '1' },
    options: full,
  });
  await agent.prompt('go');
  expect((await agent.send({ type: 'undo' })).lost.map(({ path }) => path).sort()).toEqual(lost);
  expect(project.sh('cat data/db .env src/a .gitignore')).toBe('rowsA=11data\n.env');
});

test('a repository that a script has replaced with a new one comes back', async () => {
  const before =
    'git init -q; git add -A; git commit -qm one; git gc -q; git commit -qm two --allow-empty; git branch kept';
  const { agent, project } = await start([bash('sh clean.sh'), bash('touch more'), 'ok'], {
    files: { 'clean.sh': 'rm -rf .git; git init -q' },
    before,
    options: full,
  });
  const log = project.sh('git log --all --decorate --oneline');
  await agent.prompt('go');
  expect((await agent.send({ type: 'undo' })).lost).toEqual([]);
  expect(project.sh('git fsck; git status --porcelain; git log --all --decorate --oneline')).toBe(log);
});

test("undo never writes through a link that has taken a folder's place", async () => {
  const { agent, project } = await start([bash('rm d/f'), 'ok'], { files: { 'd/f': 'old' } });
  await agent.prompt('go');
  project.sh('rmdir d; ln -s ../home d');
  expect([(await agent.send({ type: 'undo' })).lost.length, existsSync(`${project.home}/f`)]).toEqual([1, false]);
});

test('commands that only read record no snapshot', async () => {
  const { agent, events } = await start([bash('ls; cat f | wc -l'), 'ok'], { files: { f: '' } });
  await agent.prompt('go');
  expect(events.map(({ type }) => type)).not.toContain('snapshot');
});

test("what a command did before Tarn was killed is undone, unless it may be the user's", async () => {
  const { project } = await setup([bash('echo 2 > a'), bash('rm b; echo 2 > c; sleep 99')], {
    files: { a: '1', b: '1', c: '1', d: '1' },
  });
  const child = project.start(['-p', 'go']);
  await vi.waitFor(() => expect(project.processes()).toContain('sleep 99'), 10_000);
  const lastHeartbeat = () => Number(project.sh(`date -r ${storeOf(project)}/shared/notes/*.json +%s%3N`));
  await vi.waitFor(() => expect(lastHeartbeat()).toBeGreaterThan(statSync(project.path('c')).ctimeMs + 100), 10_000);
  child.kill('SIGKILL');
  await child.done;
  project.write({ d: 'mine' });
  const { agent } = await embed(project, { resume: true });
  expect(await agent.send({ type: 'undo', preview: true })).toMatchObject({
    conflicts: ['d'],
    restored: [{ path: 'a' }, { path: 'b' }, { path: 'c' }],
  });
  await agent.send({ type: 'undo', force: ['d'] });
  expect(project.sh('cat a b c d')).toBe('1111');
});

test.each([
  ['gzip -1 big', 'big.gz'],
  ['mv ../result .', 'result'],
])('after `%s` with no sandbox, undo keeps what may be the only copy', async (command, kept) => {
  const { project } = await setup([{ ...bash('touch first'), delayMs: 50 }, bash(command), 'ok'], {
    files: { '../result': '1', big: '' },
  });
  truncateSync(project.path('big'), 2 ** 21);
  const { agent } = await embed(project, { ...full, env: { ...project.env, TARN_UNDO_KEEP_MB: '1' } });
  await agent.prompt('go');
  expect((await agent.send({ type: 'undo' })).remarks).toEqual([expect.stringContaining(`${kept} is kept`)]);
  expect([existsSync(project.path(kept)), existsSync(project.path('first'))]).toEqual([true, false]);
});

test('a turn that undo could not touch stays the next', async () => {
  const { agent, project } = await start([bash('touch early'), 'ok', bash('echo 1 > f'), 'ok']);
  for (const text of ['one', 'two']) await agent.prompt(text);
  project.write({ f: 'mine' });
  expect((await agent.send({ type: 'undo' })).conflicts).toEqual(['f']);
  expect((await agent.send({ type: 'undo', force: true })).prompt).toBe('two');
});

test.each([
  'true',
  'git update-index --index-version 4',
  'git update-index --split-index; git add .gitignore',
  'git config core.fsmonitor "touch $PWD/ran"',
])('a tracked file in an ignored folder is listed like any other, after %s', async (setUp) => {
  const files = { '.gitignore': 'build/', 'build/é/a.js': '1', 'build/out/b.js': '1', 'src/build/c.js': '1' };
  const { agent, project } = await start([bash('sed -i s/1/2/ build/*/*.js src/build/c.js'), 'ok'], {
    files,
    before: `git init -q; git add -f build/é .gitignore; ${setUp}`,
  });
  await agent.prompt('go');
  const { restored } = await agent.send({ type: 'undo' });
  expect(restored.filter(({ ignored }) => !ignored).map(({ path }) => path)).toEqual(['build/é/a.js']);
  expect(project.read('build/é/a.js')).toBe('1');
  expect(project.sh('ls')).not.toContain('ran');
});

test('a file is restored in place, so that its hard links and its watchers keep it', async () => {
  const { agent, project } = await start([bash('echo 2 >> a; echo 2 >> b'), 'ok'], {
    files: { a: '1', b: '1' },
    before: 'ln a ../elsewhere',
  });
  const inodes = project.sh('ls -i');
  await agent.prompt('go');
  await agent.send({ type: 'undo' });
  expect([project.sh('ls -i'), project.sh('cat a b ../elsewhere')]).toEqual([inodes, '111']);
});

test("a file tool's edit is undone under the file's other hard links too", async () => {
  const script = [bash('ln a made'), write('a', '2'), 'ok'];
  const { agent, project } = await start(script, { files: { a: '1' }, before: 'ln a b' });
  await agent.prompt('go');
  expect(await agent.send({ type: 'undo' })).toMatchObject(CLEAN);
  expect(project.sh('ls; cat a b')).toBe('a\nb\n11');
});

test('ignored files get their own dates back, and sources a new one', async () => {
  const { agent, project } = await start([bash('rm main.c main.o'), 'ok'], {
    files: { '.gitignore': '*.o', 'main.c': '1', 'main.o': '2' },
    before: 'touch -d 2001-01-01 main.c main.o',
  });
  await agent.prompt('go');
  await agent.send({ type: 'undo' });
  expect(project.sh('find main.* -not -newermt 2001-01-02')).toBe('main.o');
});

test('undoing a path 1,000 folders deep restores it', async () => {
  const deep = 'd/'.repeat(1000);
  const { agent, project } = await start([bash('rm -r d'), 'ok'], { before: `mkdir -p ${deep}; echo 1 > ${deep}f` });
  await agent.prompt('go');
  expect(await agent.send({ type: 'undo' })).toMatchObject(CLEAN);
  expect(project.read(`${deep}f`)).toBe('1\n');
});

test('a repository of which format 1 kept a copy comes back from it', async () => {
  const { project } = await setup([bash('touch new'), 'ok']);
  project.sh('git init -q; git commit -qm one --allow-empty');
  const git = gitStateOf(project);
  await project.run(['-p', 'go']);
  const store = new Store(project.sh(`echo ${storeOf(project)}/project-*`));
  const rescued = `${store.folder}/git-copy`;
  project.sh(`mv .git ${rescued}`);
  const ref = store.putJson([{ path: '.git', rescued }]);
  const checkpoint = project.journal().findLast(({ type }) => type === 'checkpoint');
  appendFileSync(project.journalPaths()[0], `${JSON.stringify({ ...checkpoint, ref, id: 999 })}\n`);
  expect((await project.run(['undo'])).code).toBe(0);
  expect(gitStateOf(project)).toEqual(git);
});

describe('undoing some paths', () => {
  const script = [bash('echo 2 > a; rm -r docs; mkdir new; touch new/x'), 'ok', bash('echo 2 > b'), 'ok'];

  async function afterTwoTurns() {
    const { project } = await setup(script, { files: { a: '1', b: '1', 'docs/one': '1', 'docs/two': '1' } });
    const before = filesOf(project);
    await project.run(['-p', 'first']);
    await project.run(['-c', '-p', 'second']);
    const tarn = async (...args) => {
      const { code, stdout, stderr } = await project.run(args);
      expect(code, stdout + stderr).toBe(0);
    };
    return { project, before, tarn };
  }

  test('takes them from the last turn that changed them, and leaves the rest to later undos', async () => {
    const { project, before, tarn } = await afterTwoTurns();
    await tarn('undo', 'docs/one', './new/x');
    expect(project.sh('find * | sort | xargs; cat a b')).toBe('a b docs docs/one\n2\n2');
    project.write({ 'docs/one': 'mine' });
    await tarn('undo');
    await tarn('undo');
    expect(project.read('docs/one')).toBe('mine');
    project.write({ 'docs/one': '1' });
    expect(filesOf(project)).toEqual(before);
  });

  test.each([
    ['mv a c', 'c'],
    ['mv a c', 'a'],
    ['mv docs manual', 'manual'],
    ['mkdir new; mv docs/one new', 'new'],
  ])('takes back `%s` whole when it is asked for %s', async (rename, path) => {
    const files = { a: 'a', 'docs/one': '1', 'docs/two': '2', 'docs/empty': '' };
    const { agent, project } = await start([bash(`${rename}; touch other`), 'ok'], { files });
    const before = filesOf(project);
    await agent.prompt('go');
    const after = filesOf(project);
    expect(await agent.send({ type: 'undo', paths: [path] })).toMatchObject(CLEAN);
    expect(filesOf(project)).toEqual([...before, expect.stringMatching(/^\.\/other /)]);
    expect(await agent.send({ type: 'undo', paths: [path], redo: true })).toMatchObject(CLEAN);
    expect(filesOf(project)).toEqual(after);
  });

  test('works in the chat, with a path in quotes', async () => {
    const { app, project } = await chat([bash("touch 'a b' c"), 'Made them.']);
    await app.send('go');
    await app.see(/Made them.*Ask for/s);
    await app.send('/undo "a b"');
    await app.see(/Will delete a b.*› Yes/s);
    await app.type(KEYS.enter);
    await app.see('Deleted a b');
    expect(readdirSync(project.cwd)).toEqual(['c']);
  });

  test('is an error for a path that the session has not changed', async () => {
    const { project } = await afterTwoTurns();
    expect(await project.run(['undo', 'c'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('to undo in c'),
    });
  });
});

describe.each(USERS)('as %s', (user) => {
  /** A command that waits in the middle, until `meanwhile` has run. */
  async function during(parts, meanwhile) {
    const turn = parts.agent.prompt('go');
    await vi.waitFor(() => expect(existsSync(parts.project.path('started'))).toBe(true), 10_000);
    await meanwhile();
    parts.project.write({ resume: '' });
    await turn;
  }
  const PAUSING = bash('touch started; until [ -e resume ]; do sleep 0.02; done; echo a > by-a');

  test('what the user saved during a command can be had back after later turns', async () => {
    const script = [PAUSING, 'ok', bash('echo 2 > notes; touch later'), 'ok'];
    const parts = await start(script, { user, files: { notes: 'old' } });
    const { agent, project } = parts;
    await during(parts, () => project.write({ notes: 'saved by the user' }));
    await agent.send({ type: 'undo' });
    await agent.prompt('more');
    await agent.send({ type: 'undo', redo: true, paths: ['notes'], force: true });
    expect(project.sh('ls; cat notes')).toBe('later\nnotes\nsaved by the user');
    await agent.send({ type: 'undo' });
    expect(project.read('notes')).toBe('2\n');
  });

  test.each([
    ['a file tool', write('sub/by-b', 'b'), []],
    ['a command', bash('mkdir sub; printf b > sub/by-b; rm old'), ['old', 'sub', 'sub/by-b']],
  ])("what another session does with %s during a command is not this one's", async (_, step, conflicts) => {
    const parts = await start([PAUSING, step, 'b done', 'a done'], { user, files: { old: '' } });
    const { agent, project } = parts;
    await during(parts, () => project.run(['-p', 'b']));
    expect((await agent.send({ type: 'diff' })).map(({ path }) => path)).toEqual(['by-a', 'resume', 'started']);
    expect((await agent.send({ type: 'undo' })).conflicts).toEqual(conflicts);
    expect([project.read('sub/by-b'), existsSync(project.path('by-a'))]).toEqual(['b', false]);
  });
});

test('the undo of what a hook changed before the first prompt quotes no empty prompt', async () => {
  const { project } = await setup(['ok']);
  project.configure({ hooks: { session_start: [{ command: 'touch log' }] } });
  await project.run(['-p', 'go']);
  const { stdout } = await project.run(['undo']);
  expect(stdout).toMatch(/^Undo\n {2}Deleted log/);
});
