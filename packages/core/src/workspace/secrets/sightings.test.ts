import { call, makeCalls, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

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
