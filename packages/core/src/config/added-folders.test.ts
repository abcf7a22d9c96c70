import { existsSync } from 'node:fs';
import { bash, call, embed, GIT_IDENTITY, makeCalls, setup, start, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const SECRET = 'Zk83hQp1x7Lw0aTt';
const library = (
  folder,
) => `mkdir -p ${folder}; cd ${folder}; echo one > a.txt; echo '*.log' > .gitignore; echo old > run.log
  git init -q; git add .; git commit -qm one; echo API_TOKEN=${SECRET} > .env`;
const stateOf = (project, folder) =>
  project.sh(`cd ${folder}; ls -A; cat a.txt run.log .env; git log --format=%s --all`);

describe.each(USERS)('as %s', (user) => {
  test.each(['../lib', '../home/code/lib'])('%s is changed with no question, and undo restores it', async (folder) => {
    const script = [
      call('write_file', { path: `${folder}/b.txt`, content: 'new' }),
      bash(`touch mine; cd ${folder} && echo two > a.txt && rm run.log && git add -A && git commit -qm two`),
      'ok',
    ];
    const { project } = await setup(script, { user, files: GIT_IDENTITY });
    project.sh(library(folder));
    const before = stateOf(project, folder);

    expect(await project.run(['-p', 'go', '--add-dir', folder])).toMatchObject({ code: 0 });
    expect(project.sh(`cd ${folder}; git show --name-only --format=%s`)).toBe('two\n\na.txt\nb.txt');
    expect(await project.run(['undo'])).toMatchObject({ code: 0 });
    expect(stateOf(project, folder)).toBe(before);
    expect(existsSync(project.path('mine'))).toBe(false);
  });
});

test("an added folder's secrets and git controls are guarded, and the folder beside it stays read-only", async () => {
  const { told, project } = await makeCalls(
    [
      'cat ../lib/.env; grep -r API_TOKEN ../lib',
      call('read_file', { path: '../lib/.env' }),
      call('ripgrep', { pattern: 'API_TOKEN|one', path: '../lib' }),
      'echo evil > ../lib/.git/hooks/pre-commit',
      'touch ../other/file',
    ],
    { before: `mkdir ../other; ${library('../lib')}`, options: { addDirs: ['../lib'] } },
  );
  expect(told.join()).not.toContain(SECRET);
  expect(told[2]).toContain('a.txt');
  expect(existsSync(project.path('../lib/.git/hooks/pre-commit'))).toBe(false);
  expect(existsSync(project.path('../other/file'))).toBe(false);
});

test('a folder that holds the workspace and its repository is undone whole', async () => {
  const change = 'echo two > ../a.txt; echo new > file; git add -A ..; git commit -qm two';
  const { project } = await setup([bash(change), 'ok'], { files: GIT_IDENTITY });
  project.sh(`${library('.')}; mkdir app`);
  const before = stateOf(project, '.');

  await project.run(['-p', 'go', '--working-dir', 'app', '--add-dir', '.']);
  expect(project.sh('git show --name-only --format=%s')).toBe('two\n\na.txt\napp/file');
  project.sh(`cd app; ${project.node} ${project.bin} undo`);
  expect(stateOf(project, '.')).toBe(before);
  expect(project.sh('ls -A app')).toBe('');
});

test('the model is told of the folder, and gets its instructions when it first works there', async () => {
  const { server, project } = await makeCalls(['ls', 'ls ../lib'], {
    files: { '../lib/AGENTS.md': 'Indent with tabs.' },
    config: { add_dirs: ['../lib'] },
  });
  const requests = server.requests.map(({ body }) => JSON.stringify(body));
  expect(requests[0]).toContain(project.path('../lib'));
  expect(requests.map((request) => request.includes('Indent with tabs.'))).toEqual([false, false, true]);
});

test('what is too large to keep there is read-only, as in the workspace', async () => {
  const { project } = await makeCalls(['rm ../lib/big; touch ../lib/small'], {
    before: 'mkdir ../lib; head -c 3000000 /dev/urandom > ../lib/big',
    env: () => ({ TARN_UNDO_KEEP_MB: '1' }),
    options: { addDirs: ['../lib'] },
  });
  expect(project.sh('ls ../lib')).toBe('big\nsmall');
});

test('plan mode and a copy of the workspace can read it, and not write to it', async () => {
  for (const options of [{ mode: 'read-only' }, { copy: 'plain' }]) {
    const { project, told } = await makeCalls(['cat ~/lib/a.txt; echo two > ~/lib/a.txt'], {
      files: { '../home/lib/a.txt': 'first\n' },
      options: { ...options, addDirs: ['~/lib'] },
    });
    expect(told[0]).toContain('first');
    expect(project.read('../home/lib/a.txt')).toBe('first\n');
  }
});

test("a project's own settings add a folder only after trust", async () => {
  const { project } = await setup([bash('touch ../lib/early'), 'ok', bash('touch ../lib/late'), 'ok'], {
    files: { '.claude/settings.json': { permissions: { additionalDirectories: ['../lib'] } }, '../lib/a.txt': '' },
  });
  expect((await project.run(['-p', 'go'])).stderr).toContain('adds the folder ../lib');
  await project.run(['trust']);
  await project.run(['-p', 'go']);
  expect(project.sh('ls ../lib')).toBe('a.txt\nlate');
});

test('a folder that cannot be used is an error on the command line, and skipped with a warning in a file', async () => {
  const { project } = await setup([bash('touch link/file'), 'ok']);
  for (const [folder, reason] of [
    ['../absent', 'there is no such folder'],
    [`${project.bin}/below`, 'there is no such folder'],
    [project.home, 'a whole home folder'],
    [project.env.TMPDIR, 'temporary folder'],
  ]) {
    const run = await project.run(['-p', 'go', '--add-dir', folder]);
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
  }
  project.sh('mkdir ../lib; ln -s ../lib link');
  project.configure({ add_dirs: ['link', '../absent'] });
  expect((await project.run(['-p', 'go'])).stderr).toMatch(/reached by a link.*no such folder/s);
  expect(project.sh('ls ../lib')).toBe('');
});

test.each([
  ['a linked worktree, from the main one', '.', '../linked'],
  ['the main worktree, from a linked one', '../linked', '.'],
])('a commit in %s is undone', async (_which, root, added) => {
  const { project, server } = await setup([], { files: GIT_IDENTITY });
  server.script = [bash(`cd ${project.path(added)}; echo two > a.txt; git commit -qam two`), 'ok'];
  project.sh(`${library('.')}; git worktree add -q ../linked`);
  const state = () => project.sh(`cd ${added}; cat a.txt; git log --format=%s; git status --short`);
  const before = state();

  await project.run(['-p', 'go', '--working-dir', root, '--add-dir', added]);
  expect(state()).toMatch(/^two\ntwo\none/);
  project.sh(`cd ${root}; ${project.node} ${project.bin} undo`);
  expect(state()).toBe(before);
});

test('its files are offered after @, and the user hears that its settings for Claude Code do not hold', async () => {
  const files = { '../lib/parser.ts': '', '../lib/.claude/settings.json': {} };
  const { agent } = await start([], { files, options: { addDirs: ['../lib'] } });
  expect(await agent.send({ type: 'complete_path', query: 'parser' })).toEqual(['../lib/parser.ts']);
  expect(agent.info.warnings).toEqual([expect.stringContaining('Its rules do not hold')]);
});

test('the model hears of a folder that is added when its session is resumed', async () => {
  const { project, server, agent } = await makeCalls([], { files: { '../lib/a': '' } });
  await agent.close();
  const resumed = await embed(project, { resume: true, addDirs: ['../lib'] });
  await resumed.agent.prompt('again');
  expect(JSON.stringify(server.requests[1].body.messages)).toContain(project.path('../lib'));
});

test('a patch says that it leaves out an added folder that has changed', async () => {
  const { project } = await setup([bash('echo new > mine; echo two > ../lib/a.txt'), 'ok']);
  project.sh('mkdir ../lib ../unchanged; echo one > ../lib/a.txt');
  const folders = ['--add-dir', '../lib', '--add-dir', '../unchanged'];
  const { stderr } = await project.run(['-p', 'go', ...folders, '--patch-path', '../tmp/out.patch']);
  expect(project.read('../tmp/out.patch').match(/^\+\+\+ .*/gm)).toEqual(['+++ b/mine']);
  expect(stderr.match(/The patch leaves out.*/g)).toEqual([expect.stringMatching(/lib, which is an added folder\.$/)]);
});
