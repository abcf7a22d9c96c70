import { bash, promptOnce } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const TWO_STEPS = [{ thinking: 'hm', ...bash('true') }, 'ok'];
const refuse = (message, more = {}) => ({ status: 400, error: { message, ...more } });

describe('a refused field', () => {
  test('an unverified organisation goes on without summaries, and is told once', async () => {
    const { result, bodies, server, notices } = await promptOnce(TWO_STEPS, { provider: 'openai', unverified: true });
    expect([result.text, server.turnedDown, bodies[1].reasoning]).toEqual(['ok', 1, { effort: 'medium' }]);
    expect(notices).toEqual([expect.stringMatching(/leaves out reasoning.summary.*must be verified/)]);
  });

  test('what was learned outlasts a change of model and back', async () => {
    const { agent, server } = await promptOnce(() => 'ok', { provider: 'openai', unverified: true });
    await agent.send({ type: 'set_model', model: 'gpt-4o' });
    await agent.send({ type: 'set_model', model: 'gpt-6.2-sol' });
    await agent.prompt('again');
    expect(server.turnedDown).toBe(1);
  });

  test.each([
    ['anthropic', ['cache_control', 'output_config']],
    ['openai', ['prompt_cache_key', 'include', 'store']],
    ['zai', ['stream_options', 'tool_stream', 'thinking']],
  ])('a gateway for %s that knows none of %j still works', async (provider, unknownFields) => {
    const { result, server, notices } = await promptOnce([bash('true'), 'ok'], { provider, unknownFields });
    expect([result.text, server.turnedDown, notices.length]).toEqual([
      'ok',
      unknownFields.length,
      unknownFields.length,
    ]);
  });

  test('a field of each tool is left out of all of them', async () => {
    const refusal = refuse('tools.0.custom.eager_input_streaming: Extra inputs are not permitted');
    const { bodies } = await promptOnce([refusal, 'ok']);
    expect(bodies.map((body) => JSON.stringify(body).includes('eager_input'))).toEqual([true, false]);
  });

  test('the limit on the reply goes under its other name', async () => {
    const options = { provider: 'cerebras', unknownFields: ['max_completion_tokens'] };
    const { body, notices } = await promptOnce(['ok'], options);
    expect([body.max_tokens, notices]).toEqual([32_000, [expect.stringContaining('sends max_tokens in its place')]]);
  });

  test('a temperature that a model refuses is left out', async () => {
    const entry = { model: 'unheard-of', temperature: 0.2 };
    const { result, notices } = await promptOnce(['ok'], { provider: 'vllm', entry, unknownFields: ['temperature'] });
    expect([result.text, notices]).toEqual(['ok', [expect.stringContaining('leaves out temperature')]]);
  });

  test('an effort that a model lacks becomes the nearest that it names', async () => {
    const refusal = refuse("No support here for effort 'xhigh'; it is unsupported. Supported levels: low, high, max.");
    const { bodies } = await promptOnce([refusal, 'ok'], { entry: { reasoning_effort: 'xhigh' } });
    expect(bodies.map(({ output_config }) => output_config.effort)).toEqual(['xhigh', 'max']);
  });

  test('a rare effort that is refused without a list becomes a common one', async () => {
    const refusal = refuse('Invalid value for `reasoning_effort`');
    const { bodies } = await promptOnce([refusal, 'ok'], { provider: 'ollama', options: { effort: 'max' } });
    expect(bodies.map(({ reasoning_effort }) => reasoning_effort)).toEqual(['max', 'high']);
  });

  test.each([
    "messages.1.content.0.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'",
    "Invalid 'messages[2].tool_calls[0].id': string too long.",
    'Tool call id was odd.id:1 but must be a-z, A-Z, 0-9, with a length of 9.',
  ])('a gateway that refuses its own call id gets a plain one: %s', async (message) => {
    const odd = { calls: [{ id: 'odd.id:1', name: 'bash', input: { command: 'true' } }] };
    const { result, bodies } = await promptOnce([odd, refuse(message), 'ok'], { provider: 'together' });
    expect([result.text, bodies[2].messages.at(-1).tool_call_id]).toEqual(['ok', 'call00000']);
  });

  test('a refusal that adapting does not end is shown', async () => {
    const refusal = refuse("Unsupported parameter: 'store'.", { param: 'store' });
    const { result, bodies } = await promptOnce(() => refusal, { provider: 'openai' });
    expect([result.text, bodies.length]).toEqual(["HTTP 400: Unsupported parameter: 'store'.", 2]);
  });
});

