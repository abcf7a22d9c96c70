// What single services do in their own way.
import { bash, embed, modelServer, promptOnce, providerEnv, setup, WIRES } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { catalogEntry } from '../config/catalog.ts';
import { PROVIDERS } from '../config/services.ts';
import { anthropic } from './anthropic.ts';

const THINKS_AND_CALLS = { thinking: 'First I look around, and then I answer.', ...bash('true') };
const streamed = (events, type) => events.flatMap((event) => (event.type === type ? event.text : [])).join('');
const callIds = (body) => body.messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
const finalChunk = (usage) => ({ choices: [{ delta: { content: 'ok' }, finish_reason: 'stop' }], usage });

test.each(['xai', 'mistral', 'moonshot', 'zai', 'cerebras'])("the catalogue knows %s's default model", (provider) => {
  expect(catalogEntry(provider, PROVIDERS[provider].model)).toMatchObject({
    context_window: expect.any(Number),
    price: { input: expect.any(Number) },
  });
});

describe('reasoning', () => {
  test.each(Object.keys(PROVIDERS))('%s shows it apart from the answer', async (provider) => {
    const models = [PROVIDERS[provider].model ?? 'loaded'];
    const { events } = await promptOnce([{ thinking: THINKS_AND_CALLS.thinking, text: 'ok' }], { provider, models });
    expect([streamed(events, 'reasoning_delta'), streamed(events, 'text_delta')]).toEqual([
      THINKS_AND_CALLS.thinking,
      'ok',
    ]);
  });

  const { thinking } = THINKS_AND_CALLS;
  test.each([
    ['together', { reasoning: thinking }],
    ['groq', { reasoning: thinking }],
    ['cerebras', { reasoning: thinking }],
    ['doubao', { reasoning_content: thinking }],
    ['lmstudio', { reasoning_content: thinking }],
    ['zai', { reasoning_content: thinking }],
    ['moonshot', { reasoning_content: thinking }],
    ['mistral', { content: [{ type: 'thinking', thinking: [{ type: 'text', text: thinking }] }] }],
  ])('%s gets it back between calls', async (provider, replayed) => {
    const { bodies } = await promptOnce([THINKS_AND_CALLS, 'ok'], { provider, entry: { model: 'thinker' } });
    expect(bodies[1].messages[2]).toMatchObject(replayed);
  });
});

describe('usage', () => {
  test.each(['google', 'groq', 'mistral'])('all that %s charges for is counted', async (provider) => {
    const reply = { thinking: 'hm', text: 'ok', usage: { input: 30, output: 80 } };
    expect((await promptOnce([reply], { provider })).result.usage).toMatchObject({ input: 30, output: 80 });
  });

  test.each([
    [true, 0.75],
    [false, 0.25],
  ])("OpenRouter's upstream cost is added only if the user paid it: %s", async (is_byok, cost) => {
    const usage = { prompt_tokens: 1, cost: 0.25, is_byok, cost_details: { upstream_inference_cost: 0.5 } };
    const { result } = await promptOnce([{ events: [finalChunk(usage)] }], { provider: 'openrouter' });
    expect(result.costUsd).toBe(cost);
  });
});

describe('call ids', () => {
  test('Kimi gets its ids back in its own form, even when it repeats one', async () => {
    const { bodies } = await promptOnce([bash('true'), bash('echo'), 'ok'], { provider: 'moonshot' });
    expect(callIds(bodies[2])).toEqual(['functions.bash:0', 'functions.bash:2']);
  });

  test.each([...WIRES, 'mistral'])("%s can take over Kimi's conversation", async (provider) => {
    const { agent, server, project } = await promptOnce([bash('echo hi'), 'ok'], { provider: 'moonshot' });
    await agent.close();
    const next = await modelServer(['fine'], { service: provider });
    Object.assign(project.env, providerEnv(provider, next.url));
    const resumed = await embed(project, { resume: true, provider });
    expect((await resumed.agent.prompt('more')).text).toBe('fine');
    expect([next.toolResults, server.toolResults]).toEqual([['hi'], ['hi']]);
  });

  test('a long id that holds a signature goes back whole', async () => {
    const id = `call_1__${'Zm9v+/'.repeat(40)}==`;
    const reply = { calls: [{ id, name: 'bash', input: { command: 'true' } }] };
    expect(callIds((await promptOnce([reply, 'ok'], { provider: 'together' })).bodies[1])).toEqual([id]);
  });

  test('an id that could be taken for a path is replaced', async () => {
    const reply = { calls: [{ id: 'a/../../x', name: 'bash', input: { command: 'true' } }] };
    expect(callIds((await promptOnce([reply, 'ok'], { provider: 'together' })).bodies[1])).toEqual(['call_1']);
  });
});

test("Mistral gets a reply between a tool's result and the user's next words", async () => {
  const options = { maxSteps: 1 };
  const { agent, server } = await promptOnce([bash('true'), 'ok'], { provider: 'mistral', options });
  await agent.prompt('more');
  const roles = server.requests[1].body.messages.map(({ role }) => role);
  expect(roles.slice(-3)).toEqual(['tool', 'assistant', 'user']);
});

