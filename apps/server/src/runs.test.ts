import { pathToFileURL } from 'node:url';
import { dollars } from '@tarn/core/views';
import { attempting, bash, call, setup, storedByRelease } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { useChromium } from '../test/pages.ts';
import { served, serveIn } from '../test/served.ts';

const visit = useChromium();
const VERIFY = ['--verify', 'echo "found $(cat f)"; grep -q right f'];

/** Each attempt first reads a file by its path in its own copy, and then writes its model's name into it. */
async function runAttempts(models: string) {
  const script = (n, body) => {
    const [, root] = /Workspace root: (\S+)/.exec(JSON.stringify(body).replaceAll('\\n', ' ')) ?? [];
    return attempting({ usual: [call('read_file', { path: `${root}/f` }), `echo ${body.model} > f`] })(n, body);
  };
  const parts = await served(script, { files: { f: 'old\n' } });
  const flags = models.split(' ').flatMap((model) => ['--model', model]);
  const { stdout } = await parts.project.run([
    'run',
    'the task',
    '--attempts',
    String(models.split(' ').length),
    ...flags,
    ...VERIFY,
    '--output',
    'json',
  ]);
  const result = JSON.parse(stdout);
  return { ...parts, result, address: `${parts.url}#/session/${result.sessionId}/attempts` };
}

test("a run of attempts shows its winner and each check's output, and so does a comparison", async () => {
  const { address, project } = await runAttempts('wrong right');
  const { see, click, textOf, seriousFaults } = await visit(address);
  await see('winner', '[aria-label="Attempt 2"]');
  await see('found right', '[aria-label="Attempt 2"]');
  await see('found wrong', '[aria-label="Attempt 1"]');
  expect(await seriousFaults()).toEqual([]);

  await click('Compare with attempt 2');
  await see('winner', '[aria-label="First run"]');
  await see('found wrong', '[aria-label="Second run"]');
  await see('first differ at step 2');
  expect(await seriousFaults()).toEqual([]);

  await project.run(['export', '-o', 'run.html']);
  const exported = await visit(`${pathToFileURL(project.path('run.html'))}#/session/file.0/steps/2`);
  await exported.see('+right', '.diff');
  await exported.click('Attempts');
  await exported.see('found wrong', '[aria-label="Attempt 1"]');
  expect(await textOf('[role=alert]')).toBe('');
});

test('the list gives each attempt as it was judged, and leaves out the selector', async () => {
  const { url, json } = await runAttempts('right alright wrong');
  expect((await json('/sessions')).map(({ attempt }) => attempt?.number)).toContain(0);
  const { page, see, textOf } = await visit(url);
  await see('winner attempt', '.item');
  expect(await page.locator('.item').count()).toBe(4);
  await page.getByLabel('Outcome').selectOption('failed');
  expect(await textOf('.item small')).toMatch(/^failed attempt 3 · \S+$/);
  await page.locator('.item').click();
  await see('failed', '.facts .status');
});

test('a run in which no attempt passed has failed, at its whole cost', async () => {
  const { address, result, server } = await runAttempts('claude-sonnet-5-6 claude-haiku-4-5');
  const { see, textOf } = await visit(address);
  await see(`failed 2 attempts · ${dollars(result.costUsd)} in all`, '[aria-label="Run of attempts"]');
  expect(result.usage.output).toBe(10 * server.requests.length);
  expect(await textOf('.winner')).toBe('');
});

test("a batch's folder opens as a table, and a task with its check, its patch and its steps", async () => {
  const obedient = (_, { messages }) => (messages.length > 1 ? call('task_done') : bash(messages[0].content[0].text));
  const task = (id, prompt) => JSON.stringify({ id, prompt, repo: 'repo', verify: 'cat f; grep -q 2 f' });
  const tasks = [task('a/b & c', "echo 2 > f; mv g 'h é'; printf '\\0' > data"), task('wrong', 'echo 3 > f')];
  const { url, project } = await served(obedient, {
    files: { 'repo/f': '1\n', 'repo/g': 'g\n', 'tasks.jsonl': tasks.join('\n') },
  });
  project.sh('cd repo; git init -q; git add -A; git commit -qm one');
  await project.run(['batch', 'tasks.jsonl', '--out', 'out']);

  const { page, see, click, textOf, seriousFaults } = await visit(url);
  await click('Open a batch');
  for (const [folder, shown] of [
    ['repo', 'has no results.jsonl'],
    ['out', '1 of 2'],
  ]) {
    await page.getByLabel("The batch's output folder").fill(folder);
    await click('Open');
    await see(shown);
  }
  expect(await textOf('.tasks tbody tr')).toMatch(/^a\/b & c\tdone\tpassed.*\nwrong\tdone\tfailed/);
  expect(await seriousFaults()).toEqual([]);

  await click('a/b & c');
  await see('-1\n+2', '.line');
  expect(await textOf('.path')).toMatch(/^data\nf\n.*h é$/s);
  await see('It is no text');
  await see('2', '.check .output');
  expect(await seriousFaults()).toEqual([]);
  await click('Open its steps');
  await see('echo 2 > f', '.detail');
});

test('a batch of version 0.1.0 opens', async () => {
  const { project } = await setup([]);
  storedByRelease(project);
  const { url } = await serveIn(project);
  const { see, click } = await visit(`${url}#/batch/${encodeURIComponent('../batch/out')}`);
  await see('refused', '.tasks');
  await click('passes');
  await see('passed', '.check');
  await click('Open its steps');
  await see('Observation', '.detail');
});