describe('a refused size', () => {
  const freeTier = { provider: 'groq', tokensPerMinute: 8000 };

  test('requests are fitted to an allowance for each minute', async () => {
    const { result, server, bodies, notices } = await promptOnce(TWO_STEPS, freeTier);
    expect([result.text, server.turnedDown, bodies[1].max_completion_tokens]).toEqual(['ok', 1, 2000]);
    expect(notices).toEqual([expect.stringContaining('at most 2000 tokens')]);
  });

  test('a growing conversation is kept within that allowance', async () => {
    const script = (n) => (n < 12 ? bash(`seq ${n}000 ${n}500`) : 'ok');
    // With a window, the server reports the true size of each request.
    const { result, server, events } = await promptOnce(script, { ...freeTier, window: 131_072 });
    expect([result.text, server.turnedDown]).toEqual(['ok', 1]);
    expect(events.some(({ type }) => type === 'compaction')).toBe(true);
  });

  test('a long prompt gets what room is left for its reply', async () => {
    const files = { 'AGENTS.md': 'Be brief. '.repeat(1900) };
    const { result, body } = await promptOnce(['ok'], { ...freeTier, files });
    expect(result.text).toBe('ok');
    expect(body.max_completion_tokens).toBeLessThan(2000);
  });

  test('a prompt that is larger than the allowance fails at once, with advice', async () => {
    const { result, server, retries } = await promptOnce([], { provider: 'groq', tokensPerMinute: 500 });
    expect([result.status, server.turnedDown, retries]).toEqual(['failed', 1, []]);
    expect(result.text).toContain("Your groq account's limits");
  });

  test('an allowance for output alone limits the reply, and not the conversation', async () => {
    const message = 'Request too large on output tokens per minute: Limit 1000, Requested 32000.';
    const { agent, bodies } = await promptOnce([{ status: 429, error: { message } }, 'ok'], { provider: 'groq' });
    expect([bodies[1].max_completion_tokens, agent.info.contextWindow]).toEqual([1000, 131_072]);
  });

  test('a lower limit on replies is kept to from then on', async () => {
    const refusal = refuse('max_tokens must be less than or equal to 4096');
    const { bodies } = await promptOnce([refusal, ...TWO_STEPS], { provider: 'together' });
    expect(bodies.map(({ max_tokens }) => max_tokens)).toEqual([32_000, 4096, 4096]);
  });

  test('a window that is smaller than the room asked for the reply needs no compaction', async () => {
    const refusal = refuse('The maximum context length is 16000 tokens. However, you requested 34000 tokens.');
    const { result, bodies } = await promptOnce([refusal, 'ok'], { provider: 'together' });
    expect([result.text, bodies[1].max_tokens]).toEqual(['ok', 4000]);
  });
});

test.each([
  [{ message: 'Quota exceeded for metric: free_tier_requests, limit: 0' }],
  [{ message: 'Quota exceeded', details: [{ quotaId: 'RequestsPerDayPerProject' }, { retryDelay: '9s' }] }],
])('a rate limit that waiting cannot heal fails at once, with advice: %j', async (error) => {
  const { result, bodies } = await promptOnce(() => ({ status: 429, error }), { provider: 'google' });
  expect([result.status, bodies.length]).toEqual(['failed', 1]);
  expect(result.text).toContain('choose another model');
});

test('a model without tool calling gets the way to drive it', async () => {
  const { result } = await promptOnce([refuse('small:1b does not support tools')], { provider: 'ollama' });
  expect(result.text).toContain('--tool-format react');
});
