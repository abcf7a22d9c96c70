import { existsSync } from 'node:fs';
import { promptOnce as ask, bash, call, embed, FAKE_KEY, PNG, setup, WIRES } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';
import { costOf } from '../config/catalog.ts';
import { PROVIDERS } from '../config/services.ts';

const SOON = { 'retry-after-ms': '1' };
const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });

describe('every provider', () => {
  test.each(Object.keys(PROVIDERS))('%s runs a tool with its default model', async (provider) => {
    const model = PROVIDERS[provider].model ?? 'loaded';
    const { result, server } = await ask([{ thinking: 'hm', ...bash('echo hi') }, 'ok'], { provider, models: [model] });
    expect([result.text, server.toolResults, server.requests[0].headers.authorization]).toEqual([
      'ok',
      ['hi'],
      `Bearer ${FAKE_KEY}`,
    ]);
  });

  test("the SDKs' variables reach only their own provider", async () => {
    const env = {
      OPENAI_API_KEY: 'private-key',
      OPENAI_ORG_ID: 'private-org',
      OPENAI_PROJECT_ID: 'private-project',
      OPENAI_CUSTOM_HEADERS: 'X-Team: private-team',
      ANTHROPIC_CUSTOM_HEADERS: 'X-Other: private-other',
      ANTHROPIC_AUTH_TOKEN: 'private-token',
    };
    for (const entry of [{}, { api: 'anthropic' }, { api: 'responses' }]) {
      const options = { provider: 'ollama' };
      const { server } = await ask(['ok'], { provider: 'ollama', entry, options, env: { ...env, OLLAMA_API_KEY: '' } });
      expect(JSON.stringify(server.requests[0].headers)).not.toContain('private');
    }
    const { server } = await ask(['ok'], { provider: 'openai', env, options: { provider: 'openai' } });
    expect(server.requests[0].headers).toMatchObject({
      'openai-organization': 'private-org',
      'x-team': 'private-team',
    });
  });

  test.each(WIRES)('a character split across packets arrives whole, on %s', async (provider) => {
    const { result, events } = await ask([{ text: '漢'.repeat(30), bytesPerWrite: 17 }], { provider });
    expect(result.text).toBe('漢'.repeat(30));
    expect(events.flatMap((event) => (event.type === 'text_delta' ? event.text : [])).join('')).toBe(result.text);
  });

  test('a model without vision gets a note in place of an image', async () => {
    const { server } = await ask([call('read_file', { path: 'x.png' }), 'ok'], {
      provider: 'groq',
      files: { 'x.png': PNG },
    });
    expect(server.toolResults[0]).toContain('reads only text');
  });
});

describe('requests', () => {
  test('caching is asked for in the way of each service', async () => {
    expect((await ask(['ok'])).body).toMatchObject({ cache_control: {}, system: [{ cache_control: {} }] });
    expect((await ask(['ok'], { provider: 'openrouter' })).body.cache_control).toEqual({ type: 'ephemeral' });
    const { body, result } = await ask(['ok'], { provider: 'openai' });
    expect(body).toMatchObject({ store: false, prompt_cache_key: result.sessionId });
  });

  test.each([
    ['claude-sonnet-5-6', { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } }],
    ['claude-haiku-4-5', { thinking: { type: 'enabled', budget_tokens: 16_384 } }],
  ])('reasoning_effort on %s', async (model, expected) => {
    expect((await ask(['ok'], { entry: { model, reasoning_effort: 'high' } })).body).toMatchObject(expected);
  });

  test("a server's objection to a field of the user's own is shown", async () => {
    const entry = { model: 'm', extra_body: { store: true } };
    const { result, server } = await ask(['ok'], { provider: 'openai_compatible', entry });
    expect(result.text).toBe(`HTTP 400: ${server.refusals.pop()}`);
  });

  test('the configuration can add a field and remove one', async () => {
    const provider = 'openai_compatible';
    const { body } = await ask(['ok'], {
      provider,
      entry: { model: 'm', max_tokens: 99, extra_body: { stream_options: null, seed: 1 } },
    });
    expect(Object.keys(body).sort()).toEqual(['max_tokens', 'messages', 'model', 'seed', 'stream', 'tools']);
  });
});

