import type { Json, Reply, ScriptCall } from '../script.ts';
import {
  argumentsOf,
  checkArguments,
  type Exchange,
  pieces,
  refuseFields,
  refuseIf,
  refusesSampling,
  sign,
  textIn,
  usageOf,
  type Wire,
} from './wire.ts';

const KNOWS_MAX_COMPLETION_TOKENS = ['openai', 'openrouter', 'groq', 'cerebras'];
/** The others call the field `reasoning_content`. */
const SAYS_REASONING = ['openrouter', 'groq', 'ollama', 'vllm', 'together', 'cerebras'];
const REFUSES_REASONING_CONTENT = ['openai', 'groq', 'cerebras', 'mistral'];
const NEEDS_REASONING_CONTENT = ['deepseek', 'moonshot'];
const SKIP = 'skip_thought_signature_validator';

const geminiThinking = (body: Json) => body.extra_body?.google?.thinking_config;

function checkFields({ body, service }: Exchange): void {
  if (service !== 'openai') refuseFields(body, ['store', 'prompt_cache_key']);
  if (!KNOWS_MAX_COMPLETION_TOKENS.includes(service)) refuseFields(body, ['max_completion_tokens']);
  if (service === 'mistral') refuseFields(body, ['stream_options']);
  if (/^gpt-[5-9]/.test(body.model)) refuseFields(body, ['max_tokens', 'stop', 'n']);
  if (refusesSampling(body.model)) refuseFields(body, ['temperature', 'top_p', 'top_k']);
  refuseIf(
    body.reasoning_effort && geminiThinking(body),
    'Expected one of either `reasoning_effort` or custom `thinking_config`; found both.',
  );
  for (const tool of body.tools ?? []) refuseIf(!tool.function?.name || 'strict' in tool.function, 'Invalid tool.');
}

/** Each service's rule for reasoning that comes back. */
function checkReplay(message: Json, { service, issued, body }: Exchange): void {
  const [first] = message.tool_calls ?? [];
  const thinking = issued.get(body.model + first?.id);
  if (REFUSES_REASONING_CONTENT.includes(service)) refuseFields(message, ['reasoning_content', 'reasoning_details']);
  if (NEEDS_REASONING_CONTENT.includes(service)) {
    const isRight = first ? ['', thinking ?? ''].includes(message.reasoning_content) : 'reasoning_content' in message;
    refuseIf(!isRight, 'The reasoning_content in the thinking mode must be passed back to the API.');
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

function checkCallId(id: string, { service, issued, body }: Exchange): void {
  if (service === 'mistral') {
    refuseIf(!/^[a-zA-Z\d]{9}$/.test(id), `Tool call id was ${id} but must be nine letters and digits.`);
    return;
  }
  const isOwn = issued.has(body.model + id) || (service === 'moonshot' && /^functions\.\w+:\d+$/.test(id));
  refuseIf(!isOwn && !/^[\w-]{1,40}$/.test(id), 'Invalid tool call id.');
}

function checkMessages(exchange: Exchange): void {
  const isMistral = exchange.service === 'mistral';
  const unanswered = new Set<string>();
  const seen = new Set<string>();
  const requireAnswers = () =>
    refuseIf(unanswered.size, `The following tool_call_ids did not have response messages: ${[...unanswered]}`);
  let previousRole = '';
  for (const message of exchange.body.messages) {
    const { role, content, tool_calls: calls } = message;
    refuseIf(!['system', 'user', 'assistant', 'tool'].includes(role), `Unknown role: ${role}.`);
    refuseIf(!calls?.length && !textIn(content ?? '').trim(), 'Message content must not be empty.');
    refuseIf(isMistral && role === 'user' && previousRole === 'tool', "Unexpected role 'user' after role 'tool'");
    previousRole = role;
    if (role === 'tool') {
      const answersCall = unanswered.delete(message.tool_call_id);
      refuseIf(!answersCall, "A 'tool' message must answer a preceding message with 'tool_calls'.");
      refuseIf(typeof content !== 'string', 'Tool content must be a string.');
      continue;
    }
    requireAnswers();
    if (role !== 'assistant') continue;
    refuseIf((Array.isArray(content) && !isMistral) || calls?.length === 0, 'Invalid assistant message.');
    checkReplay(message, exchange);
    for (const { id, function: called } of calls ?? []) {
      refuseIf(!id || seen.has(id) || !/^[\w-]{1,64}$/.test(called.name), 'Invalid tool call id or name.');
      checkCallId(id, exchange);
      checkArguments(called.arguments);
      unanswered.add(id);
      seen.add(id);
    }
  }
  requireAnswers();
}

function thinkingDeltas(thinking: string, { service, body }: Exchange): object[] {
  if (!thinking) return [];
  if (service === 'google') {
    if (!geminiThinking(body)?.include_thoughts) return [];
    const extra_content = { google: { thought: true } };
    const thoughts = pieces(thinking).map((text, n) => ({ content: n ? text : `<thought>${text}`, extra_content }));
    return [...thoughts, { content: '</thought>' }];
  }
  if (service === 'mistral') {
    return pieces(thinking).map((text) => ({ content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }] }));
  }
  if (service === 'openrouter') {
    const detail = (fields: object) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
    const texts = pieces(thinking).map((text) => ({ reasoning: text, ...detail({ text }) }));
    return [...texts, detail({ signature: sign(thinking) })];
  }
  const field = SAYS_REASONING.includes(service) ? 'reasoning' : 'reasoning_content';
  return pieces(thinking).map((text) => ({ [field]: text }));
}

