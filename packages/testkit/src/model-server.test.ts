import { expect, test } from 'vitest';
import { modelServer } from './vitest.ts';

const user = (content) => ({ role: 'user', content });
const assistant = (content, more?) => ({ role: 'assistant', content, ...more });
const use = { type: 'tool_use', id: 'a', name: 'bash', input: {} };
const chatCall = { tool_calls: [{ id: 'a', function: { name: 'bash', arguments: '{}' } }] };
const VALID = {
  '/v1/messages': { model: 'claude-sonnet-5-6', max_tokens: 9, messages: [user('hi')] },
  '/responses': { model: 'gpt-6.2-sol', input: [user('hi')] },
  '/chat/completions': { model: 'm', messages: [user('hi')] },
};

test.each([
  ['/v1/messages', { temperature: 1 }, 'temperature'],
  ['/v1/messages', { thinking: { type: 'disabled' } }, 'thinking.type'],
  ['/responses', { reasoning: { effort: 'none' } }, 'Supported values'],
  ['/chat/completions', { reasoning_effort: 'low', extra_body: { google: { thinking_config: {} } } }, 'found both'],
  ['/v1/messages', { messages: [user(' ')] }, 'non-whitespace'],
  ['/v1/messages', { messages: [user('\ud83d')] }, 'lone surrogate'],
  ['/v1/messages', { messages: [user('hi'), assistant('so')] }, 'prefill'],
  ['/v1/messages', { messages: [user('hi'), assistant([use]), user('next')] }, 'ids differ'],
  ['/v1/messages', { messages: [user([{ type: 'tool_result', tool_use_id: 'a', content: 'x' }])] }, 'ids differ'],
  [
    '/v1/messages',
    {
      messages: [
        user('hi'),
        assistant([
          { type: 'thinking', thinking: 'x', signature: 'y' },
          { type: 'text', text: 'z' },
        ]),
        user('hi'),
      ],
    },
    'different conversation',
  ],
  ['/responses', { top_p: 1 }, 'top_p'],
  ['/responses', { input: [{ type: 'reasoning', id: 'rs_1' }] }, 'not persisted'],
  ['/responses', { input: [{ type: 'function_call', call_id: 'a', arguments: '{}' }] }, 'No tool output'],
  ['/chat/completions', { store: false }, 'store'],
  ['/chat/completions', { messages: [{ role: 'developer', content: 'x' }] }, 'Unknown role'],
  [
    '/chat/completions',
    { messages: [assistant(null, { ...chatCall, reasoning_content: '' }), user('hi')] },
    'did not have response',
  ],
  ['/chat/completions', { messages: [assistant('so'), user('hi')] }, 'reasoning_content'],
])('%s refuses %j', async (path, change, reason) => {
  const server = await modelServer(['ok'], { service: 'deepseek' });
  const post = async (body) => (await fetch(server.url + path, { method: 'POST', body: JSON.stringify(body) })).status;
  expect([await post({ ...VALID[path], ...change }), await post(VALID[path])]).toEqual([400, 200]);
  expect(server.refusals.pop()).toContain(reason);
});
