import { bash, call, embed, FAILING_TEST, setup } from '@tarn/testkit/vitest';
import { expect, test, vi } from 'vitest';

const summaries = (events, refined) => events.filter((event) => event.type === 'summary' && event.refined === refined);
const idsIn = (body) => [...JSON.stringify(body.messages).matchAll(/Step (\d+):/g)].map(([, id]) => id);
const answer = (body) =>
  JSON.stringify(idsIn(body).map((id) => ({ id, task: 'Refined', details: 'd', tags: ['THINK', 'nonsense'] })));

test('under -p every step gets a tagged summary without a model', async () => {
  const { project, server } = await setup(FAILING_TEST.script, { files: FAILING_TEST.files });
  await project.run(['-p', 'fix it']);
  expect(summaries(project.journal(), false).flatMap(({ tags }) => tags)).toEqual([
    'VERIFY_TEST',
    'EXAMINE_CODE',
    'EXAMINE_CODE',
    'WRITE_FIX',
    'VERIFY_FIX',
    'REPORT',
  ]);
  expect(server.sideRequests).toEqual([]);
});

test('refining them costs the turn no time, only a few small requests to the cheapest model', async () => {
  const big = (n) => call('write_file', { path: `f${n}`, content: '漢'.repeat(9000) });
  const { project, server } = await setup([big(0), big(1), big(2), big(3), 'ok', 'ok']);
  let release: () => void;
  const held = new Promise<void>((resolve) => (release = resolve));
  server.sideScript = (_, body) => held.then(() => answer(body));
  const { agent, events } = await embed(project, { lakeview: true });
  expect((await agent.prompt('x'.repeat(5000))).status).toBe('done');
  release();
  await vi.waitFor(() => expect(summaries(events, true)).toHaveLength(5), 5000);
  expect(server.sideRequests.map(({ body }) => [body.model, idsIn(body).length])).toEqual(
    [1, 4].map((n) => [expect.stringContaining('haiku'), n]),
  );
  for (const { body } of server.sideRequests) {
    expect(Buffer.byteLength(body.system[0].text + body.messages[0].content[0].text)).toBeLessThan(
      2048 * idsIn(body).length,
    );
  }
  expect(summaries(events, true)[0]).toMatchObject({ task: 'Refined', tags: ['THINK'] });
  expect((await agent.prompt('more')).usage.input).toBe(300);
});

test('a lone object with unusable tags still rewords its step, which keeps its own tags', async () => {
  const { project, server } = await setup([bash('ls'), 'ok']);
  server.sideScript = (_, body) =>
    JSON.stringify({ id: idsIn(body)[0], task: 'Refined', details: 'd', tags: 'code review, bug fixing' });
  const { agent, events } = await embed(project, { lakeview: true });
  await agent.prompt('go');
  await vi.waitFor(
    () => expect(summaries(events, true)[0]).toMatchObject({ task: 'Refined', tags: ['EXAMINE_CODE'] }),
    5000,
  );
});

test('a failing summary model is soon left alone, without harm to the turn', async () => {
  const { project, server } = await setup(async (n) => {
    await vi.waitFor(() => expect(server.sideRequests.length).toBeGreaterThanOrEqual(Math.min(n, 3)), 5000);
    return n < 8 ? bash(`echo ${n}`) : 'ok';
  });
  server.sideScript = () => ({ status: 500 });
  const { agent, events } = await embed(project, { lakeview: true });
  expect((await agent.prompt('go')).status).toBe('done');
  expect([server.sideRequests.length, events.some(({ type }) => type === 'retry')]).toEqual([3, false]);
});

test.each([
  ['a local server', 'ollama', {}, undefined],
  ['enable_lakeview: false', 'anthropic', { enable_lakeview: false }, undefined],
  ['lakeview_config', 'ollama', { lakeview_config: { model_provider: 'ollama', model_name: 'tiny' } }, 'tiny'],
])('`run` prints it live, with %s', async (_, provider, config, model) => {
  const { project, server } = await setup(
    async (n) => {
      if (n === 0) return bash('ls');
      if (model) await vi.waitFor(() => expect(printed).toContain('Refined'), 5000);
      return call('task_done');
    },
    { provider },
  );
  project.configure(config);
  server.sideScript = (_, body) => answer(body);
  let printed = '';
  const tarn = project.start(['run', 'go']);
  tarn.stderr.on('data', (text) => (printed += text));
  const { stderr } = await tarn.done;
  expect(stderr).toContain(model ? 'Step 1  THINK  Refined' : 'Step 1  EXAMINE_CODE  ls: ok');
  expect([server.sideRequests[0]?.body.model, stderr.includes('Refined')]).toEqual([model, Boolean(model)]);
});
