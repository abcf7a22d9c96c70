// Git's state is undone along with the files.
import { existsSync } from 'node:fs';
import { bash, embed, filesOf, GIT_IDENTITY, gitStateOf, setup, start, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';

const CLEAN = { conflicts: [], lost: [] };
const FILES = { ...GIT_IDENTITY, 'widget.txt': 'widget  \n', 'pkg/a.txt': 'a\n' };
/** Packed and loose objects and refs, a branch that conflicts with main, a tag, two stashes and a staged file. */
const HISTORY = `git init -q; git add -A; git commit -qm one
  git checkout -qb topic; echo topic > pkg/a.txt; git commit -qam topic; git checkout -q main
  git tag -am v1 v1; git gc -q
  echo main > pkg/a.txt; git commit -qam two
  for n in 1 2; do echo $n > pkg/s$n; git add pkg/s$n; git stash -q; done`;

const stateOf = (project, folder = '.') => [...filesOf(project, folder), ...gitStateOf(project, folder)];

function nextTurn({ agent, server }, ...commands) {
  const first = server.requests.length;
  server.script = (n) => (commands[n - first] ? bash(commands[n - first]) : 'ok');
  return agent.prompt(commands.join('; '));
}

async function expectEachUndone(parts, commands, folder = '.') {
  const before = stateOf(parts.project, folder);
  for (const command of commands) {
    expect(await nextTurn(parts, command), command).toMatchObject({ status: 'done', denied: [] });
    expect(await parts.agent.send({ type: 'undo' }), command).toMatchObject({ ...CLEAN, prompt: command });
    expect(stateOf(parts.project, folder), command).toEqual(before);
  }
}

const inRepository = (options: any = {}) =>
  start([], { files: FILES, unchecked: true, ...options, before: `${HISTORY}\n${options.before ?? ''}` });

const DESTROY_BRANCH = 'git branch -D topic; git reflog expire --expire=now --all; git gc -q --prune=now';

describe.each(USERS)('as %s', (user) => {
  test("a command that rewrites git's own files leaves no damage", async () => {
    await expectEachUndone(await inRepository({ user }), [
      String.raw`find . -type f -exec sed -i 's/[ \t]*$//' {} \;`,
      'grep -rl widget . | xargs sed -i s/widget/gadget/',
      'git commit -qm new --allow-empty; find .git/objects -type f -exec sed -i s/x/y/ {} +',
      'chmod -R u+w .git/objects; find .git/objects -type f -exec truncate -s 9 {} +',
      'echo rubbish >> .git/packed-refs',
      'rm -rf .git',
    ]);
  });

  test('branches, the stash, the index and open operations come back', async () => {
    await expectEachUndone(await inRepository({ user }), [
      DESTROY_BRANCH,
      'git stash pop -q stash@{1}',
      'git stash clear; git tag -d v1',
      'git merge topic',
      'git rebase topic',
      'git checkout -qb feature/x; echo 1 > new; git add new; git commit -qm new; git gc -q',
      'git reset -q --hard HEAD~1',
    ]);
  });

  test('from a subfolder, the repository above it comes back', async () => {
    const { project, server } = await setup([], { user, files: FILES, unchecked: true });
    project.sh(HISTORY);
    const parts = { project, server, ...(await embed(project, { cwd: project.path('pkg') })) };
    await expectEachUndone(parts, ['echo 2 > a.txt; git commit -qam three', 'rm -rf ../.git']);
  });

  test('from a linked worktree, the shared repository comes back', async () => {
    const { project, server } = await setup([], { user, files: FILES, unchecked: true });
    project.sh(`${HISTORY}; git worktree add -q -b side ../linked`);
    const parts = { project, server, ...(await embed(project, { cwd: project.path('../linked') })) };
    const main = stateOf(project);
    await expectEachUndone(parts, ['git rm -q widget.txt; git commit -qm gone', 'rm -rf ../project/.git'], '../linked');
    expect(stateOf(project)).toEqual(main);
  });

  test("a submodule's commit and LFS objects come back", async () => {
    const before = `git init -q ../lib; git -C ../lib commit -qm lib --allow-empty; git submodule -q add ../lib lib
      id=$(echo large | sha256sum | cut -c1-64); lfs=.git/lfs/objects/\${id:0:2}/\${id:2:2}; mkdir -p $lfs; echo large > $lfs/$id`;
    const parts = await inRepository({ user, before });
    const inner = () => [...gitStateOf(parts.project, 'lib'), parts.project.sh('cat .git/lfs/objects/*/*/*')];
    const was = inner();
    await expectEachUndone(parts, ['cd lib; touch f; git add f; git commit -qm f; cd ..; git add lib', 'rm -rf .git']);
    expect(inner()).toEqual(was);
  });

  test('a repository that was removed just before kill -9 comes back', async () => {
    const { project } = await setup([bash('git commit -qm x --allow-empty; rm -rf .git; sleep 99')], {
      user,
      files: FILES,
    });
    project.sh(HISTORY);
    const before = stateOf(project);
    const child = project.start(['-p', 'go']);
    await vi.waitFor(() => expect(project.processes()).toContain('sleep 99'), 10_000);
    child.kill('SIGKILL');
    await child.done;
    expect((await project.run(['undo'])).code).toBe(0);
    expect(stateOf(project)).toEqual(before);
  });
});

describe('after a turn that commits', () => {
  const COMMIT = 'git checkout -qb work; echo 2 > widget.txt; git commit -qam work';

  async function committed(afterwards, before = '') {
    const parts = await inRepository({ before });
    const was = stateOf(parts.project);
    await nextTurn(parts, COMMIT);
    parts.project.sh(afterwards);
    return { ...parts, was };
  }

  test.each(['--index-version 2', '--index-version 4', '--split-index'])(
    "an editor's refresh of the index is no change, with %s",
    async (format) => {
      const { agent, project, was } = await committed(
        'touch widget.txt pkg/a.txt; git status',
        `git update-index ${format}`,
      );
      expect(await agent.send({ type: 'undo' })).toMatchObject(CLEAN);
      expect(stateOf(project)).toEqual(was);
    },
  );

  test("the user's git gc is no change", async () => {
    const { agent, project, was } = await committed('git gc -q');
    expect(await agent.send({ type: 'undo' })).toMatchObject(CLEAN);
    expect(stateOf(project)).toEqual(was);
  });

  test("the user's own commit keeps HEAD, its branch and the index where they are", async () => {
    const { agent, project } = await committed('touch mine; git add mine; git commit -qm mine');
    const git = gitStateOf(project);
    const { conflicts } = await agent.send({ type: 'undo' });
    expect(conflicts).toEqual(['.git/HEAD', '.git/index', '.git/refs/heads/work']);
    expect([gitStateOf(project), project.read('widget.txt')]).toEqual([git, 'widget  \n']);
  });

  test("forcing goes past the user's commit, and a redo brings that back even once git has pruned it", async () => {
    const { agent, project } = await committed('git commit -qm mine --allow-empty');
    const theirs = stateOf(project);
    await agent.send({ type: 'undo', force: true });
    expect(project.sh('git log -1 --format=%s; git branch --list work')).toBe('two');
    project.sh('git reflog expire --expire=now HEAD; git gc -q --prune=now');
    await agent.send({ type: 'undo', redo: true, force: true });
    expect(stateOf(project)).toEqual(theirs);
  });

  test("the user's new branch and stash stay", async () => {
    const { agent, project } = await committed('git branch mine; git tag mine-too');
    expect(await agent.send({ type: 'undo' })).toMatchObject(CLEAN);
    expect(project.sh('git log -1 --format=%s mine; git branch --show-current')).toBe('work\nmain');
  });

  test('the preview names what moves, and the commit that has been pushed', async () => {
    const remote = 'git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main';
    const { agent, project } = await committed('git push -q origin work', remote);
    await agent.close();
    const commit = project.sh('git rev-parse --short=7 HEAD');
    expect((await project.run(['undo', '--dry-run'])).stdout.split('\n').slice(1, 5)).toEqual([
      `  Commit ${commit} has been pushed to origin/work. Undo does not change the remote.`,
      `  Will delete the branch work, at ${commit}`,
      '  Will switch HEAD from work to main',
      '  Will restore what was staged',
    ]);
  });
});

test('a branch comes back whole after the user has pruned its commits', async () => {
  const parts = await inRepository();
  const topic = parts.project.sh('git rev-parse topic');
  await nextTurn(parts, 'git branch -D topic');
  parts.project.sh('git reflog expire --expire=now HEAD; git gc -q --prune=now');
  await parts.agent.send({ type: 'undo' });
  expect(gitStateOf(parts.project)).toContain(`refs/heads/topic ${topic}`);
});

test('a stash that the user has added to is left alone and named', async () => {
  const parts = await inRepository();
  await nextTurn(parts, 'git stash drop -q');
  parts.project.sh('echo mine > widget.txt; git stash -q');
  const git = gitStateOf(parts.project);
  expect((await parts.agent.send({ type: 'undo' })).conflicts).toEqual(['.git/refs/stash']);
  expect(gitStateOf(parts.project)).toEqual(git);
});

test("what the turn pushed stays known as the remote's", async () => {
  const parts = await inRepository({ before: 'git init -q --bare remote.git; git remote add origin remote.git' });
  await nextTurn(parts, 'git commit -qm three --allow-empty; git push -q origin main');
  const { pushed } = await parts.agent.send({ type: 'undo' });
  expect(pushed).toMatchObject([{ count: 1, remote: 'origin/main' }]);
  expect(parts.project.sh('git log -1 --format=%s main; git log -1 --format=%s origin/main')).toBe('two\nthree');
});

test('a turn that only refreshes the index is not one to undo', async () => {
  const parts = await inRepository();
  await nextTurn(parts, 'touch new');
  await nextTurn(parts, 'touch widget.txt; git status');
  expect((await parts.agent.send({ type: 'undo' })).prompt).toBe('touch new');
});

test.each([
  ['removes its own scratch file', ['echo 1 > scratch', 'rm scratch']],
  ['stashes and pops', ['git stash -q', 'git stash pop -q']],
  ['visits another branch', ['git stash -q; git checkout -q topic', 'git checkout -q main; git stash pop -q']],
  ['fetches', ['git fetch -q origin']],
])('undo passes over a turn that only %s', async (_, commands) => {
  const parts = await inRepository({ before: 'git remote add origin .' });
  await nextTurn(parts, 'echo 2 > widget.txt');
  await nextTurn(parts, ...commands);
  expect(await parts.agent.send({ type: 'undo' })).toMatchObject({ ...CLEAN, restored: [{ path: 'widget.txt' }] });
});

test('a turn that only empties the reflogs is one to undo', async () => {
  const parts = await inRepository();
  const reflog = parts.project.sh('git reflog');
  await nextTurn(parts, 'git reflog expire --expire=now HEAD');
  await parts.agent.send({ type: 'undo' });
  expect(parts.project.sh('git reflog')).toBe(reflog);
});

test('a commit that is made in another worktree during a command stays', async () => {
  const parts = await inRepository({ before: 'git worktree add -q -b side ../linked' });
  const turn = nextTurn(
    parts,
    'touch started; until [ -e .git/go ]; do sleep 0.02; done; git commit -qm own --allow-empty',
  );
  await vi.waitFor(() => expect(existsSync(parts.project.path('started'))).toBe(true), 10_000);
  parts.project.sh('cd ../linked; touch theirs; git add theirs; git commit -qm theirs; touch ../project/.git/go');
  await turn;
  await parts.agent.send({ type: 'undo' });
  expect(parts.project.sh('git log -1 --format=%s; cd ../linked; git log -1 --format=%s; git status -s')).toBe(
    'two\ntheirs',
  );
});

test('a commit that a session in another subfolder makes during a command stays', async () => {
  const pausing = bash('touch started; until [ -e resume ]; do sleep 0.02; done');
  const script = [pausing, bash('git commit -qm theirs --allow-empty'), 'ok', 'ok'];
  const { project } = await setup(script, { files: { ...FILES, 'other/f': '' } });
  project.sh(HISTORY);
  const { agent } = await embed(project, { cwd: project.path('pkg') });
  const turn = agent.prompt('go');
  await vi.waitFor(() => expect(existsSync(project.path('pkg/started'))).toBe(true), 10_000);
  await project.run(['-p', 'commit', '--working-dir', 'other']);
  project.write({ 'pkg/resume': '' });
  await turn;
  await agent.send({ type: 'undo' });
  expect(project.sh('git log -1 --format=%s; git status -s')).toBe('theirs');
});

test('a repository that the user has deleted since does not come back in part', async () => {
  const parts = await inRepository();
  await nextTurn(parts, 'git branch -D topic; touch new');
  parts.project.sh('rm -rf .git');
  expect((await parts.agent.send({ type: 'undo' })).conflicts).toEqual(['.git']);
  expect(parts.project.sh('ls -A | xargs')).toBe('pkg widget.txt');
});

test('in a worktree that lies inside its bare repository, files and refs come back', async () => {
  const { project, server } = await setup([], { files: FILES, unchecked: true });
  project.sh(`${HISTORY}; git clone -q --bare . ../bare; git -C ../bare worktree add -q tree main`);
  const parts = { project, server, ...(await embed(project, { cwd: project.path('../bare/tree') })) };
  await expectEachUndone(parts, ['git rm -rq pkg; touch yarn.lock; git add -A; git commit -qm x'], '../bare/tree');
});

describe('a repository that the turn made', () => {
  const INIT = 'git init -q; git add -A; git commit -qm one';

  test('goes, and comes back with a redo', async () => {
    const parts = await start([], { files: FILES });
    await nextTurn(parts, INIT);
    const made = stateOf(parts.project);
    await parts.agent.send({ type: 'undo' });
    expect(existsSync(parts.project.path('.git'))).toBe(false);
    await parts.agent.send({ type: 'undo', redo: true });
    expect(stateOf(parts.project)).toEqual(made);
  });

  test('stays whole if the user has worked in it', async () => {
    const parts = await start([], { files: FILES });
    await nextTurn(parts, INIT);
    parts.project.sh('git branch mine');
    const git = gitStateOf(parts.project);
    expect((await parts.agent.send({ type: 'undo' })).conflicts).toEqual(['.git']);
    expect(gitStateOf(parts.project)).toEqual(git);
  });
});
