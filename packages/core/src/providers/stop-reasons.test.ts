import { existsSync } from 'node:fs';
import { bash, promptOnce, WIRES } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const half = (stop) => ({ text: 'Half an', stop });

test.each(WIRES)('a reply that stops for an unknown reason is asked for again, on %s', async (provider) => {
  const { result, retries } = await promptOnce([half('solar_flare'), 'Whole.'], { provider });
  expect([result.status, result.text]).toEqual(['done', 'Whole.']);
  expect(retries).toMatchObject([{ reason: expect.stringContaining('solar_flare') }]);
});

test.each(WIRES)('a reply that is thrown away is still paid for, on %s', async (provider) => {
  const usage = { input: 1000, output: 50 };
  const { result } = await promptOnce(
    [
      { ...half('solar_flare'), usage },
      { text: 'Whole.', usage },
    ],
    { provider },
  );
  expect(result.usage).toMatchObject({ input: 2000, output: 100 });
});

test('an unknown reason that keeps coming fails the turn after three replies', async () => {
  const { result, bodies } = await promptOnce(() => half('solar_flare'), { provider: 'zai' });
  expect([result.status, bodies.length]).toEqual(['failed', 3]);
  expect(result.text).not.toContain('Half an');
});

test('the calls of a reply that a network error ended do not run', async () => {
  const cutShort = { ...bash('touch ran'), stop: 'network_error' };
  const { result, project } = await promptOnce([cutShort, 'Whole.'], { provider: 'zai' });
  expect([result.text, existsSync(project.path('ran'))]).toEqual(['Whole.', false]);
});

test('a reply that fills the window leads to a compaction', async () => {
  const script = [bash('seq 3000'), bash('true'), half('model_context_window_exceeded'), 'Whole.'];
  const { result, events } = await promptOnce(script, { provider: 'zai' });
  expect([result.text, events.some(({ type }) => type === 'compaction')]).toEqual(['Whole.', true]);
});

test.each(['sensitive', 'content_filter: RECITATION', 'SAFETY'])('"%s" is a refusal', async (reason) => {
  const { result, retries } = await promptOnce([half(reason)], { provider: 'google' });
  expect([result.status, retries]).toEqual(['failed', []]);
  expect(result.text).toContain('refused');
});

test.each([
  ['network_error', 'Whole.'],
  ['COMPLETE', 'Half an'],
])('behind a gateway that says "stop", the reason %s gives "%s"', async (native_finish_reason, text) => {
  const choice = { delta: { content: 'Half an' }, finish_reason: 'stop', native_finish_reason };
  const { result } = await promptOnce([{ events: [{ choices: [choice] }] }, 'Whole.'], { provider: 'openrouter' });
  expect(result.text).toBe(text);
});

test('a Messages stream that gives no reason is asked for again', async () => {
  const events = [
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'Half an' } },
    { type: 'message_stop' },
  ];
  expect((await promptOnce([{ events }, 'Whole.'])).result.text).toBe('Whole.');
});

const failedCall = { code: 'tool_use_failed', message: 'No such tool', failed_generation: '{"name":"teleport"}' };

test.each([
  ['groq', { status: 400, error: failedCall }, 'teleport'],
  ['groq', { events: [{ error: failedCall }] }, 'No such tool'],
  ['google', half('function_call_filter: MALFORMED_FUNCTION_CALL'), 'MALFORMED_FUNCTION_CALL'],
])('when %s throws a bad call away, the model is told and tries again: %j', async (provider, reply, detail) => {
  const { result, bodies } = await promptOnce([reply, bash('true'), 'Whole.'], { provider });
  expect(result.text).toBe('Whole.');
  expect(bodies[1].messages.at(-1)).toEqual({ role: 'user', content: expect.stringContaining(detail) });
});

test('a model that writes only bad calls is given up on', async () => {
  const { result, bodies } = await promptOnce(() => ({ status: 400, error: failedCall }), { provider: 'groq' });
  expect([result.status, bodies.length]).toEqual(['failed', 4]);
});
