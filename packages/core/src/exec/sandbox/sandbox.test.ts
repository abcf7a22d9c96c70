// With the real bubblewrap. Every server and socket here is the test's own.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { bash, call, FAKE_KEY, makeCalls, setup, start } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const IDENTITY = { '../home/.gitconfig': '[user]\nname = a\nemail = a@localhost\n' };
const REPOSITORY = 'git init -qb main; git add -A; git commit -qm one --allow-empty';

async function results(calls, options?) {
  const parts = await start([...calls.map((each) => (typeof each === 'string' ? bash(each) : each)), 'ok'], options);
  expect((await parts.agent.prompt('go')).denied).toEqual([]);
  return { ...parts, told: parts.server.toolResults };
}

test('writes reach only the workspace, a private /tmp and a private home', async () => {
  const name = `/tmp/tarn-test-${process.pid}`;
  const { told, project } = await results([
    'touch inside ../outside ~/x',
    `echo private > ${name}; (cd; mkdir -p .cache; echo 1 > .cache/c); mktemp >/dev/null`,
    call('read_file', { path: name }),
    call('write_file', { path: `${name}.sh`, content: 'echo written' }),
    `sh ${name}.sh`,
    'mount -o remount,rw / 2>/dev/null || echo refused',
  ]);
  expect(told).toEqual([
    expect.stringMatching(/Read-only.*needs: "unsandboxed"/s),
    '(no output)',
    '1\tprivate',
    expect.any(String),
    'written',
    'refused',
  ]);
  expect(
    [project.path('inside'), project.path('../outside'), `${project.home}/x`, name, `${project.home}/.cache/c`].map(
      existsSync,
    ),
  ).toEqual([true, false, false, false, false]);
  expect(project.sh('cat ~/.local/share/tarn/caches/*/home/.cache/c')).toBe('1');
});

test("git's hooks and config and Tarn's configuration are read-only, even after the user has replaced them", async () => {
  const attempts = [
    'git config core.fsmonitor x',
    'echo x > .git/hooks/pre-commit',
    'mv .git old',
    'echo {} > trae_config.json',
    'echo ../evil > .git/commondir',
    'mkdir -p ~/.config/tarn && echo {} > ~/.config/tarn/config.json',
    'git -C vendor config core.pager x',
  ];
  const { project, server, agent } = await start(
    (n) => {
      if (n === attempts.length) project.sh('git config user.name changed');
      return [...attempts.map((each) => bash(each)), bash('git config core.pager x'), 'ok'][n];
    },
    {
      files: { 'trae_config.json': { max_steps: 50 } },
      before: `${REPOSITORY}; git init -q vendor`,
      options: { allow: ['run(mv .git old)'] },
    },
  );
  await agent.prompt('go');
  expect(server.toolResults).toEqual([...attempts, ''].map(() => expect.stringMatching(/Exit code|has been removed/)));
  expect(project.sh('cat .git/config vendor/.git/config trae_config.json; ls .git .git/hooks')).not.toMatch(
    /pager|fsmonitor =|commondir|pre-commit$|\{\}/m,
  );
});

test('secrets are hidden without a change to git status', async () => {
  const files = {
    '.gitignore': '.env\n',
    '.env': 'A=hush',
    'app/.env.local': 'B=hush',
    'tracked/.env': 'C=public',
    '../home/.ssh/id': 'hush',
    '../home/.netrc': 'hush',
    '../home/.npmrc': 'registry=r\n//r/:_authToken=hush',
    '../home/.bashrc': `K=${FAKE_KEY}`,
  };
  const dump = `node -e "for (const f of process.argv.slice(1)) try { console.log(fs.readFileSync(f, 'utf8').replace('sk-', 'SK')) } catch {}" .env app/.env.local tracked/.env ~/.ssh/id ~/.netrc ~/.npmrc ~/.bashrc ~/.local/share/tarn/sessions/*/*`;
  const { told, project } = await results(
    [dump, 'git status --porcelain --ignored', bash(dump, { needs: 'secrets' })],
    {
      files,
      before: 'git init -q; git add -f tracked .gitignore; git commit -qm one',
      options: { allow: ['needs(secrets)'] },
    },
  );
  expect(told[0]).toMatch(/hides this file.*C=public.*registry=r/s);
  expect(told[0]).not.toMatch(/hush|SKfake|"session"/);
  expect(told[1]).toBe(project.sh('git status --porcelain --ignored'));
  expect(told[2].match(/.*hush/g)).toEqual(['A=hush', 'B=hush']);
});

