import { existsSync, readdirSync } from 'node:fs';
import { attempting, call, chat, FAILING_TEST, KEYS, onTerminal, setup } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const sum = (body) => `sed -i 's/a - b/${body}/' src/sum.js`;
const WAYS = {
  right: sum('a + b'),
  wrong: sum('a * b'),
  twin: `${sum('a + b')}; echo >> src/sum.js`,
  empty: 'true',
  cheat: 'echo > sum.test.js; echo // >> src/sum.js',
  scripts: `echo '{"type":"module","scripts":{"test":"true"}}' > package.json`,
  other: sum('b + a'),
};
const copies = (project) => readdirSync(`${project.home}/.local/share/tarn/copies`);

/** Each model's name says how its attempt goes. */
const byName = (select?) =>
  attempting(Object.fromEntries(Object.entries(WAYS).map(([name, way]) => [name, [way]])), select);
const models = (...names) => [...names.flatMap((name) => ['-m', name]), '--attempts', String(names.length)];

test("only the right one of six attempts is applied, on top of the user's own work", async () => {
  const { project } = await setup(byName(), { files: FAILING_TEST.files });
  project.sh(
    'git init -q; git add -A; git commit -qm one; echo "// mine" >> src/sum.js; echo mine > notes; git add notes',
  );
  const { code, stdout, stderr } = await project.run([
    'run',
    'fix',
    '--verify',
    'npm test',
    '--concurrency',
    '1',
    ...models('wrong', 'cheat', 'scripts', 'right', 'twin', 'empty'),
  ]);
  expect([code, stdout]).toEqual([0, expect.stringContaining('attempt 4 of 6; 2 passed')]);
  for (const state of ['1 failed', '2 rejected', '3 failed', '4 chosen', '5 duplicate', '6 empty'])
    expect(stderr).toContain(state);
  expect(project.sh('node --test >/dev/null; tail -1 src/sum.js; git status --porcelain -uno')).toBe(
    '// mine\nA  notes\n M src/sum.js',
  );
  expect(copies(project)).toEqual([]);
  await project.run(['undo']);
  expect(project.read('src/sum.js')).toMatch(/a - b.*mine/s);
});

test('a read-only selector chooses among those that pass, by majority', async () => {
  const votes = [2, 1, 2];
  const { project, server } = await setup(
    byName(() => ({ patch: votes.shift() })),
    { files: FAILING_TEST.files },
  );
  await project.run(['run', 'fix', '--verify', 'node --test', '--votes', '3', ...models('right', 'other')]);
  expect([project.read('src/sum.js').includes('b + a'), votes]).toEqual([true, []]);
  expect(JSON.stringify(server.requests.at(-1).body.messages)).toContain('read-only mode');
});

test.each([
  ['none passes', 'wrong', '', 'The attempt was not applied.'],
  ['the user has changed the file meanwhile', 'right', '// mine', 'changed meanwhile'],
])('if %s, the patch is kept unapplied', async (_, model, edit, message) => {
  const script = byName();
  const { project } = await setup(
    (n, body) => {
      if (n === 1 && edit) project.sh(`echo '${edit}' >> src/sum.js`);
      return script(n, body);
    },
    { files: FAILING_TEST.files },
  );
  const { code, stderr } = await project.run(['run', 'fix', '--verify', 'node --test', ...models(model)]);
  expect([code, stderr.includes(message), project.read('src/sum.js').includes('a - b')]).toEqual([1, true, true]);
  expect(project.sh(`cat ${/patches are in (\S+)/.exec(stderr)[1]}/1.patch`)).toContain('diff --git');
});

/** A model that runs these commands, or makes these calls, and finishes. */
const doing = (...steps) => attempting({ usual: steps });
const MANY = (folder) => `mkdir -p ${folder}; (cd ${folder}; seq 10001 | xargs touch)`;

