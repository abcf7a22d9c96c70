import type { Json } from '../script.ts';
import {
  argumentsOf,
  checkArguments,
  type Exchange,
  pieces,
  refuseFields,
  refuseIf,
  sign,
  textIn,
  usageOf,
  type Wire,
} from './wire.ts';

const MODERN_LIMIT = ['openai', 'openrouter', 'groq'];
const SAYS_REASONING = ['openrouter', 'groq', 'ollama', 'vllm', 'together'];
const SKIP = 'skip_thought_signature_validator';

/** Each service's rule for reasoning that comes back. */
function checkReplay(message: Json, { service, issued, body }: Exchange): void {
  const [first] = message.tool_calls ?? [];
  const thinking = issued.get(body.model + first?.id);
  if (service === 'groq' || service === 'openai') refuseFields(message, ['reasoning_content', 'reasoning_details']);
  if (service === 'deepseek') {
    const wrong = !['', thinking ?? ''].includes(message.reasoning_content);
    refuseIf(wrong, 'The reasoning_content in the thinking mode must be passed back to the API.');
  }
  if (service === 'openrouter' && thinking) {
    const [detail, ...more] = message.reasoning_details ?? [];
    refuseIf(
      more.length || detail?.text !== thinking || detail.signature !== sign(thinking),
      'Invalid reasoning_details.',
    );
  }
  if (service === 'google' && first) {
    const signature = first.extra_content?.google.thought_signature;
    refuseIf(
      signature !== (thinking === undefined ? SKIP : sign(thinking)),
      'Function call is missing a thought_signature.',
    );
  } else {
    refuseIf(first?.extra_content, "Unknown parameter: 'extra_content'.");
  }
}

export const chat: Wire = {
  check(exchange) {
    const { body, service } = exchange;
    if (service !== 'openai') refuseFields(body, ['store', 'prompt_cache_key']);
    if (!MODERN_LIMIT.includes(service)) refuseFields(body, ['max_completion_tokens']);
    if (/^gpt-[5-9]/.test(body.model)) refuseFields(body, ['max_tokens', 'temperature', 'top_p', 'stop', 'n']);
    if (/claude/.test(body.model)) refuseFields(body, ['temperature', 'top_p', 'top_k']);
    for (const tool of body.tools ?? []) refuseIf(!tool.function?.name || 'strict' in tool.function, 'Invalid tool.');

    let open: string[] = [];
    const seen = new Set<string>();
    for (const message of body.messages) {
      refuseIf(!['system', 'user', 'assistant', 'tool'].includes(message.role), `Unknown role: ${message.role}.`);
      refuseIf(
        !message.tool_calls?.length && !textIn(message.content ?? '').trim(),
        'Message content must not be empty.',
      );
      if (message.role === 'tool') {
        refuseIf(
          !open.includes(message.tool_call_id),
          "A 'tool' message must answer a preceding message with 'tool_calls'.",
        );
        refuseIf(typeof message.content !== 'string', 'Tool content must be a string.');
        open = open.filter((id) => id !== message.tool_call_id);
        continue;
      }
      refuseIf(open.length, `The following tool_call_ids did not have response messages: ${open}`);
      if (message.role !== 'assistant') continue;
      refuseIf(Array.isArray(message.content) || message.tool_calls?.length === 0, 'Invalid assistant message.');
      checkReplay(message, exchange);
      for (const { id, function: fn } of message.tool_calls ?? []) {
        refuseIf(
          !id || id.length > 40 || seen.has(id) || !/^[\w-]{1,64}$/.test(fn.name),
          'Invalid tool call id or name.',
        );
        checkArguments(fn.arguments);
        open.push(id);
        seen.add(id);
      }
    }
    refuseIf(open.length, `The following tool_call_ids did not have response messages: ${open}`);
  },

  events(reply, { body, serial, service, issued }) {
    const { thinking = '', calls = [] } = reply;
    const chunk = (delta: object, finish_reason: string | null = null) => ({
      choices: [{ index: 0, delta, finish_reason }],
    });
    const detail = (fields: object) =>
      service === 'openrouter' && { reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] };
    const field = SAYS_REASONING.includes(service) ? 'reasoning' : 'reasoning_content';
    const deltas: object[] = [{ role: 'assistant', content: '' }];
    if (thinking && service !== 'google') {
      deltas.push(...pieces(thinking).map((text) => ({ [field]: text, ...detail({ text }) })), {
        ...detail({ signature: sign(thinking) }),
      });
    }
    deltas.push(...pieces(reply.text).map((content) => ({ content })));
    for (const [index, call] of calls.entries()) {
      const [id, name, json] = [call.id ?? `call_${serial}_${index}`, call.name, argumentsOf(call)];
      issued.set(body.model + id, thinking);
      // Gemini sends each call whole and without an index, and signs only the first.
      const extra_content = index ? undefined : { google: { thought_signature: sign(thinking) } };
      const parts =
        service === 'google'
          ? [{ id, type: 'function', function: { name, arguments: json }, extra_content }]
          : [
              { index, id, type: 'function', function: { name, arguments: '' } },
              ...pieces(json).map((piece) => ({ index, function: { arguments: piece } })),
            ];
      deltas.push(...parts.map((part) => ({ tool_calls: [part] })));
    }

    const { input, output, cacheRead, cacheWrite } = usageOf(reply);
    const cached =
      service === 'deepseek'
        ? { prompt_cache_hit_tokens: cacheRead }
        : { prompt_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite } };
    const usage = { prompt_tokens: input + cacheRead + cacheWrite, completion_tokens: output, ...cached };
    const usual = calls.length && service !== 'google' ? 'tool_calls' : 'stop';
    return {
      content: deltas.map((delta) => chunk(delta)),
      closing: [
        chunk({}, reply.stop === 'refusal' ? 'content_filter' : (reply.stop ?? usual)),
        ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
        '[DONE]',
      ],
    };
  },

  frame: (event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
  ping: ': still working\n\n',
  errorEvent: { error: { code: 502, message: 'Overloaded' } },
  toolResults: ({ messages }) => messages.flatMap((message: Json) => (message.role === 'tool' ? message.content : [])),
};