test('a long tool input from Anthropic streams, and its progress shows', async () => {
  const reply = { ...bash(`true # ${'x'.repeat(3000)}`), overMs: 600 };
  const { events } = await promptOnce([reply, 'ok']);
  expect(events.filter(({ type }) => type === 'call_progress').length).toBeGreaterThan(3);
});

test('the image of a failed call reaches Anthropic after the results', () => {
  const images = [{ mediaType: 'image/png', base64: 'AAAA' }];
  const messages = [
    { role: 'tool', callId: 'a', text: 'broken', isError: true, images },
    { role: 'tool', callId: 'b', text: 'fine' },
  ];
  const [{ content }] = anthropic.encode(messages);
  expect(content.map(({ type }) => type)).toEqual(['tool_result', 'tool_result', 'text', 'image']);
  expect(content[0]).toMatchObject({ content: 'broken', is_error: true });
});

test("OpenAI's phase stays on a message through a compaction", async () => {
  const script = (n) =>
    n < 8 ? { thinking: 'hm', text: 'Looking.', ...bash(`seq ${n}000 ${n}999 >numbers; cat numbers`) } : 'ok';
  const config = { model_info: { 'gpt-6.2-sol': { context_window: 12_000 } } };
  const { events, bodies } = await promptOnce(script, { provider: 'openai', config });
  const phases = bodies.at(-1).input.flatMap(({ role, phase }) => (role === 'assistant' ? [phase] : []));
  expect(events.some(({ type }) => type === 'compaction')).toBe(true);
  expect(new Set(phases)).toEqual(new Set(['commentary']));
});

describe.each(WIRES)('on %s', (provider) => {
  test('a compressed reply is read', async () => {
    expect((await promptOnce([{ text: 'ok', gzip: true }], { provider })).result.text).toBe('ok');
  });

  test('the request says that it comes from Tarn', async () => {
    const { server } = await promptOnce(['ok'], { provider });
    expect(server.requests[0].headers['user-agent']).toMatch(/^Tarn\/\d+\.\d+\.\d+$/);
  });
});

describe('an Azure deployment', () => {
  const usage = { input: 1000, output: 0 };
  const deployed = (model, more = {}, headers = {}) =>
    promptOnce([{ text: 'ok', usage, headers }], { provider: 'azure', options: { model }, ...more });

  test('reasons although its name says nothing', async () => {
    expect((await deployed('main')).body.reasoning).toEqual({ summary: 'auto', effort: 'medium' });
  });

  test('has the price of the model that its name holds', async () => {
    expect((await deployed('prod-gpt-5-4-mini-eu')).result.costUsd).toBeCloseTo(0.00075, 9);
  });

  test('has the price of the model that Azure says it served', async () => {
    const { result } = await deployed('main', {}, { 'x-ms-served-model': 'gpt-5.4-2026-03-05' });
    expect(result.costUsd).toBeCloseTo(0.0025, 9);
  });

  test('has the facts of the model that the configuration says it is like', async () => {
    const { agent, body } = await deployed('main', { config: { model_info: { main: { like: 'gpt-4o' } } } });
    expect([agent.info.contextWindow, body.reasoning]).toEqual([128_000, undefined]);
  });
});

test('a local model that cannot call tools gets a warning, unless ReAct drives it', async () => {
  const pages = { '/props': { chat_template_caps: { supports_tools: false } } };
  const { project } = await setup([], { provider: 'llamacpp', pages });
  const warnings = async (toolFormat) => (await embed(project, { model: 'm', toolFormat })).agent.info.warnings;
  expect(await warnings('native')).toEqual([expect.stringContaining('--tool-format react')]);
  expect(await warnings('react')).toEqual([]);
});

describe("a local server's context size", () => {
  test.each([
    ['llamacpp', { '/v1/models': { data: [{ id: 'file.gguf', meta: { n_ctx: 24_000 } }] } }],
    ['llamacpp', { '/props': { default_generation_settings: { n_ctx: 24_000 } } }],
    [
      'vllm',
      {
        '/v1/models': {
          data: [
            { id: 'other', max_model_len: 99 },
            { id: 'm', max_model_len: 24_000 },
          ],
        },
      },
    ],
    ['lmstudio', { '/api/v0/models': { data: [{ id: 'm', loaded_context_length: 24_000 }] } }],
    ['ollama', { '/api/ps': { models: [{ name: 'm:latest', context_length: 24_000 }] } }],
  ])('is read from %s: %j', async (provider, pages) => {
    const { agent } = await promptOnce(['ok'], { provider, pages, options: { model: 'm' } });
    expect(agent.info.contextWindow).toBe(24_000);
  });

  test('is read once Ollama has loaded the model, in time to compact', async () => {
    const pages = { '/api/ps': { models: [] } };
    const script = (n) => {
      pages['/api/ps'].models = [{ name: 'm', context_length: 8000 }];
      return n < 8 ? bash(`seq ${n}000 ${n}999`) : 'ok';
    };
    const options = { model: 'm' };
    const { result, server } = await promptOnce(script, { provider: 'ollama', pages, options, window: 8000 });
    expect([result.text, server.overflows]).toEqual(['ok', 0]);
  });
});
