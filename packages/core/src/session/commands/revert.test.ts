import { existsSync, readFileSync, statSync } from 'node:fs';
import { bash, call, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const COMMIT = 'git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm start';
const NUMBERS = `${Array.from({ length: 40 }, (_, n) => `line ${n + 1}`).join('\n')}\n`;
const hunksOf = ({ diff }) => diff.split(/\n(?=@@ )/);
const listed = (changes) => changes.map(({ status, path }) => `${status} ${path}`);

async function afterTwoHunks() {
  const script = [bash("sed -i 's/^line 2$/two/; s/^line 30$/thirty/' f"), 'Done.', 'Noted.'];
  const parts = await start(script, { files: { f: NUMBERS } });
  await parts.agent.prompt('go');
  const [change] = await parts.agent.send({ type: 'diff' });
  return { ...parts, hunks: hunksOf(change) };
}

describe('reverting a hunk', () => {
  test('leaves the others, takes it out of the turn, and tells the model', async () => {
    const { agent, project, server, hunks } = await afterTwoHunks();
    await agent.send({ type: 'revert', turn: 'last', path: 'f', hunk: hunks[0] });
    expect(project.read('f')).toBe(NUMBERS.replace('line 30', 'thirty'));
    expect(await agent.send({ type: 'diff', turn: 'last' })).toMatchObject([{ diff: hunks[1] }]);
    await agent.prompt('more');
    expect(JSON.stringify(server.requests.at(-1).body.messages)).toMatch(/reverted this hunk of f.*\+two/);
  });

  test('is the first thing that undo takes back, and the turn is the next', async () => {
    const { agent, project, hunks } = await afterTwoHunks();
    const edited = project.read('f');
    await agent.send({ type: 'revert', path: 'f', hunk: hunks[1] });
    expect((await agent.send({ type: 'undo' })).prompt).toBe('revert a hunk of f');
    expect(project.read('f')).toBe(edited);
    await agent.send({ type: 'undo' });
    expect(project.read('f')).toBe(NUMBERS);
  });

  test("keeps the user's later work, and refuses a hunk that they have changed", async () => {
    const { agent, project, hunks } = await afterTwoHunks();
    project.write({ f: `mine\n${project.read('f').replace('two', 'two, mine')}` });
    await expect(agent.send({ type: 'revert', path: 'f', hunk: hunks[0] })).rejects.toThrow('has changed');
    await expect(agent.send({ type: 'revert', path: 'f' })).rejects.toThrow('has changed');
    await agent.send({ type: 'revert', path: 'f', hunk: hunks[1] });
    expect(project.read('f')).toBe(`mine\n${NUMBERS.replace('line 2\n', 'two, mine\n')}`);
  });

  test('keeps bytes that are no UTF-8, line endings, and the lack of a last newline', async () => {
    const before = `printf 'caf\\351\\r\\n' > f; seq 20 >> f; printf 'end\\351' >> f; cp f original`;
    const { agent, project } = await start([bash("LC_ALL=C sed -i '1s/caf/th/' f; echo ' more' >> f"), 'ok'], {
      before,
    });
    await agent.prompt('go');
    for (const _ of [1, 2]) {
      const [change] = await agent.send({ type: 'diff' });
      await agent.send({ type: 'revert', path: 'f', hunk: hunksOf(change).at(-1) });
    }
    expect(readFileSync(project.path('f'))).toEqual(readFileSync(project.path('original')));
  });
});

test('a file that was made, deleted, renamed or made a program can each be reverted', async () => {
  const script = [bash('echo new > made; rm gone; mv old moved; chmod +x tool'), 'ok'];
  const { agent, project } = await start(script, { files: { gone: 'g\n', old: 'o\n', tool: 't\n' } });
  await agent.prompt('go');
  for (const { path } of await agent.send({ type: 'diff' })) await agent.send({ type: 'revert', path });
  expect(project.sh('ls; cat gone old').split(/\s+/).filter(Boolean)).toEqual(['gone', 'old', 'tool', 'g', 'o']);
  expect([statSync(project.path('tool')).mode & 0o111, await agent.send({ type: 'diff' })]).toEqual([0, []]);
});

describe("the user's edits between two turns", () => {
  async function withEditBetween(first: string, usersEdit: string, second: string) {
    const script = [bash(first), bash('ls'), 'Done.', bash(second), bash('ls'), 'Done.'];
    const parts = await start(script, { files: { f: NUMBERS } });
    await parts.agent.prompt('first');
    parts.project.sh(usersEdit);
    await parts.agent.prompt('second');
    return parts;
  }
  const replace = (number: number, text: string, path = 'f') => `sed -i 's/^line ${number}$/${text}/' ${path}`;
  const withMine = NUMBERS.replace('line 3\n', 'mine\n');

  test.each([
    ['edits', replace(2, 'two'), replace(3, 'mine'), replace(4, 'four'), withMine],
    ['a deletion', replace(2, 'two'), replace(3, 'mine'), 'rm f', withMine],
    ['a rename', 'mv f g', replace(3, 'mine', 'g'), replace(30, 'thirty', 'g'), withMine],
    ['a later rename', replace(2, 'two'), replace(3, 'mine'), 'mv f g', withMine],
    ['edits at both ends', 'sed -i 1d f', 'echo mine >> f', 'echo more >> f', `${NUMBERS}mine\n`],
    ['an edit that they took back', 'echo more >> f', "sed -i '$d' f", replace(2, 'two'), NUMBERS],
  ])('outlast a revert of %s', async (_, first, usersEdit, second, expected) => {
    const { agent, project } = await withEditBetween(first, usersEdit, second);
    const [{ path, diff }] = await agent.send({ type: 'diff' });
    expect(diff).not.toContain('+mine');
    await agent.send({ type: 'revert', path });
    expect(project.read('f')).toBe(expected);
    expect(await agent.send({ type: 'diff' })).toEqual([]);
  });

  test.each([
    ['a line that the agent wrote', 'f', replace(2, 'two'), 'sed -i s/two/mine/ f'],
    ['a file that the agent made', 'g', 'echo new > g', 'echo mine >> g'],
  ])('to %s stop a revert of the file, but not of the last turn', async (_, path, first, usersEdit) => {
    const { agent, project } = await withEditBetween(first, usersEdit, `echo more >> ${path}`);
    expect(await agent.send({ type: 'diff' })).toMatchObject([{ path, mixed: true }]);
    await expect(agent.send({ type: 'revert', path })).rejects.toThrow('the agent did not make');
    await agent.send({ type: 'revert', turn: 'last', path });
    expect(project.read(path)).toContain('mine');
    expect(project.read(path)).not.toContain('more');
  });
});

test('while a job runs, a revert keeps what the user has edited since the diff was shown', async () => {
  const script = [bash('sleep 99', { background: true }), bash("sed -i 's/^line 2$/two/' f"), bash('ls'), 'Done.'];
  const { agent, project } = await start(script, { files: { f: NUMBERS } });
  await agent.prompt('go');
  await agent.send({ type: 'diff', unsure: true });
  project.sh('echo mine >> f');
  await agent.send({ type: 'revert', unsure: true, path: 'f' });
  expect(project.read('f')).toBe(`${NUMBERS}mine\n`);
});

describe('all that is uncommitted', () => {
  test('has staged, unstaged and untracked files, and can be reverted and had back', async () => {
    const files = { staged: '1\n', edited: '1\n', gone: '1\n', '.gitignore': '*.log\n' };
    const work = 'echo 2 > staged; git add staged; echo 2 > edited; rm gone; echo 2 > "new é"; echo 2 > a.log';
    const { agent, project } = await start([], { files, before: `${COMMIT}; ${work}` });
    const expected = ['modified edited', 'deleted gone', 'added new é', 'modified staged'];
    expect(listed(await agent.send({ type: 'diff', uncommitted: true, lines: false }))).toEqual(expected);
    const changes = await agent.send({ type: 'diff', uncommitted: true });
    expect([listed(changes), changes[0].diff]).toEqual([expected, '@@ -1,1 +1,1 @@\n-1\n+2']);

    await agent.send({ type: 'revert', uncommitted: true, path: 'new é' });
    expect(existsSync(project.path('new é'))).toBe(false);
    await agent.send({ type: 'undo' });
    expect(project.read('new é')).toBe('2\n');
  });

  test("runs no filter of the repository's, and does not put a filter's input in place of a file", async () => {
    const filter = `git config filter.x.clean 'touch ran; cat'; git config filter.x.required true`;
    const files = { '.gitattributes': 'big filter=x\n', big: 'aaa\n' };
    const { agent, project } = await start([], { files, before: `${COMMIT}; ${filter}; echo bbb > big` });
    expect(await agent.send({ type: 'diff', uncommitted: true })).toMatchObject([{ path: 'big', binary: true }]);
    await expect(agent.send({ type: 'revert', uncommitted: true, path: 'big' })).rejects.toThrow('no copy');
    expect(existsSync(project.path('ran'))).toBe(false);
  });

  test('compares with the line endings that git checks out', async () => {
    const files = { '.gitattributes': '*.bat text eol=crlf\n', 'a.bat': 'one\r\ntwo\r\n' };
    const { agent } = await start([], { files, before: `${COMMIT}; sed -i s/two/2/ a.bat` });
    expect(await agent.send({ type: 'diff', uncommitted: true })).toMatchObject([{ added: 1, removed: 1 }]);
  });
});

test('a review reads only, sees no secret file, and its report reaches the conversation', async () => {
  const script = [call('read_file', { path: 'f' }), 'f:1 is wrong.', 'Fixed.'];
  const before = `${COMMIT}; echo 2 > f; echo PASSWORD=hunter2 > .env`;
  const { agent, server } = await start(script, { files: { f: '1\n' }, before });
  expect(await agent.send({ type: 'review', uncommitted: true, focus: 'the edges' })).toBe('f:1 is wrong.');
  const { tools, messages } = server.requests[0].body;
  expect(tools.map(({ name }) => name).join()).not.toMatch(/bash|edit|write/);
  expect(JSON.stringify(messages)).toMatch(/the edges.*-1\\n\+2/);
  expect(JSON.stringify(messages)).not.toContain('.env');
  await agent.prompt('fix it');
  expect(JSON.stringify(server.requests[2].body.messages)).toContain('f:1 is wrong.');
});