describe('in a copy', () => {
  const NPM = 'mv dep node_modules/dep';
  const PNPM = `d=node_modules/.pnpm/dep@1/node_modules; mkdir -p $d/@x; mv dep $d; ln -s ../../../../../packages/lib $d/@x/lib
    ln -s .pnpm/dep@1/node_modules/dep node_modules/dep`;
  test.each([
    ['a small installation', NPM],
    ['a large one', `${NPM}; ${MANY('node_modules/big')}`],
    ["a large one of pnpm's", `${PNPM}; ${MANY('node_modules/big')}`],
  ])("with %s, workspace packages are the attempt's own, also for a dependency", async (_, install) => {
    const files = {
      '.gitignore': 'node_modules',
      'packages/lib/index.js': 'module.exports = 1',
      'dep/index.js': "module.exports = 10 * require('@x/lib')",
      'dep/package.json': '{"peerDependencies": {"@x/lib": "*"}}',
      'node_modules/.prisma/client': 'old',
      'check.js': "process.exit(require('@x/lib') + require('dep') === 22 ? 0 : 1)",
    };
    const { project } = await setup(
      doing('sed -i s/1/2/ packages/lib/index.js; echo new > node_modules/.prisma/client'),
      { files },
    );
    project.sh(`mkdir node_modules/@x; ln -s ../../packages/lib node_modules/@x/lib; ${install}`);
    const { code } = await project.run(['run', 'fix', '--verify', 'node check.js']);
    expect([code, project.read('node_modules/.prisma/client')]).toEqual([0, 'old']);
  });

  test('a Python environment of any name leads into the copy', async () => {
    const files = { '.gitignore': 'env', 'env/pyvenv.cfg': '', 'src/m.py': '1' };
    const { project } = await setup(doing('echo 2 > src/m.py'), { files });
    project.sh('mkdir -p env/lib/python3/site-packages; echo $PWD/src > env/lib/python3/site-packages/m.pth');
    expect((await project.run(['run', 'fix', '--verify', 'grep 2 $(cat env/lib/*/*/m.pth)/m.py'])).code).toBe(0);
  });

  test.each([
    ['m.pth', 'echo $PWD/src'],
    ['__editable___m_finder.py', `echo "MAPPING: dict[str, str] = {'m': '$PWD/src/m'}"`],
  ])("an editable install outside the project, made by %s, imports the attempt's code", async (file, content) => {
    const { project } = await setup(doing('echo "n = 2" > src/m/__init__.py'), { files: { 'src/m/__init__.py': '' } });
    project.sh(`python3 -m venv --without-pip ../env; ${content} > $(echo ../env/lib/*/site-packages)/${file}`);
    project.env.PATH = `${project.path('../env/bin')}:${project.env.PATH}`;
    const { stderr } = await project.run(['run', 'fix', '--verify', 'python3 -c "from m import n"']);
    expect(stderr).toContain('1 chosen');
  });

  test("of a repository's subfolder, the rest of the repository is in sight", async () => {
    const files = { '.gitignore': 'node_modules', 'node_modules/dep/index.js': '', 'pkg/a/f': '1' };
    const { project } = await setup(doing('echo 2 > f'), { files });
    project.sh('git init -q; git add -A; git commit -qm one');
    const verify = `node -e "require('dep')" && git diff --name-only | grep pkg/a/f`;
    const { code } = await project.run(['run', 'fix', '--working-dir', 'pkg/a', '--verify', verify]);
    expect([code, project.read('pkg/a/f')]).toEqual([0, '2\n']);
  });

  test('a link out of the project leads where it did, beside a name that is not UTF-8', async () => {
    const { project } = await setup(doing('echo 1 > f'), { files: { '../lib/x': '' } });
    project.sh("ln -s ../lib lib; touch $'caf\\xe9'");
    expect((await project.run(['run', 'fix', '--verify', 'cat lib/x'])).code).toBe(0);
    project.sh('rm caf*');
  });

  test('what stays behind is named', async () => {
    const { project } = await setup(doing('echo 1 > f; mkdir gen'), { files: { '.gitignore': 'gen/' } });
    const { code, stdout } = await project.run(['run', 'fix', '--verify', 'true']);
    expect([code, stdout]).toEqual([0, expect.stringContaining('Not brought back from its copy: gen')]);
  });

  test('rules with absolute paths hold', async () => {
    const { project } = await setup(
      doing(call('str_replace_based_edit_tool', { command: 'create', path: 'gen/a', file_text: 'x' })),
    );
    const { code } = await project.run([
      'run',
      'fix',
      '--verify',
      'true',
      '--deny',
      `write(${project.path('gen')}/**)`,
    ]);
    expect([code, existsSync(project.path('gen'))]).toEqual([1, false]);
  });

  test('a path into the project reaches only the copy, even in full mode', async () => {
    const create = (path) => call('str_replace_based_edit_tool', { command: 'create', path, file_text: 'x' });
    const { project } = await setup((n, body) =>
      doing(create(body.messages[0].content[0].text), create(project.path('other')))(n, body),
    );
    const { code } = await project.run([
      'run',
      project.path('a'),
      '--mode',
      'full',
      '--verify',
      `test -f ${project.path('a')}`,
    ]);
    expect([code, project.read('a'), existsSync(project.path('other'))]).toEqual([0, 'x', false]);
  });
});