describe('odd streams', () => {
  test('calls count by their presence, not by the finish reason', async () => {
    const { result, server } = await ask(
      [
        { ...bash('echo hi'), stop: 'stop' },
        { text: 'ok', stop: 'tool_calls' },
      ],
      { provider: 'together' },
    );
    expect([result.text, server.toolResults]).toEqual(['ok', ['hi']]);
  });

  const piece = (fields, name, args) => ({ ...fields, function: { name, arguments: args } });
  const [A, B] = ['{"command":"echo a"}', '{"command":"echo b"}'];
  test.each([
    ['no index', [piece({ id: 'x' }, 'bash', ''), piece({}, undefined, A), piece({ id: 'y' }, 'bash', B)]],
    ['no index and no id', [piece({}, 'bash', A), piece({}, 'bash', B)]],
    ['a shared index', [piece({ index: 0, id: 'x' }, 'bash', A), piece({ index: 0, id: 'y' }, 'bash', B)]],
    ['a shared index and id', [piece({ index: 0, id: 'x' }, 'bash', A), piece({ index: 0, id: 'x' }, 'bash', B)]],
    [
      'interleaved pieces',
      [
        piece({ index: 0, id: 'x' }, 'bash', ''),
        piece({ index: 1, id: 'y' }, 'bash', ''),
        piece({ index: 0, id: '' }, '', A),
        piece({ index: 1, id: '' }, '', B),
      ],
    ],
    [
      'the name in every piece',
      [
        piece({ index: 0, id: 'x' }, 'bash', A.slice(0, 5)),
        piece({ index: 0, id: 'x' }, 'bash', A.slice(5)),
        piece({ index: 1, id: 'y' }, 'bash', JSON.parse(B)),
      ],
    ],
  ])('calls stay apart with %s, and with ids reused across steps', async (_, pieces) => {
    const reply = { events: [{ choices: [] }, ...pieces.map((part) => chunk({ tool_calls: [part] })), '[DONE]'] };
    const { server } = await ask([reply, reply, 'ok'], { provider: 'together' });
    expect(server.toolResults).toEqual(['a', 'b', 'a', 'b']);
  });

  test('a translating proxy that needs no key, reuses an index and mislabels reasoning', async () => {
    const start = (content_block) => ({ type: 'content_block_start', index: 0, content_block });
    const delta = (fields) => ({ type: 'content_block_delta', index: 0, delta: fields });
    const events = [
      { type: 'message_start', message: { usage: { input_tokens: 0, output_tokens: 0 } } },
      start({ type: 'text', text: '' }),
      delta({ type: 'thinking_delta', thinking: 'hm' }),
      delta({ type: 'text_delta', text: 'Running.' }),
      start({ type: 'tool_use', id: 'call_1', name: 'bash', input: {} }),
      delta({ type: 'input_json_delta', partial_json: A }),
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 3 } },
      { type: 'message_stop' },
    ];
    const { server, body } = await ask([{ events }, 'ok'], { env: { ANTHROPIC_API_KEY: '' } });
    expect(server.requests[1].body.messages[1].content.map(({ type }) => type)).toEqual(['text', 'tool_use']);
    expect([server.toolResults, body.thinking]).toEqual([['a'], undefined]);
  });

  test.each(WIRES)('a finished reply counts even if its stream stays open, on %s', async (provider) => {
    const { result, retries } = await ask([{ text: 'ok', fault: 'hold' }], { provider });
    expect([result.text, result.usage.output, retries]).toEqual(['ok', 10, []]);
  });
});

describe.each(WIRES)('retries on %s', (provider) => {
  test.each(['cut', 'close', 'error', 'stall', 'pings'])('after "%s", nothing is said or run twice', async (fault) => {
    const reply = { text: 'Once.', ...bash('echo >> runs') };
    const { result, retries, project, server } = await ask([{ ...reply, fault }, reply, 'ok'], {
      provider,
      entry: { timeout: 1 },
    });
    expect([result.status, retries.length, project.read('runs')]).toEqual(['done', 1, '\n']);
    expect(JSON.stringify(server.requests[2].body).match(/Once\./g)).toHaveLength(1);
  });

  test('an error in a successful JSON response is an error', async () => {
    const { result, retries } = await ask([{ status: 200, error: { message: 'upstream died' } }, 'ok'], { provider });
    expect([result.text, retries[0].reason]).toEqual(['ok', 'upstream died']);
  });

  test('a spent quota fails at once, and endless errors stop at the cap', async () => {
    const quota = await ask([{ status: 429, error: { type: 'insufficient_quota', message: 'No credit' } }], {
      provider,
    });
    expect([quota.result.text, quota.server.requests.length]).toEqual(['HTTP 429: No credit', 1]);
    const endless = await ask(() => ({ status: 500, headers: SOON }), { provider, entry: { max_retries: 3 } });
    expect([endless.result.text, endless.server.requests.length]).toEqual([
      'Gave up after 4 attempts. HTTP 500: scripted 500',
      4,
    ]);
  });
});

test('a kept-alive socket that the server has dropped costs no retry', async () => {
  const { result, retries } = await ask([bash('true'), { fault: 'reset' }, 'ok']);
  expect([result.text, retries]).toEqual(['ok', []]);
});