function newCallId({ name }: ScriptCall, index: number, { service, serial }: Exchange): string {
  if (service === 'moonshot') return `functions.${name}:${index}`;
  if (service === 'mistral') return `${serial}x${index}`.padStart(9, 'm');
  return `call_${serial}_${index}`;
}

function callDeltas({ calls = [], thinking = '' }: Reply, exchange: Exchange): object[] {
  const parts = calls.flatMap((call, index): object[] => {
    const { name, id = newCallId(call, index, exchange) } = call;
    const json = argumentsOf(call);
    exchange.issued.set(exchange.body.model + id, thinking);
    if (exchange.service === 'google') {
      // Gemini sends each call whole and without an index, and signs only the first.
      const extra_content = index ? undefined : { google: { thought_signature: sign(thinking) } };
      return [{ id, type: 'function', function: { name, arguments: json }, extra_content }];
    }
    const opening = { index, id, type: 'function', function: { name, arguments: '' } };
    return [opening, ...pieces(json).map((piece) => ({ index, function: { arguments: piece } }))];
  });
  return parts.map((part) => ({ tool_calls: [part] }));
}

function usageChunks(reply: Reply, { service, body }: Exchange): object[] {
  if (!body.stream_options?.include_usage && service !== 'mistral') return [];
  const { input, output, cacheRead, cacheWrite } = usageOf(reply);
  const prompt = input + cacheRead + cacheWrite;
  const cached =
    service === 'deepseek'
      ? { prompt_cache_hit_tokens: cacheRead }
      : { prompt_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite } };
  // These two count reasoning, here half of the output, only in the total.
  const hidesReasoning = reply.thinking && ['google', 'xai'].includes(service);
  const completion = hidesReasoning ? Math.floor(output / 2) : output;
  const usage = { prompt_tokens: prompt, completion_tokens: completion, total_tokens: prompt + output, ...cached };
  return [service === 'groq' ? { choices: [], x_groq: { usage } } : { choices: [], usage }];
}

const chunk = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
});

export const chat: Wire = {
  check(exchange) {
    checkFields(exchange);
    checkMessages(exchange);
  },

  events(reply, exchange) {
    const deltas = [
      { role: 'assistant', content: '' },
      ...thinkingDeltas(reply.thinking ?? '', exchange),
      ...pieces(reply.text).map((content) => ({ content })),
      ...callDeltas(reply, exchange),
    ];
    const usualReason = reply.calls?.length && exchange.service !== 'google' ? 'tool_calls' : 'stop';
    const reason = reply.stop === 'refusal' ? 'content_filter' : (reply.stop ?? usualReason);
    return {
      content: deltas.map((delta) => chunk(delta)),
      closing: [chunk({}, reason), ...usageChunks(reply, exchange), '[DONE]'],
    };
  },

  frame: (event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
  ping: ': still working\n\n',
  errorEvent: { error: { code: 502, message: 'Overloaded' } },
  toolResults: ({ messages }) => messages.flatMap((message: Json) => (message.role === 'tool' ? message.content : [])),
};