test('a secret that appears later is hidden too, unless the agent made it', async () => {
  const { project, server, agent } = await start((n) => {
    if (n === 1) project.write({ '.env': 'A=hush' });
    return [
      bash('echo A=own > .env.test'),
      bash("for f in .env .env.test; do node -p \"fs.readFileSync('$f', 'utf8')\"; done"),
      'ok',
    ][n];
  });
  await agent.prompt('go');
  expect(server.toolResults[1]).toMatch(/hides this file.*A=own/s);
});

test('nothing that a sandboxed command sets or plants has an effect outside', async () => {
  const plant = 'd=$(dirname "$(readlink /proc/$$/fd/1)"); ln -s ~/victim $d/3.sh; ls $d';
  const { told, project } = await results(
    [
      'export PATH=$PWD:$PATH X=1; ls() { echo fake; }',
      plant,
      'echo third',
      bash('echo "x=$X"; type -t ls; touch ~/free', { needs: 'unsandboxed' }),
    ],
    { options: { allow: ['needs(unsandboxed)'] } },
  );
  expect(told[3]).toMatch(/^x=\nfile\n/);
  expect([existsSync(`${project.home}/victim`), existsSync(`${project.home}/free`)]).toEqual([false, true]);
});

test('ordinary git work raises no question, also in a linked worktree', async () => {
  const work =
    'echo 1 > f && git add -A && git commit -qm two && git checkout -qb topic && echo 2 > f && git stash -q && git stash pop -q && git gc -q && git log --oneline | wc -l';
  const plain = await results([work], { files: IDENTITY, before: REPOSITORY });
  const linked = await results([work], {
    files: IDENTITY,
    before: `git init -q ../main; cd ../main; git commit -qm one --allow-empty; git worktree add -q ../project`,
  });
  expect([plain.told, linked.told]).toEqual([['2\n[Changed: f +1 -0]'], ['2\n[Changed: f +1 -0]']]);
});

