import { bash, call, FAKE_KEY, PNG, storedByRelease } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { BATCH, lines, obedient, predictions, prepare, rows, task } from './test-batch.ts';

test('a rerun of one task keeps the predictions and the table of all five', async () => {
  const tasks = ['a', 'b', 'c', 'd', 'e'].map((id) => task(id));
  const { project } = await prepare(tasks);
  await project.run(BATCH);
  project.write({ 'tasks.jsonl': lines([task('a')]) });
  expect((await project.run(BATCH)).stdout).toMatch(/5\/5 +5\/5, 100%/);
  expect(predictions(project).map(({ model_patch }) => model_patch.slice(-3))).toEqual(Array(5).fill('+2\n'));
});

test('a rerun with anything else is refused, and told what differs', async () => {
  const { project, server } = await prepare([task('a')]);
  await project.run(BATCH);
  const stored = () => project.sh('cat out/settings.json out/results.jsonl out/predictions.json');
  const before = stored();
  const spent = server.requests.length;
  async function expectRefusal(flags: string[], reason: string) {
    const { code, stderr } = await project.run([...BATCH, ...flags]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(reason)]);
  }

  await expectRefusal(['--profile', 'default'], 'profile was "trae" and is now "default"');
  await expectRefusal(['--attempts', '2'], '--attempts was not set and is now 2');
  await expectRefusal(['--model', 'other'], '--model was the default and is now "other"');
  project.write({ 'tasks.jsonl': lines([task('a', { verify: 'true' })]) });
  await expectRefusal([], 'has changed 1 task');
  project.configure({ model_providers: { anthropic: { max_tokens: 999 } } });
  await expectRefusal([], 'and is now 999');
  expect([stored(), server.requests.length]).toEqual([before, spent]);
  expect(before).not.toContain(FAKE_KEY);
  expect(before).not.toContain(server.url);
});

test('a folder of version 0.1.0 is not continued with another default model', async () => {
  const { project } = await prepare([]);
  storedByRelease(project);
  project.configure({ model_providers: { anthropic: { model: 'other' } } });
  const { code, stderr } = await project.run(['batch', '../batch/tasks.jsonl', '--out', '../batch/out']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/model was "claude.*" and is now "other"/)]);
});

test('a batch in which nothing reached the model can be run again with other settings', async () => {
  const { project } = await prepare([task('a')], (n, body) =>
    body.model === 'slip' ? { status: 401 } : obedient(n, body),
  );
  expect((await project.run([...BATCH, '-m', 'slip'])).code).toBe(1);
  expect((await project.run([...BATCH, '-m', 'meant'])).code).toBe(0);
  expect(rows(project)).toMatchObject([{ model: 'meant', verified: true }]);
});

test("a run's ATIF has its session, system prompt, images, tokens and cost", async () => {
  const steps = [call('read_file', { path: 'logo.png' }), bash('echo 2 > f'), 'Done.'];
  const { project } = await prepare([task('a')], steps, { 'repo/logo.png': PNG });
  await project.run([...BATCH, '--profile', 'default', '--system-prompt', 'Be brief.']);
  const [row] = rows(project);
  expect(row.usage.output).toBeGreaterThan(0);
  expect(row.costUsd).toBeGreaterThan(0);

  for (const file of ['a.jsonl', 'a.json']) {
    const atif = JSON.parse((await project.run(['export', `out/tasks/default/${file}`, '--format', 'atif'])).stdout);
    expect(atif).toMatchObject({
      session_id: row.sessionId,
      final_metrics: { total_completion_tokens: row.usage.output, total_cost_usd: row.costUsd },
    });
    expect(atif.steps[0]).toMatchObject({ source: 'system', message: expect.stringContaining('Be brief.') });
    expect(atif.steps[2].observation.results[0].content[1].source).toEqual({
      media_type: 'image/png',
      path: `data:image/png;base64,${PNG.toString('base64')}`,
    });
  }

  await project.run(['export', 'out/tasks/default/a.jsonl', '--format', 'atif', '-o', 'atif.json']);
  const { path } = JSON.parse(project.read('atif.json')).steps[2].observation.results[0].content[1].source;
  expect(project.sh(`cmp ${path} repo/logo.png && echo same`)).toBe('same');
});

test('repeats give pass@k, and a baseline gives the paired difference', async () => {
  const seen = new Set<string>();
  /** Gets the flaky task right only at its first try. */
  const script = (n, body) => {
    const prompt = body.messages[0].content[0].text;
    if (body.messages.length > 1 || !prompt.includes('flaky')) return obedient(n, body);
    if (seen.has(prompt)) return bash('echo 3 > f');
    seen.add(prompt);
    return obedient(n, body);
  };
  const { project } = await prepare([task('steady'), task('flaky', { prompt: 'echo 2 > f # flaky' })], script);
  const repeated = await project.run([...BATCH, '--repeats', '2']);
  expect(repeated.stdout).toMatch(/ 3\/4, 75% \(20% to 97%\)/);
  expect(repeated.stdout).toMatch(/PASS@1 +PASS@2\n\S+ +75% +100%/);
  expect(predictions(project, 'predictions@2.json')).toHaveLength(2);

  const other = ['batch', 'tasks.jsonl', '--out', 'other', '--append-system-prompt', 'Hurry.', '--baseline', 'out'];
  const { stdout } = await project.run(other);
  expect(stdout).toMatch(/ in out +2 +-25\.0 \(-85\.0 to \+60\.0\)/);
  expect(stdout).toContain('append_system_prompt was not set and is now "Hurry."');
});
