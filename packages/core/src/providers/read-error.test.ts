import { expect, test } from 'vitest';
import { reportedError } from './read-error.ts';

const refusal = (message, more = {}, status = 400) => reportedError({ error: { message, ...more } }, status);

test.each([
  ['transient', 529, { error: { type: 'overloaded_error', message: 'Overloaded' } }],
  ['transient', 429, { error: { message: 'Rate limit reached: reduce the length of the messages' } }],
  ['transient', undefined, { error: { code: 'server_is_overloaded', message: 'busy' } }],
  ['transient', 502, '<html>Bad gateway</html>'],
  ['transient', 400, { message: 'ThrottlingException: Too many tokens, slow down' }],
  ['fatal', 429, { error: { message: 'Limit', details: { error_code: 'enforced_spend_limit_reached' } } }],
  ['fatal', 429, { error: { code: '1113', message: 'Insufficient balance' } }],
  ['fatal', 402, { error: { message: 'Insufficient credits' } }],
  ['fatal', 413, { error: { message: 'Request too large on tokens per minute (TPM)', code: 'rate_limit_exceeded' } }],
  ['auth', 400, [{ error: { code: 400, message: 'API key not valid', details: [{ reason: 'API_KEY_INVALID' }] } }]],
  ['auth', 400, { code: 'Client specified an invalid argument', error: 'Incorrect API key provided: xa***' }],
  ['overflow', 400, { error: { message: 'prompt is too long: 9 tokens > 8 maximum' } }],
  ['overflow', 400, { error: { message: 'request (6020 tokens) exceeds the available context size (4096 tokens)' } }],
  ['overflow', 400, [{ error: { message: 'The input token count (9) exceeds the maximum number' } }]],
  ['overflow', undefined, { code: 'context_length_exceeded', message: 'Too long' }],
  ['model', 404, { error: "model 'x' not found" }],
  ['model', 403, { error: { code: 'model_not_found', message: 'This project has no access to x' } }],
  ['invalid', 400, { error: { message: 'Unsupported parameter' } }],
  ['invalid', 404, { error: { message: 'No endpoints found that support tool use' } }],
  ['bad_call', 500, { error: { message: "error parsing tool call: raw='{'" } }],
])('%s: %s %j', (kind, status, body) => {
  expect(reportedError(body, status).kind).toBe(kind);
});

test.each([
  ['prompt is too long: 70001 tokens > 70000 maximum', 70_000],
  ['input length and `max_tokens` exceed context limit: 69000 + 4000 > 70000', 70_000],
  ['prompt too long; exceeded max context length by 1500 tokens', undefined],
  ['the input length exceeds the context length', undefined],
  ['Messages have 70001 tokens, which exceeds the max limit of 70000 tokens.', 70_000],
  ["This model's maximum prompt length is 70000 but the request contains 70001 tokens.", 70_000],
  ['Prompt exceeds max length', undefined],
  ['Your request exceeded model token limit: 70000 (requested: 70001)', 70_000],
  ['litellm.ContextWindowExceededError: too large for this deployment', undefined],
  ["Input length (70001) exceeds model's maximum context length (70000).", 70_000],
  ['Input length 70001 exceeds the maximum allowed input length of 70,000 tokens.', 70_000],
  ['The input token count (70001) exceeds the maximum number of tokens allowed (70000).', 70_000],
  ['Prompt contains 70001 tokens, too large for model with 70000 maximum context length', 70_000],
  ['Prompt has 70001 tokens, but the configured context size is 70000 tokens', 70_000],
  ['prompt token count of 70001 exceeds the limit of 70000', 70_000],
  ['Range of input length should be [1, 70000]', 70_000],
  ['invalid params, context window exceeds limit', undefined],
  ['Input is too long for requested model.', undefined],
])('"%s" is an overflow, with the limit %s', (message, limit) => {
  const { kind, facts } = refusal(message);
  expect([kind, facts.tokenLimit]).toEqual(['overflow', limit]);
});

test.each([
  'max_tokens: 32000 > 9000, which is the maximum allowed number of output tokens',
  'max_tokens is too large: 32000. This model supports at most 9000 completion tokens.',
  '`max_completion_tokens` must be less than or equal to `9000`, the maximum value is less than the `context_window`',
  'Invalid max_tokens value, the valid range of max_tokens is [1, 9000]',
  'This request needs more credits, or fewer max_tokens. You requested up to 32000 tokens, but can only afford 9000.',
])('"%s" limits the reply', (message) => {
  expect(refusal(message).facts.outputLimit).toBe(9000);
});

test.each([
  ['Unrecognized request argument supplied: stream_options', 'stream_options'],
  ['tools.0.custom.eager_input_streaming: Extra inputs are not permitted', 'eager_input_streaming'],
  ['Invalid JSON payload received. Unknown name "plugins": Cannot find field.', 'plugins'],
  ["'messages.2' : property 'reasoning' is unsupported", 'reasoning'],
  ['"small:1b" does not support thinking', 'reasoning_effort'],
  ['Encrypted content is not supported with this model.', 'include'],
])('"%s" names the field %s', (message, field) => {
  expect(refusal(message).facts.fields).toContain(field);
});

test("a validator's list of problems names the field", () => {
  const detail = [{ loc: ['body', 'stream_options'], msg: 'Extra inputs are not permitted' }];
  const { message, facts } = reportedError({ object: 'error', message: { detail } }, 422);
  expect([message, facts.fields[0]]).toEqual([
    'HTTP 422: body.stream_options: Extra inputs are not permitted',
    'stream_options',
  ]);
});

test.each([
  ['That file is not supported. Please include a PDF, or stop and store it.', ['include', 'stop', 'store']],
  ['messages.1.content.0: Invalid `signature` in `thinking` block', ['thinking']],
  ['The reasoning_content in the thinking mode must be passed back to the API.', ['thinking', 'reasoning_content']],
])('"%s" refuses no field', (message, fields) => {
  expect(refusal(message).facts.fields.filter((field) => fields.includes(field))).toEqual([]);
});

test.each([
  [[{ error: { code: 429, message: 'Quota exceeded', details: [{ retryDelay: '49s' }] } }], 49_000],
  [{ error: { message: 'Rate limit reached. Please try again in 1m2.5s.' } }, 62_500],
  [{ error: { message: 'Rate limit reached. Please try again in 250ms.' } }, 250],
  [{ error: { message: 'Rate limit reached. Please retry after 7 seconds.' } }, 7000],
])('the wait is read from %j', (body, retryAfterMs) => {
  expect(reportedError(body, 429).facts).toMatchObject({ retryAfterMs, rateLimited: true });
});
