import { embed, promptOnce, setup, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const gemini = (amount) => ({ extra_body: { google: { thinking_config: { include_thoughts: true, ...amount } } } });

test.each([
  ['anthropic', 'claude-sonnet-5-6', { thinking: { display: 'summarized' }, output_config: { effort: 'medium' } }],
  ['anthropic', 'claude-haiku-4-5', { thinking: { type: 'enabled', budget_tokens: 8192 } }],
  ['openai', 'gpt-5.1', { reasoning: { effort: 'medium', summary: 'auto' } }],
  ['openai', 'gpt-5.4-2026-03-05', { reasoning: { effort: 'medium', summary: 'auto' } }],
  ['openrouter', 'anthropic/claude-sonnet-5.6', { reasoning: { effort: 'medium' } }],
  ['google', 'gemini-4-hydrogen', gemini({ thinking_level: 'medium' })],
  ['google', 'gemini-2.5-pro', gemini({ thinking_budget: 8192 })],
  ['together', 'zai-org/GLM-5.3', { reasoning: { enabled: true } }],
  ['deepseek', 'deepseek-flash', { reasoning_effort: 'high' }],
  ['mistral', 'mistral-small-latest', { reasoning_effort: 'high' }],
  ['xai', 'grok-4.7', { reasoning: { effort: 'medium' } }],
])('%s asks %s to reason by default', async (provider, model, fields) => {
  expect((await promptOnce(['ok'], { provider, options: { model } })).body).toMatchObject(fields);
});

test.each([
  ['anthropic', 'claude-opus-5', { thinking: { type: 'disabled' } }],
  ['openai', 'gpt-5.4', { reasoning: { effort: 'none' } }],
  ['moonshot', 'kimi-k2.6', { thinking: { type: 'disabled' } }],
  ['together', 'zai-org/GLM-5.3', { reasoning: { enabled: false } }],
  ['alibaba', 'qwen3.7-plus', { enable_thinking: false }],
  ['google', 'gemini-2.5-flash', { reasoning_effort: 'none' }],
])('"none" turns reasoning off in the way of %s', async (provider, model, fields) => {
  expect((await promptOnce(['ok'], { provider, options: { model, effort: 'none' } })).body).toMatchObject(fields);
});

test.each([
  ['gpt-6.2-sol', 'none', 'low'],
  ['gpt-5.1', 'minimal', 'low'],
  ['gpt-5.1', 'max', 'high'],
  ['gpt-4o', 'high', undefined],
])('%s lacks "%s", so it gets %s and the user is told', async (model, effort, fitted) => {
  const { body, agent } = await promptOnce(['ok'], { provider: 'openai', options: { model, effort } });
  expect([body.reasoning?.effort, agent.info.effort]).toEqual([fitted, fitted]);
  expect(agent.info.warnings).toEqual([expect.stringContaining(`has no effort "${effort}"`)]);
});

test('a model that Tarn does not know gets an effort only if one is chosen', async () => {
  const sent = async (effort) => (await promptOnce(['ok'], { provider: 'ollama', options: { effort } })).body;
  expect([(await sent()).reasoning_effort, (await sent('low')).reasoning_effort]).toEqual([undefined, 'low']);
});

test('a model that turns out not to reason gets no effort from then on', async () => {
  const options = { model: 'main' };
  const { agent, server, result } = await promptOnce(['ok'], {
    provider: 'azure',
    options,
    unknownFields: ['reasoning'],
  });
  expect([result.text, server.turnedDown]).toEqual(['ok', 1]);
  expect([agent.info.effort, agent.info.efforts]).toEqual([undefined, []]);
});

test.each([
  [{ effort: 'low' }, undefined, 'low'],
  [{ effort: 'low', model_providers: { anthropic: { reasoning_effort: 'high' } } }, undefined, 'high'],
  [{ model_providers: { anthropic: { reasoning_effort: 'high' } } }, 'max', 'max'],
])('the settings %j with the option %s give %s', async (config, effort, used) => {
  expect((await promptOnce(['ok'], { config, options: { effort } })).body.output_config.effort).toBe(used);
});

describe('set_effort', () => {
  const openai = (model) => start(() => 'ok', { provider: 'openai', options: { model } });

  test('applies from the next request', async () => {
    const { agent, server } = await openai('gpt-5.1');
    expect(agent.info).toMatchObject({ effort: 'medium', efforts: ['none', 'low', 'medium', 'high'] });
    await agent.send({ type: 'set_effort', effort: 'low' });
    await agent.prompt('go');
    expect([agent.info.effort, server.requests[0].body.reasoning.effort]).toEqual(['low', 'low']);
  });

  test('is fitted again to each model that the session switches to', async () => {
    const { agent } = await openai('gpt-5.1');
    expect((await agent.send({ type: 'set_effort', effort: 'max' })).effort).toBe('high');
    expect((await agent.send({ type: 'set_model', model: 'gpt-6.2-sol' })).effort).toBe('max');
  });

  test('is refused for a model that does not reason', async () => {
    const { agent } = await openai('gpt-4o');
    await expect(agent.send({ type: 'set_effort', effort: 'low' })).rejects.toThrow('gpt-4o has no effort to set');
  });
});

describe('a resumed session', () => {
  test('keeps the effort of --effort', async () => {
    const { project, server } = await setup(() => 'ok');
    await project.run(['-p', 'hi', '--effort', 'high']);
    await project.run(['-p', 'more', '-c']);
    expect(server.requests.map(({ body }) => body.output_config.effort)).toEqual(['high', 'high']);
  });

  test('keeps an effort that was set after its last prompt', async () => {
    const { agent, project } = await promptOnce(['ok']);
    await agent.send({ type: 'set_effort', effort: 'low' });
    await agent.close();
    expect((await embed(project, { resume: true })).agent.info.effort).toBe('low');
  });

  test('takes another effort from the options', async () => {
    const { agent, project } = await promptOnce(['ok'], { options: { effort: 'low' } });
    await agent.close();
    expect((await embed(project, { resume: true, effort: 'max' })).agent.info.effort).toBe('max');
  });
});
