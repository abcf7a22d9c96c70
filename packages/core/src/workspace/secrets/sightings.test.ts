import { bash, call, embed, makeCalls, setup, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { MAKE_LARGE_TREE } from '../test-tree.ts';

const SECRET = 'Zk83hQp1x7Lw0aTt';
const HIDDEN = '[key hidden by Tarn]';
const files = { 'app.py': `db_password = "${SECRET}"\n` };
const sentTo = (server) => JSON.stringify(server.requests.map(({ body }) => body));

function expectReplaced({ server, project }) {
  expect(sentTo(server)).toContain(HIDDEN);
  expect(sentTo(server) + JSON.stringify(project.journal())).not.toContain(SECRET);
}

describe('a secret in an untracked script is replaced', () => {
  test('in the error of an edit', async () => {
    expectReplaced(await makeCalls([call('edit_file', { path: 'app.py', old_str: 'absent', new_str: '' })], { files }));
  });

  test.each([
    ['session_start', 'cat app.py'],
    ['before_tool', 'cat app.py; false'],
    ['after_tool', 'cat app.py; false'],
  ])('in what a hook prints at %s', async (event, command) => {
    expectReplaced(await makeCalls(['ls'], { files, config: { hooks: { [event]: [{ command }] } } }));
  });

  test('after the agent has made a copy of the script', async () => {
    expectReplaced(await makeCalls(['cp app.py backup.py', 'cat backup.py'], { files }));
  });

  test('in an import', async () => {
    expectReplaced(await makeCalls([], { files: { ...files, 'CLAUDE.md': '@app.py' } }));
  });

  test.each([
    ['a file that a prompt attaches', { type: 'prompt', text: 'See this.', attach: ['app.py'] }],
    ['a file that a prompt names', { type: 'prompt', text: 'Look at app.py please.' }],
    ['the changes for a review', { type: 'review', uncommitted: true }],
  ])('in %s', async (_where, command) => {
    const started = await start(['ok'], { files, before: 'git init -q; git commit -q --allow-empty -m one' });
    await started.agent.send(command);
    expectReplaced(started);
  });

  test("in a job's output, which the news of its end leaves out", async () => {
    const job = call('bash', { command: 'until [ -e go ]; do sleep 0.05; done; cat app.py', background: true });
    const made = await makeCalls([job, 'touch go; sleep 1', call('job', { action: 'read', id: 1 })], { files });
    expect(sentTo(made.server)).toMatch(/Job 1 .{0,120}exit/i);
    expectReplaced(made);
  });
});

test('ordinary values in the code and tests of a project without git stay as they are', async () => {
  const code = 'next_token = "float64"\nx = np.float64\nstorage_key = "todo-app-v2"\n';
  const testCode = 'login(password="hunter2abc")\n';
  const { told } = await makeCalls(['cat lexer.py test_login.py', 'cat db.py test_live.py'], {
    files: {
      'lexer.py': code,
      'test_login.py': testCode,
      'db.py': 'password = "Summer24"\n',
      'test_live.py': `api_key = "${SECRET}${SECRET}"`,
    },
  });
  expect(told).toEqual([(code + testCode).trim(), `password = "${HIDDEN}"\napi_key = "${HIDDEN}"`]);
});

test("a value that the model itself wrote into the user's untracked file is not hidden from it", async () => {
  const line = `password = "${SECRET}"`;
  const { told } = await makeCalls([`echo '${line}' >> seed.py`, 'cat seed.py'], { files: { 'seed.py': '' } });
  expect(told[1]).toBe(line);
});

describe('a secret that is printed without its name is replaced', () => {
  const printValue = (path) => `sh -c "sed -n 's/.*password *= *//p' ${path}" | tr -d '"'`;
  const rows = 'row\n'.repeat(50_000);

  test.each([
    ['a script', 'app.py', ''],
    ['a large file', 'dump.txt', rows],
    ['a file deep in an ignored folder', 'data/a/b/c/d/e/app.conf', ''],
    ['a build folder', 'dist/app.js', ''],
  ])('if it is from %s, with git or without', async (_what, path, filler) => {
    const files = { '.gitignore': 'data\ndist\n', [path]: `${filler}db_password = "${SECRET}"\r\n` };
    for (const before of ['git init -q', 'true'])
      expectReplaced(await makeCalls([printValue(path)], { files, before }));
  });

  test('if the user has added it since the last turn', async () => {
    const started = await start([bash('echo version-1.2.3'), 'ok', bash(printValue('app.py')), 'ok'], {
      files: { 'app.py': '' },
    });
    await started.agent.prompt('one');
    started.project.write(files);
    await started.agent.prompt('two');
    expectReplaced(started);
  });

  describe.each([
    ['a small tree', 'git init -q'],
    ['a watched tree', `${MAKE_LARGE_TREE}; git init -q; git add bulk`],
  ])('if the user saves it in the middle of a turn, in %s', (_tree, before) => {
    test.each([
      ['a script', 'app.py', ''],
      ['a large file that was there before', 'dump.txt', rows.repeat(2)],
      ['a new folder deep in an ignored one', 'data/a/b/c/d/e/app.conf', ''],
    ])('in %s', async (_what, path, filler) => {
      const save = (project) => project.write({ [path]: `${filler}db_password = "${SECRET}"\n` });
      const files = { '.gitignore': 'data\n', 'dump.txt': 'empty' };
      const steps = ['echo version-1.2.3', save, `tail -n 1 ${path} | cut -d '"' -f 2`];
      expectReplaced(await makeCalls(steps, { files, before }));
    });
  });

  test('if the user has taken its file out of git since the last turn', async () => {
    const started = await start([bash('cat app.py'), 'ok', bash(printValue('app.py')), 'ok'], {
      files: { 'app.py': 'db_password = "example4tests"\n' },
      before: 'git init -q; git add app.py',
    });
    await started.agent.prompt('one');
    started.project.sh('git rm -q --cached app.py');
    started.project.write(files);
    await started.agent.prompt('two');
    expectReplaced(started);
  });

  test.each([
    ['a script', 'cat app.py', printValue('app.py')],
    ['a file that a command was given', '. ./.env; echo "$API_TOKEN" > built', 'cat built'],
    ['a variable that a command was given', 'echo "$PGPASSWORD" > built', 'cat built'],
  ])('after a resume, if it is from %s', async (what, first, second) => {
    const started = await start([bash(first, { needs: 'secrets' }), 'ok', bash(second), 'ok'], {
      files: what === 'a script' ? files : { '.env': what.includes('file') ? `API_TOKEN=${SECRET}` : '' },
    });
    const { project } = started;
    if (what.includes('variable')) project.env.PGPASSWORD = SECRET;
    const { agent } = await embed(project, { allow: ['needs(secrets)'] });
    const { sessionId } = await agent.prompt('one');
    await agent.close();
    const resumed = await embed(project, { resume: sessionId });
    await resumed.agent.prompt('two');
    expect(started.server.toolResults.at(-1)).toBe(HIDDEN);
    expect(sentTo(started.server)).not.toContain(SECRET);
  });

  test('but not if a tracked file has it too', async () => {
    const { told } = await makeCalls([printValue('app.py')], {
      files: { ...files, 'README.md': `Log in with ${SECRET}.` },
      before: 'git init -q; git add README.md',
    });
    expect(told).toEqual([SECRET]);
  });
});

describe('a secret from a file outside the workspace and the home folder is replaced', () => {
  const files = {
    '../srv/app/.env': `DB_PASSWORD=${SECRET}\n`,
    'show.py': "print(open('../srv/app/.env').read().split('=')[1])\n",
  };

  test.each([
    ['a command names the file', 'sh -c ". ../srv/app/.env; echo \\$DB_PASSWORD"'],
    ['a command names a folder around it', 'sh -c "grep -rh PASS ../srv | cut -d = -f 2"'],
    ['a script names it', 'python3 -S show.py'],
    ['only the output names it', 'sh -c "grep -r DB_PASS $(dirname $PWD)"'],
  ])('if %s', async (_how, command) => {
    const made = await makeCalls([command], { files });
    expect(made.result.denied).toEqual([]);
    expectReplaced(made);
  });

  test('through a link in the workspace', async () => {
    expectReplaced(await makeCalls(['sh -c "cat ./app/.e*"'], { files, before: 'ln -s ../srv/app app' }));
  });

  test('while a token that a program makes up stays in sight', async () => {
    const { told } = await makeCalls(['ls ../srv; echo token=$(echo 8Hq27dKs0Lw | rev)'], { files });
    expect(told).toEqual(['app\ntoken=wL0sKd72qH8']);
  });
});

test('in a home folder, which is too large to search, whatever looks like a secret is replaced', async () => {
  const { project, server } = await setup([bash('grep -r password code'), 'ok'], {
    files: { '../home/code/shop/app.py': files['app.py'] },
  });
  await project.run(['-p', 'go', '--working-dir', project.home]);
  expect(server.toolResults).toEqual([`code/shop/app.py:db_password = "${HIDDEN}"`]);
});

describe('an encoded secret is replaced', () => {
  const password = `${SECRET}@/`;
  const files = {
    'gradle.properties': `# ${'x'.repeat(36)}\nrepoPassword=${password}\n`,
    'app.py': `secret = "1${SECRET}"`,
  };
  const value = 'sed -n s/repoPassword=//p gradle.properties';

  test.each([
    ['a Basic header', `echo "> Basic $(printf "me:%s" $(${value}) | base64)"`, `> Basic ${HIDDEN}`],
    ['wrapped base64', 'base64 gradle.properties', HIDDEN],
    ['base64, if nothing has shown its file before', 'base64 app.py', HIDDEN],
    ['hex', `${value} | od -An -tx1 | tr -d ' \\n'`, HIDDEN],
    ['an address', `node -p "'?p=' + encodeURIComponent('$(${value})')"`, `?p=${HIDDEN}`],
  ])('in %s', async (_form, command, shown) => {
    expect((await makeCalls([command], { files })).told).toEqual([shown]);
  });

  test('while other encoded text stays', async () => {
    const { told } = await makeCalls(['echo nothing to hide here | base64'], { files });
    expect(told).toEqual([btoa('nothing to hide here\n')]);
  });
});

test('the live output of a command does not show a secret either', async () => {
  const { events } = await makeCalls(['cat app.py; sleep 0.7'], { files });
  expect(events.find(({ type }) => type === 'tool_progress').tail).toContain(`db_password = "${HIDDEN}"`);
});

test('a file that is named for a secret and holds one word is hidden, and other files of one word are not', async () => {
  const secret = { 'token.txt': `${SECRET}\r\n`, 'secrets/stripe': SECRET, '.db-password': SECRET };
  const made = await makeCalls(['cat token.txt secrets/stripe .db-password', 'cat BUILD_ID'], {
    files: { ...secret, BUILD_ID: 'q7Hn2Zx9Lk4Tw8Vb3Rm' },
  });
  expect(sentTo(made.server)).not.toContain(SECRET);
  expect(made.told[1]).toBe('q7Hn2Zx9Lk4Tw8Vb3Rm');
});

test.each([
  ['notes.txt', `the password is ${SECRET}`],
  ['client.js', `const apiKey = \`${SECRET}\`;`],
])('a secret in an unknown syntax is replaced in %s, and the file stays in sight', async (name, text) => {
  const { told } = await makeCalls([`cat ${name}`], { files: { [name]: text } });
  expect(told).toEqual([text.replace(SECRET, HIDDEN)]);
});