describe('waiting', () => {
  test('retry-after is announced and honoured, unless it is absurd', async () => {
    const { retries, server } = await ask([{ status: 429, headers: { 'retry-after': '2' } }, 'ok']);
    expect(retries).toMatchObject([{ attempt: 1, delayMs: 2000 }]);
    expect(server.requests[1].at - server.requests[0].at).toBeGreaterThan(1990);
    const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();
    expect((await ask([{ status: 429, headers: { 'retry-after': tomorrow } }])).result.text).toContain('1440 minutes');
  });

  test.each([
    ['a silent stream', { fault: 'pings', text: 'a' }, 'text_delta'],
    ['a missing first byte', { delayMs: 60_000 }, 'step_start'],
    ['a backoff', { status: 429, headers: { 'retry-after': '300' } }, 'retry'],
  ])('an interruption ends %s', async (_, reply, cue) => {
    const { project, server } = await setup([reply]);
    const { agent, events } = await embed(project);
    const turn = agent.prompt('go');
    await vi.waitUntil(() => server.requests.length && events.some(({ type }) => type === cue), 20_000);
    agent.interrupt();
    expect((await turn).status).toBe('interrupted');
  });

  test('the configured timeout governs the first byte', async () => {
    const slow = { text: 'ok', delayMs: 700 };
    const silent = { delayMs: 60_000 };
    expect((await ask([silent], { entry: { timeout: 0.2, max_retries: 0 } })).result.text).toContain(
      'nothing for 0.2 s',
    );
    expect((await ask([slow], { entry: { timeout: 20 } })).result.text).toBe('ok');
  });
});

describe('errors', () => {
  test('an unknown model gets the name of a working one', async () => {
    expect((await ask([], { options: { model: 'claude-x' }, models: ['claude-sonnet-5-6'] })).result.text).toContain(
      '--model claude-sonnet-5-6',
    );
    expect((await ask([], { provider: 'ollama', models: ['qwen3:8b'] })).result.text).toContain('--model qwen3:8b');
  });

  test.each([
    ['openai', { status: 404, body: 'Not Found' }, '--provider openai_compatible'],
    ['anthropic', { status: 401 }, 'ANTHROPIC_API_KEY'],
    ['anthropic', { status: 307, headers: { location: '/elsewhere' } }, 'redirects to /elsewhere'],
    ['groq', { status: 200, body: '<html>', headers: { 'content-type': 'text/html' } }, 'a web page'],
    ['anthropic', { ...bash('touch ran'), stop: 'model_context_window_exceeded' }, 'context window'],
  ])('%s fails at once on %j, and says what to do', async (provider, reply, advice) => {
    const { result, retries, project } = await ask([reply], { provider });
    expect([result.status, retries, existsSync(project.path('ran'))]).toEqual(['failed', [], false]);
    expect(result.text).toContain(advice);
  });

  test('a server that is not running is given up on quickly', async () => {
    const { server, project } = await setup([]);
    server.close();
    const { text } = await (await embed(project)).agent.prompt('go');
    expect(text).toMatch(/3 attempts.*ECONNREFUSED.*Check that a server is running/s);
  });
});

describe('cost', () => {
  const usage = { input: 1000, output: 100, cacheRead: 10_000, cacheWrite: 2000 };

  test.each(['anthropic', 'openai', 'openrouter'])('counts each kind of token once, on %s', async (provider) => {
    const { result } = await ask(
      [
        { ...bash('true'), usage },
        { text: 'ok', usage },
      ],
      { provider },
    );
    expect(result.usage).toEqual({ input: 2000, output: 200, cacheRead: 20_000, cacheWrite: 4000 });
    expect(result.costUsd).toBeCloseTo(2 * (0.002 + 0.001 + 0.001 + 0.005), 9);
  });

  test('is null for an unknown model, until the configuration gives a price', async () => {
    const { project } = await setup(() => ({ text: 'ok', usage }), { provider: 'novita' });
    expect((await (await embed(project)).agent.prompt('go')).costUsd).toBeNull();
    await expect(embed(project, { maxCost: 1 })).rejects.toThrow('needs a price');
    project.configure({ model_info: { 'zai-org/glm-5.2': { price: { input: 1, output: 10 } } } });
    expect((await (await embed(project)).agent.prompt('go')).costUsd).toBeCloseTo(0.014, 9);
  });

  test("takes the service's own figure, and the long-prompt price", async () => {
    const events = [chunk({ content: 'ok' }, 'stop'), { usage: { prompt_tokens: 1, completion_tokens: 1, cost: 0.5 } }];
    expect((await ask([{ events }], { provider: 'openrouter' })).result.costUsd).toBe(0.5);
    const info = { price: { input: 1, output: 1 }, long_price: { above: 12_999, input: 2, output: 2 } };
    expect(costOf(info, usage)).toBeCloseTo(0.0262, 9);
  });
});
