import { bash, call, embed, start, WIRES } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const FILES = {
  f: Array.from({ length: 3000 }, (_, i) => `line ${i} of a file that is read a page at a time`).join('\n'),
  'AGENTS.md': 'Always use tabs.',
};
const page = (n, limit = 100) => call('read_file', { path: 'f', offset: (n % 2000) + 1, limit });
const windowed = (tokens) => ({
  model_info: Object.fromEntries(
    ['claude-sonnet-5-6', 'gpt-6.2-sol', 'deepseek-flash'].map((model) => [model, { context_window: tokens }]),
  ),
});
const compactions = (events) => events.filter(({ type }) => type === 'compaction');

test('near the limit, old output is masked in one batch, with no model call', async () => {
  const { agent, server, events } = await start((n) => (n < 20 ? { thinking: 'hm', ...page(n) } : 'ok'), {
    files: FILES,
    window: 32_000,
    config: windowed(32_000),
  });
  expect((await agent.prompt('go')).status).toBe('done');
  expect([compactions(events).length, server.sideRequests.length, server.overflows]).toEqual([1, 0, 0]);
  expect([server.toolResults[0], server.toolResults[19]]).toEqual([
    expect.stringContaining('removed to save space'),
    expect.stringContaining('line 118'),
  ]);
});

test.each(WIRES)(
  'after an overflow the turn goes on compacted, with its rules and request verbatim, on %s',
  async (provider) => {
    const request = `Do exactly this: ${'detail '.repeat(300)}`.trim();
    const script = (n) =>
      n < 1 || n > 40 ? 'ok' : { thinking: 'hm', text: `thought ${n} `.repeat(150), ...page(n, 20) };
    const { agent, server, project } = await start(script, { provider, files: FILES, window: 12_000 });
    server.sideScript = () => 'The notes.';
    await agent.prompt('an earlier request');
    expect((await agent.prompt(request)).status).toBe('done');
    const last = JSON.stringify(server.requests.at(-1).body);
    for (const text of ['Always use tabs.', request, 'The notes.']) expect(last).toContain(text);
    expect([last.includes('an earlier request'), server.overflows > 0]).toEqual([false, true]);

    await agent.close();
    await (await embed(project, { resume: true })).agent.prompt('more');
    expect(JSON.stringify(server.requests.at(-1).body)).toContain('The notes.');
    expect(project.journal().filter(({ type }) => type === 'tool_result')).toHaveLength(40);
  },
);

test('a summary request that overflows shrinks a bounded number of times', async () => {
  const { agent, server } = await start((n) => (n < 5 ? page(n) : 'ok'), { files: FILES });
  await agent.prompt('go');
  server.sideScript = () => ({ status: 400, error: { message: 'prompt is too long' } });
  await expect(agent.send({ type: 'compact' })).rejects.toThrow('too long');
  const sizes = server.sideRequests.map(({ bytes }) => bytes);
  expect([sizes.length, new Set(sizes).size, sizes]).toEqual([4, 4, sizes.toSorted((a, b) => b - a)]);
});

test('a compaction that fails leaves the history intact', async () => {
  const { agent, server } = await start((n) => (n < 5 ? page(n) : 'ok'), { files: FILES });
  await agent.prompt('go');
  server.sideScript = () => ({ status: 400, error: { message: 'prompt is too long' } });
  await expect(agent.send({ type: 'compact' })).rejects.toThrow();
  await agent.prompt('more');
  expect(JSON.stringify(server.requests[6].body).startsWith(JSON.stringify(server.requests[5].body).slice(0, -2))).toBe(
    true,
  );
});

test('a summary that the output limit cut short is marked as such', async () => {
  const { agent, server } = await start((n) => (n < 2 ? page(n) : 'ok'), { files: FILES });
  await agent.prompt('go');
  server.sideScript = () => ({ text: 'The notes, up to', stop: 'length' });
  await agent.send({ type: 'compact' });
  await agent.prompt('more');
  expect(JSON.stringify(server.requests.at(-1).body)).toContain('These notes were cut short');
});

test('one result that is larger than the window is cut', async () => {
  const { agent, server } = await start([page(0, 2000), 'ok'], { files: FILES, window: 8000 });
  server.sideScript = () => 'The notes.';
  expect((await agent.prompt('go')).status).toBe('done');
  expect(server.toolResults[0]).toContain('Cut to fit');
});

test('a prompt that is larger than the window does not poison the session', async () => {
  const { agent, server } = await start(['ok', 'fine'], { window: 8000 });
  server.sideScript = () => 'The notes.';
  await agent.prompt('go');
  expect(await agent.prompt('x'.repeat(50_000))).toMatchObject({
    status: 'failed',
    text: expect.stringContaining('does not fit'),
  });
  expect((await agent.prompt('small')).text).toBe('fine');
});

test('2,000 steps in a 32K window finish with every request valid', async () => {
  const script = (n) =>
    n === 2000
      ? 'ok'
      : { thinking: 'hm', text: `Step ${n}.`, ...(n % 50 ? page(n, 5 + ((n * 7) % 60)) : bash(`echo ${n}`)) };
  const { agent, server, events } = await start(script, {
    files: FILES,
    window: 32_000,
    config: windowed(32_000),
    options: { maxSteps: 3000 },
  });
  server.sideScript = () => 'Notes. '.repeat(200);
  expect(await agent.prompt('go')).toMatchObject({ status: 'done', steps: 2001 });
  expect([
    server.overflows,
    compactions(events).some(({ summary }) => summary),
    compactions(events).length < 200,
  ]).toEqual([0, true, true]);
}, 120_000);

test('a reply that is larger than the window is summarised too', async () => {
  const { agent, server } = await start([call('write_file', { path: 'g', content: 'x'.repeat(60_000) }), 'ok'], {
    window: 8000,
  });
  server.sideScript = () => 'The notes.';
  expect((await agent.prompt('go')).status).toBe('done');
});