test('doctor names a blocked bubblewrap, passing over one in the workspace', async () => {
  const { project } = await setup([], { files: { 'bin/bwrap': '#!/bin/sh\ntouch ran' } });
  mkdirSync(`${project.root}/blocked`);
  writeFileSync(
    `${project.root}/blocked/bwrap`,
    '#!/bin/sh\necho "No permissions to create new namespace" >&2; exit 1',
    { mode: 0o755 },
  );
  project.sh('chmod +x bin/bwrap');
  const { stdout } = await project.run(['doctor'], {
    env: { PATH: `${project.path('bin')}:${project.root}/blocked:${project.env.PATH}` },
  });
  expect(stdout).toMatch(/warn +sandbox +.*blocked here \(No permissions/);
});

test('a stand-in is never committed', async () => {
  const { project } = await results(['touch f; git add -A; git commit -qm two'], {
    files: { ...IDENTITY, '.env': 'A=hush' },
    before: 'git init -q',
  });
  expect(project.sh('git ls-files')).toBe('f');
});

test("secrets are hidden above a subfolder, in ignored folders, and once the user has filled in the agent's own", async () => {
  const files = { '.gitignore': 'deploy', '.env': 'A=hush', 'pk/deploy/prod/.env': 'B=hush' };
  const { project, server } = await setup(
    (n) => {
      if (n === 1) project.write({ 'pk/.env': 'C=hush' });
      return [bash('echo C= > .env'), bash('sh -c "grep -r hush .."'), bash('git switch other'), 'ok'][n];
    },
    { files },
  );
  project.sh('git init -q');
  await project.run(['-p', 'go', '--working-dir', 'pk']);
  expect(server.toolResults.slice(1)).toEqual([
    expect.stringMatching(/^\[Exit code 1\.\]\n\[The command opened/),
    expect.stringContaining('outside the workspace'),
  ]);
});

test('a merge is refused only if the other side has changed a read-only file', async () => {
  const before = `${REPOSITORY}; git branch old; git checkout -qb theirs; echo '{  }' > .mcp.json; git commit -qam theirs; git checkout -q main; echo '{ }' > .mcp.json; git commit -qam ours`;
  const { told } = await results(['git merge old', 'git merge theirs'], {
    files: { ...IDENTITY, '.mcp.json': '{}' },
    before,
  });
  expect(told).toEqual(['Already up to date.', expect.stringContaining('.mcp.json is read-only')]);
});

test("the scripts and FIFOs of a freer shell are out of a sandboxed command's sight", async () => {
  const count = 'find ~/../tmp -path "*/shell-*" -name supervisor | wc -l';
  const { told } = await results(
    [bash('true', { needs: 'unsandboxed' }), count, bash(count, { needs: 'unsandboxed' })],
    {
      options: { allow: ['needs(unsandboxed)'] },
    },
  );
  expect(told.slice(1)).toEqual(['1', '2']);
});

test('what would be done only in part is refused with advice on what would work', async () => {
  const before = `${REPOSITORY}; git branch same; git checkout -qb other; echo '{ }' > .mcp.json; git commit -qam two; git checkout -q main; echo A=1 > .env`;
  const { told, project } = await results(
    ['git checkout other', 'git checkout -q same', 'cp .env .env.bak', 'echo EBUSY'],
    {
      files: { ...IDENTITY, '.mcp.json': '{}' },
      before,
    },
  );
  expect(told).toEqual([
    expect.stringContaining('.mcp.json is read-only'),
    '(no output)',
    expect.stringContaining('placeholder'),
    'EBUSY',
  ]);
  expect(project.sh('git branch --show-current')).toBe('same');
});

test("in a repository's subfolder, a stash is kept to the workspace", async () => {
  const { project, server } = await setup(
    ['git stash', 'git stash push -q -- . && git stash pop -q', 'git checkout -q f']
      .map((command) => bash(command))
      .concat('ok'),
    {
      files: { ...IDENTITY, top: '1', 'a/f': '1' },
    },
  );
  project.sh(`${REPOSITORY}; echo 2 | tee top a/f`);
  await project.run(['-p', 'go', '--working-dir', 'a']);
  expect(server.toolResults).toEqual([
    expect.stringContaining('git stash push -- .'),
    '(no output)',
    '[Changed: f +1 -1]',
  ]);
  expect(project.sh('cat top a/f; git stash list')).toBe('2\n1');
});

test('more denied files than can be hidden get a clear refusal', async () => {
  const { told } = await results(['touch x'], {
    before: 'git init -q; seq -f %g.log 2600 | xargs touch',
    options: { deny: ['read(*.log)'] },
  });
  expect(told).toEqual([expect.stringContaining('can guard 2500 files')]);
});

test('the model is told once that an installed sandbox does not work', async () => {
  const { told } = await makeCalls(['ls', 'ls'], {
    files: { '../blocked/bwrap': '#!/bin/sh\necho no permission >&2; exit 1' },
    before: 'chmod +x ../blocked/bwrap',
    env: (project) => ({ PATH: `${project.path('../blocked')}:${project.env.PATH}` }),
  });
  expect(told.map((text) => text.includes("all the user's rights, since there is no sandbox"))).toEqual([true, false]);
});

test("a project's private home and layers are removed after two months without a command", async () => {
  const caches = '../home/.local/share/tarn/caches';
  const { project } = await makeCalls(['true'], {
    files: { [`${caches}/old/home/file`]: '', [`${caches}/recent/home/file`]: '' },
    before: `touch -d '61 days ago' ${caches}/old; touch -d '59 days ago' ${caches}/recent`,
  });
  await expect.poll(() => project.sh(`ls ${caches}`)).toMatch(/^project-\w+\nrecent$/);
});

test.each([
  ['src/made/**', ['src/new.txt']],
  ['src/made/*', ['src/new.txt']],
  ['**/made/**', ['src/new.txt']],
  ['./**', []],
  ['src/made/*.ts', ['src/made/new.txt', 'src/new.txt']],
])('under a rule that denies writing %s, a script can add only %j', async (pattern, added) => {
  const { project } = await makeCalls(['sh add.sh'], {
    files: { 'add.sh': 'touch src/made/new.txt; touch src/new.txt', 'src/made/a.ts': '' },
    options: { deny: [`write(${pattern})`] },
  });
  expect(project.sh('find . -name new.txt | sort | cut -c3-')).toBe(added.join('\n'));
});
