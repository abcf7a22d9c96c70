import { existsSync, readdirSync, rmSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { bash, call, embed, scratchProject, setup, start } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { LIMITS, Store } from './store.ts';

const write = (path, content) => call('write_file', { path, content });
const full = { mode: 'full' };
const storeOf = (project) => `${project.home}/.local/share/tarn/checkpoints`;
/** Every name, type, mode, link target and content. */
const picture = (project) =>
  project.sh(`find . -mindepth 1 -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec sha1sum {} + | sort`);

describe.each([true, false])('with a sandbox: %s', (sandbox) => {
  const allow = ['run(rm)', 'run(sed)', 'run(touch)', 'run(chmod)'];

  test("the user's work is left alone, conflicts come first, and undo can be undone", async () => {
    const script = [bash('sed -i s/1/2/ a d'), write('new', 'x'), 'ok'];
    const { agent, project } = await start(script, { sandbox, files: { a: '1', b: '1', d: '1' }, options: { allow } });
    await agent.prompt('go');
    await agent.close();
    project.write({ a: 'mine', b: 'mine', c: 'mine' });
    const before = picture(project);
    expect((await project.run(['undo', '--dry-run'])).stdout).toMatch(
      /^Undo "go"\n {2}Left alone.*: a\n {2}Will restore d.*\n {2}Will delete new/,
    );
    expect(picture(project)).toBe(before);
    expect((await project.run(['undo'], { env: { ANTHROPIC_API_KEY: undefined } })).code).toBe(1);
    expect(project.sh('ls; cat a b c d')).toBe('a\nb\nc\nd\nmineminemine1');
    await project.run(['undo', '--redo']);
    expect(picture(project)).toBe(before);
    await project.run(['undo', '--force']);
    expect(project.read('a')).toBe('1');
    await project.run(['undo', '--redo']);
    expect(picture(project)).toBe(before);
  });

  test('it works outside git, and a missing snapshot never means delete', async () => {
    const { agent, project } = await start([bash('rm -r src .local; touch new'), 'ok', bash('touch other'), 'ok'], {
      sandbox,
      files: { 'src/a': '1', '.local': 'A=1', '.gitignore': '.local' },
      options: { allow },
    });
    const before = picture(project);
    await agent.prompt('go');
    await agent.send({ type: 'undo' });
    expect(picture(project)).toBe(before);
    await agent.prompt('more');
    rmSync(storeOf(project), { recursive: true });
    await expect(agent.send({ type: 'undo' })).rejects.toThrow('pruned');
    expect(existsSync(project.path('other'))).toBe(true);
  });

  test('repositories are untouched, large files are named, and only changes are stored', async () => {
    const files = { big: Buffer.alloc(0), one: 'x'.repeat(500_000), same: 'x'.repeat(500_000), 'lib/f': '1' };
    const before =
      'git init -q; git add one; git commit -qm one; git init -q lib; echo 1 > staged; git add staged; git stash -q; git stash apply -q --index';
    const { agent, project } = await start([bash('sed -i s/1/2/ lib/f'), bash('touch x'), bash('rm big'), 'ok'], {
      sandbox,
      files,
      before,
      options: { allow: [...allow, 'run(rm big)'] },
    });
    truncateSync(project.path('big'), 2 ** 30);
    const git = () => project.sh('find .git lib/.git -type f -exec cat {} + | wc -c; git stash list; git ls-files -s');
    const was = git();
    await agent.prompt('go');
    expect((await agent.send({ type: 'undo' })).lost).toEqual([
      { path: 'big', reason: expect.stringContaining('too large') },
    ]);
    expect([git(), project.read('lib/f')]).toEqual([was, '1']);
    expect(Number(project.sh(`cat ${storeOf(project)}/*/g[0-9]*/* | wc -c`))).toBeLessThan(520_000);
  });
});

test('whatever random steps did, undo restores every byte, mode and link, and redo puts it back', async () => {
  const path = fc.constantFrom('a', 'b', 'd', 'd/a', 'd/e', 'd/e/f', 'x y', '.env');
  const step = fc
    .tuple(fc.nat(11), path, path, fc.nat(99))
    .map(
      ([kind, p, q, n]) =>
        [
          write(p, `text ${n}\r\n`),
          call('edit_file', { path: p, old_str: 'x', new_str: `x${n}`, replace_all: true }),
          ...[
            `rm -rf '${p}'`,
            `mkdir -p '${p}'`,
            `printf 'x\\0\\377${n}' >> '${p}'`,
            `mv -T '${p}' '${q}'`,
            `ln -sfnT '${q}' '${p}'`,
            `ln -f '${p}' '${q}'`,
            `chmod 7${n % 8}0 '${p}'`,
            `cp -a '${p}' '${q}'`,
            `rm -rf '${p}'; echo x > '${p}'`,
            `touch -r '${p}' t; sed -i s/x/y/ '${p}'; touch -r t '${p}'; rm -f t`,
          ].map((command) => bash(command)),
        ][kind],
    );
  const files = { a: 'x', 'd/a': 'x', 'd/e/f': 'x', '.env': 'x', '.gitignore': '.env\n!.env/' };
  const { agent, project, server } = await start([], { files, options: full, unchecked: true });
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 1, maxLength: 6 }),
    fc.boolean(),
    async (steps, keep) => {
      const [before, first] = [picture(project), server.requests.length];
      server.script = (n) => [bash('echo >> marker'), ...steps][n - first] ?? 'ok';
      await agent.prompt('go');
      const after = picture(project);
      expect(await agent.send({ type: 'undo' })).toMatchObject({ conflicts: [], lost: [] });
      expect(picture(project)).toBe(before);
      if (keep) await agent.send({ type: 'undo', redo: true });
      expect(picture(project)).toBe(keep ? after : before);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 60, endOnFailure: true });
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