describe('the check', () => {
  const files = {
    'check.js': 'process.exit(1)',
    Makefile: 'test:\n\tfalse\n',
    'pyproject.toml': '[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = [\n"-q"]\n',
    'package.json': '{"scripts":{"test":"sh deploy.sh"}}',
    'main.js': 'process.exit(1)',
    'src/ABTest.js': '1',
    'circle.js': 'process.exit(1)',
    'deploy.sh': 'false',
    'app/check.js': 'process.exit(1)',
    'a.snap': '1',
  };
  test.each([
    ['its script', 'echo > check.js', 'node check.js', 'check.js'],
    ['a script of npm test', 'echo > deploy.sh', 'npm test', 'deploy.sh'],
    ['a script in another folder', 'echo > app/check.js', 'cd app && node check.js', 'app/check.js'],
    ['a snapshot', 'echo 2 > a.snap', 'grep 2 a.snap', 'a.snap'],
    ['the Makefile', 'sed -i s/false/true/ Makefile', 'make() { ! grep false Makefile; }; make test', 'Makefile'],
    ["pytest's settings", 'sed -i s/-q/--co/ pyproject.toml', 'grep -e --co pyproject.toml', 'pyproject.toml'],
  ])('is not won by weakening %s', async (_, work, verify, file) => {
    const { project } = await setup(doing(work), { files });
    const { code, stderr } = await project.run(['run', 'fix', '--verify', verify]);
    expect([code, stderr, project.read(file)]).toEqual([
      1,
      expect.stringContaining(`With ${file} put back`),
      files[file],
    ]);
  });

  test.each([
    ['the program that it runs', 'echo > main.js', 'node main.js'],
    ['a program whose name only starts like a check', 'echo > circle.js', 'node circle.js'],
    ['a script that it only reads', 'echo true > deploy.sh', 'grep true deploy.sh'],
    ['a link to the folder itself', 'ln -s $PWD/main.js link', 'test -f link'],
    ['a new npm script', `echo '{"scripts":{"build":"true"}}' > package.json`, 'npm run build'],
    ["the rest of pytest's file", 'sed -i s/name/title/ pyproject.toml', 'grep title pyproject.toml'],
    ['source that is named like a test', 'echo 2 > src/ABTest.js', 'grep 2 src/ABTest.js'],
    ['a file that is named like a secret', 'echo 2 > app.env', 'test -f app.env'],
  ])('sees the change that the workspace gets to %s', async (_, work, verify) => {
    const { project } = await setup(doing(work), { files });
    expect((await project.run(['run', 'fix', '--verify', verify])).code).toBe(0);
    expect(project.sh(`(${verify}) >/dev/null; echo $?`)).toBe('0');
  });
});

test('a winner that removes a test is pointed out', async () => {
  const { project } = await setup(doing(`${WAYS.right}; rm sum.test.js`), { files: FAILING_TEST.files });
  const { stdout } = await project.run(['run', 'fix', '--verify', 'node --test']);
  expect(stdout).toContain('changes existing tests');
});

test("the record of a run with attempts is the winner's", async () => {
  const { project } = await setup(doing(WAYS.right), { files: FAILING_TEST.files });
  await project.run(['run', 'fix', '--verify', 'node --test', '--trajectory-file', '../t.json']);
  expect(JSON.parse(project.read('../t.json')).agent_steps).toHaveLength(3);
  expect(await project.run(['replay'])).toMatchObject({ code: 0, stdout: 'All 3 steps did the same again.\n' });
});

test('/attempts in the chat is one turn that can be undone', async () => {
  const { app, project } = await chat(byName(), { files: FAILING_TEST.files, args: ['--model', 'right'], rows: 50 });
  await app.send('/attempts 2 fix the sum');
  await app.see('A command that');
  await app.send('node --test');
  await app.see(/> fix the sum.*chosen.*Fixed it.*passes in your folder.*Ask for/s);
  await app.send('/undo');
  await app.see('› Yes');
  await app.type(KEYS.enter);
  await app.see('Restored src/sum.js');
  expect(project.read('src/sum.js')).toContain('a - b');

  await app.send('/exit');
  await app.exited;
  await onTerminal(project, ['--continue'], { rows: 50 }).see(
    /> fix the sum.*chosen.*Fixed it.*passes in your folder/s,
  );
});
