// The one account of changes, as lists, in the journal and as a patch.
import { randomBytes } from 'node:crypto';
import { bash, call, filesOf, GIT_IDENTITY, setup, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { Steps } from '../../journal/fold-steps.ts';

const write = (content) => call('write_file', { path: 'note', content });
const brief = (changes) => changes.map(({ status, path, added, removed }) => `${status} ${path} +${added} -${removed}`);

function folded(events) {
  const steps = new Steps();
  for (const event of events) if ('id' in event) steps.apply(event);
  return steps;
}

describe('after two turns', () => {
  const files = { '.gitignore': 'cache/', old: 'one\ntwo\n', run: 'x\n', gone: 'y\n' };
  const first = [bash('mv old new; chmod +x run; mkdir cache; touch cache/a'), bash('echo three >> new'), 'ok'];
  const second = [write('1\n'), write('2\n'), write('3\n'), bash('rm gone; git add -A'), 'ok'];
  const SESSION = ['deleted gone +0 -1', 'renamed new +1 -0', 'added note +1 -0', 'modified run +0 -0'];

  async function twoTurns() {
    const parts = await start([...first, ...second], { files, before: 'git init -q' });
    for (const prompt of ['one', 'two']) await parts.agent.prompt(prompt);
    return { ...parts, diff: (scope = {}) => parts.agent.send({ type: 'diff', ...scope }) };
  }

  test('a step, a turn and the session each have their net changes', async () => {
    const { diff, events } = await twoTurns();
    const { callId } = events.filter(({ type }) => type === 'tool_call')[1];
    const session = await diff();
    expect(brief(session)).toEqual(SESSION);
    expect(session).toMatchObject([
      {},
      { from: 'old', diff: expect.stringContaining('+three') },
      {},
      { mode: { before: '644', after: '755' } },
    ]);
    expect(brief(await diff({ turn: 'last' }))).toEqual(['deleted gone +0 -1', 'added note +1 -0']);
    expect(brief(await diff({ callId }))).toEqual(['modified new +1 -0']);
    expect(brief(await diff({ ignored: true }))).toEqual(['added cache/a +0 -0']);
  });

  test('the journal gives frontends the same, also after an undo', async () => {
    const { agent, diff, events } = await twoTurns();
    const listed = () => brief([...folded(events).changed.values()]).sort();
    expect(listed()).toEqual(SESSION.toSorted());
    await agent.send({ type: 'undo', paths: ['gone'] });
    expect(listed()).toEqual(brief(await diff()).sort());
    expect(listed()).toHaveLength(3);
  });
});

test('the count of changed files is true however many there are', async () => {
  const { agent, events } = await start([bash('seq 250 | xargs touch'), 'ok']);
  await agent.prompt('go');
  expect([folded(events).changedCount, (await agent.send({ type: 'diff' })).length]).toEqual([250, 250]);
});

test('the count of changed lines is true however many there are', async () => {
  const { agent } = await start([bash("sed -i '0~4s/$/ changed/' f"), 'ok'], { before: 'seq 8000 > f' });
  await agent.prompt('go');
  expect(brief(await agent.send({ type: 'diff' }))).toEqual(['modified f +2000 -2000']);
});

test('a patch with renames, binaries and a name that is not UTF-8 applies to the old files', async () => {
  const work = `mv a 'b c'; echo 2 >> 'b c'; mv same moved; cat random >> binary; rm random; echo 2 > $'caf\\xe9'`;
  const files = { a: '1\n', same: 'same\n', binary: randomBytes(1001), random: randomBytes(77) };
  const { project } = await setup([bash("mv a 'b c'"), bash(work.replace("mv a 'b c'; ", '')), 'ok'], { files });
  project.sh('cp -a . ../old');
  await project.run(['-p', 'go', '--patch-path', '../patch']);
  project.sh('cd ../old; git apply ../patch');
  expect([filesOf(project, '../old'), project.read('../patch')]).toEqual([
    filesOf(project),
    expect.stringContaining('rename from a\n'),
  ]);
});

describe('a patch and the list of changes go by what git ignores in the end', () => {
  const before = `git init -q; mkdir dist out; echo 1 | tee dist/committed out/built; echo out > .gitignore
    git add -A; git commit -qm one`;

  test.each([
    ['a file that is added by force later', ['echo 1 > out/new', 'git add -f out/new'], ['out/new']],
    ['a file whose rule goes later', ['echo 1 > out/new', ': > .gitignore'], ['.gitignore', 'out/new']],
    ['a file whose rule comes later', ['echo 1 > run.log', 'echo run.log >> .gitignore'], ['.gitignore']],
    ['a deleted file whose rule goes later', ['rm -r out', ': > .gitignore'], ['.gitignore']],
    [
      'a committed file that is ignored and removed',
      ['echo dist >> .gitignore; git rm -rq dist'],
      ['.gitignore', 'dist/committed'],
    ],
    [
      'a committed file that is untracked and removed later',
      ['echo dist >> .gitignore; git rm -rq --cached dist', 'rm -r dist'],
      ['.gitignore', 'dist/committed'],
    ],
  ])('%s', async (_, commands, paths) => {
    const { agent } = await start([...commands.map((command) => bash(command)), 'ok'], { before });
    await agent.prompt('go');
    const { text } = await agent.send({ type: 'patch' });
    expect(text.match(/(?<=^diff --git a\/)\S+/gm)).toEqual(paths);
    expect((await agent.send({ type: 'diff' })).map(({ path }) => path)).toEqual(paths);
  });
});

test('a patch of a large binary takes no room on the heap', async () => {
  const { project } = await setup([bash('echo >> big'), 'ok'], { files: { big: randomBytes(6 * 2 ** 20) } });
  const env = { NODE_OPTIONS: '--max-old-space-size=40' };
  expect((await project.run(['-p', 'go', '--patch-path', '../patch'], { env })).code).toBe(0);
  project.sh('git apply -R ../patch');
  expect(project.sh('wc -c < big')).toBe(String(6 * 2 ** 20));
});

describe('a replay does the same again', () => {
  async function expectSameReplay(command, before, env = {}) {
    const { project } = await setup([bash(command), 'ok'], { files: GIT_IDENTITY });
    Object.assign(project.env, env);
    project.sh(before);
    await project.run(['-p', 'go']);
    expect(await project.run(['replay'])).toMatchObject({ code: 0, stdout: expect.stringContaining('the same again') });
  }

  test('after a commit in a submodule', () =>
    expectSameReplay(
      'cd lib && echo 1 > f && git add f && git commit -qm f',
      'git init -q ../lib; git -C ../lib commit -qm lib --allow-empty; git init -q; git submodule -q add ../lib lib',
    ));

  test('after a file that is too large to keep was moved', () =>
    expectSameReplay('mv models weights', 'mkdir models; head -c 200000 /dev/zero > models/big', {
      TARN_UNDO_KEEP_MB: '0.1',
    }));
});