test.each([
  ['auto', 'rm -rf .git'],
  ['auto', "find . -name '*.pack' -delete"],
  ['full', 'rm -rf .git; git init -q'],
])('a script that deletes .git loses no history, in %s', async (mode, script) => {
  const before =
    'git init -q; git add -A; git commit -qm one; git gc -q; git commit -qm two --allow-empty; git branch kept';
  const { agent, project } = await start([bash('sh clean.sh'), bash('touch more'), 'ok'], {
    files: { 'clean.sh': script },
    before,
    options: { mode },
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

test('commands that only read take no snapshot', async () => {
  const { agent, project } = await start([bash('ls; cat f | wc -l'), 'ok'], { files: { f: '' } });
  await agent.prompt('go');
  expect(existsSync(storeOf(project))).toBe(false);
});

test("what a command did before Tarn was killed is undone, unless it may be the user's", async () => {
  const { project } = await setup([bash('echo 2 > a'), bash('rm b; echo 2 > c; sleep 99')], {
    files: { a: '1', b: '1', c: '1' },
  });
  const child = project.start(['-p', 'go']);
  await vi.waitFor(() => expect(project.processes()).toContain('sleep 99'), 5000);
  child.kill('SIGKILL');
  await child.done;
  const { agent } = await embed(project, { resume: true });
  expect(await agent.send({ type: 'undo', preview: true })).toMatchObject({
    conflicts: ['c'],
    restored: [{ path: 'a' }, { path: 'b' }],
  });
  await agent.send({ type: 'undo', force: ['c'] });
  expect(project.sh('cat a b c')).toBe('111');
});

test('the store is capped: generations fill up, and the least recently used go', () => {
  const [project, usual] = [scratchProject(), { ...LIMITS }];
  Object.assign(LIMITS, { generation: 1000, total: 2500 });
  onTestFinished(() => void Object.assign(LIMITS, usual));
  const refs = [1, 2, 3, 4].map((n) => {
    const store = new Store(project.path(`p${n}`));
    store.open();
    const ref = store.put(Buffer.alloc(1000, n));
    const [generation] = readdirSync(store.folder);
    utimesSync(`${store.folder}/${generation}`, new Date(), new Date(statSync(store.folder).mtimeMs - 9000 + 1000 * n));
    return () => Boolean(store.get(ref));
  });
  expect(refs.map((kept) => kept())).toEqual([false, true, true, true]);
});

test.each([
  ['gzip -1 big', 'big.gz'],
  ['mv out/result .', 'result'],
])('after `%s`, undo keeps what may be the only copy', async (command, kept) => {
  const { agent, project } = await start([{ ...bash('touch first'), delayMs: 50 }, bash(command), 'ok'], {
    files: { '.gitignore': 'out', 'out/result': '1', big: Buffer.alloc(40 * 2 ** 20) },
    options: full,
  });
  await agent.prompt('go');
  expect((await agent.send({ type: 'undo' })).remarks).toEqual([expect.stringContaining(`${kept} is kept`)]);
  expect([existsSync(project.path(kept)), existsSync(project.path('first'))]).toEqual([true, false]);
});

test('undo says when HEAD has moved, and a turn that it could not touch stays the next', async () => {
  const { agent, project } = await start(
    [bash('touch early'), 'ok', bash('git checkout -qb topic; echo 1 > f'), 'ok'],
    { before: 'git init -qb main; git commit -qm one --allow-empty' },
  );
  for (const text of ['one', 'two']) await agent.prompt(text);
  project.write({ f: 'mine' });
  expect(await agent.send({ type: 'undo' })).toMatchObject({
    conflicts: ['f'],
    remarks: [expect.stringContaining('HEAD moved from main')],
  });
  expect((await agent.send({ type: 'undo', force: true })).prompt).toBe('two');
});

test.each([
  'true',
  'git update-index --index-version 4',
  'git update-index --split-index; git add .gitignore',
  'git config core.fsmonitor "touch $PWD/ran"',
])('a tracked file in an ignored folder is covered, after %s', async (setUp) => {
  const files = { '.gitignore': 'build/', 'build/é/a.js': '1', 'build/out/b.js': '1', 'src/build/c.js': '1' };
  const { agent, project } = await start([bash('sed -i s/1/2/ build/*/*.js src/build/c.js'), 'ok'], {
    files,
    before: `git init -q; git add -f build/é .gitignore; ${setUp}`,
  });
  await agent.prompt('go');
  expect((await agent.send({ type: 'undo' })).restored.map(({ path }) => path)).toEqual(['build/é/a.js']);
  expect(project.read('build/é/a.js')).toBe('1');
  expect(project.sh('ls')).not.toContain('ran');
});
