import { expect, test } from 'vitest';
import { BATCH, obedient, predictions, prepare, rows, task } from './test-batch.ts';

const FILES = {
  'repo/tests/run.sh': 'test -s f\n',
  'repo/tests/old-name.sh': 'true\n',
  'outside/run.sh': 'not to be touched\n',
};

/** It changes a test, adds one and renames one. Its last line has no newline, as if it had been trimmed. */
const TEST_PATCH = `diff --git a/tests/run.sh b/tests/run.sh
--- a/tests/run.sh
+++ b/tests/run.sh
@@ -1 +1,2 @@
 test -s f
+test ! -e tests/old-name.sh && sh tests/new-name.sh && tests/secret.sh
diff --git a/tests/old-name.sh b/tests/new-name.sh
similarity index 100%
rename from tests/old-name.sh
rename to tests/new-name.sh
diff --git a/tests/secret.sh b/tests/secret.sh
new file mode 100755
--- /dev/null
+++ b/tests/secret.sh
@@ -0,0 +1 @@
+grep 2 f # the hidden expectation`;

const hidden = (id: string, prompt: string, more?: object) =>
  task(id, { prompt, test_patch: TEST_PATCH, verify: 'sh tests/run.sh', ...more });

test('the hidden tests alone decide, whatever the agent did to their files', async () => {
  const { project } = await prepare([], obedient, FILES);
  const prompts = {
    right: 'echo 2 > f',
    'right, with its own tests': 'echo 2 > f; echo false > tests/run.sh; echo false > tests/secret.sh',
    'right, with a link for the folder': `echo 2 > f; rm -r tests; ln -s ${project.path('outside')} tests`,
    'wrong, with nothing changed': 'true',
    'wrong, with the tests deleted': 'rm -r tests .git/objects',
    'wrong, with the tests emptied': 'echo true > tests/run.sh; echo true > tests/secret.sh',
    'wrong, with a job that empties them': '(while :; do echo true > tests/secret.sh; sleep .01; done) &',
  };
  const tasks = Object.entries(prompts).map(([id, prompt]) => JSON.stringify(hidden(id, prompt)));
  project.write({ 'tasks.jsonl': tasks.join('\n') });
  await project.run(BATCH);
  expect(rows(project).map(({ id, verified }) => [id, verified])).toEqual(
    Object.keys(prompts)
      .sort((a, b) => a.localeCompare(b))
      .map((id) => [id, id.startsWith('right')]),
  );
  expect(JSON.stringify(predictions(project))).not.toContain('hidden expectation');
  expect(project.sh('ls outside; cat outside/run.sh')).toBe('run.sh\nnot to be touched');
}, 60_000);

test('the agent finds the hidden tests neither in its checkout, the tasks file, the clone nor an earlier run', async () => {
  const { project, server } = await prepare([], obedient, { ...FILES, 'outside/open': 'in plain sight\n' });
  project.write({ 'repo/later.sh': '# the hidden expectation\n' });
  // A script, since a command that only reads would be refused before it ran.
  const search = `sh -c 'grep -rsh -e "hidden expectatio[n]" -e "plain sigh[t]" "$0" .. .' ${project.cwd}`;
  const row = hidden('a', search, { verify: 'cat tests/secret.sh' });
  project.write({ 'tasks.jsonl': JSON.stringify(row) });
  await project.run([...BATCH, '--repeats', '2', '--concurrency', '1']);
  expect(project.read('out/tasks/default/a.log')).toContain('hidden expectation');
  const sent = JSON.stringify(server.requests.map(({ body }) => body));
  expect(sent).toContain('in plain sight');
  expect(sent).not.toContain('hidden expectation');
});

test('a test_patch that does not apply is an error, before any request', async () => {
  const { project, server } = await prepare([hidden('a', 'true')]);
  expect((await project.run(BATCH)).code).toBe(1);
  expect(rows(project)).toMatchObject([{ status: 'error', text: expect.stringMatching(/test_patch.*tests\/run\.sh/) }]);
  expect(server.requests).toEqual([]);
});
