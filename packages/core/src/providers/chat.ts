import type { Provider } from '../config/services.ts';
import type { Message } from '../journal/fold-history.ts';
import { callsOf, textOf } from '../protocol/blocks.ts';
import type { Block, Call, Image } from '../protocol/index.ts';
import { type ChatChunk, chatDecoder } from './chat-decoder.ts';
import { reasoningFields } from './chat-reasoning.ts';
import type { Adapter } from './model.ts';
import { dataUrl, postTo } from './openai-wire.ts';
import { replayedArguments } from './replayed-arguments.ts';

const BRIDGING_REPLY = { role: 'assistant', content: 'I have the results.' };

function userMessage(text: string, images: Image[] = []): object {
  const pictures = images.map((image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } }));
  return { role: 'user', content: pictures.length ? [{ type: 'text', text }, ...pictures] : text };
}

/** Reasoning goes back in the form in which it came, which the decoder noted in `raw`. */
function replayedReasoning(blocks: Block[]): object {
  const reasoning = blocks.find((block) => block.type === 'reasoning');
  if (!reasoning?.raw) return {};
  const { field, ...sealed } = reasoning.raw;
  if (typeof field !== 'string') return sealed;
  if (field !== 'content') return { [field]: reasoning.text, ...sealed };
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text: reasoning.text }] };
  const text = textOf(blocks);
  return { content: text ? [thinking, { type: 'text', text }] : [thinking] };
}

function encodeCalls(calls: Call[], row: Provider): object[] {
  const defaults = calls.some((call) => call.raw) ? undefined : row.callDefaults;
  return calls.map((call) => ({
    id: call.id,
    type: 'function',
    function: { name: call.name, arguments: replayedArguments(call).json },
    ...(call.raw ?? defaults),
  }));
}

function encodeReply(blocks: Block[], row: Provider): object {
  const calls = callsOf(blocks);
  return {
    role: 'assistant',
    content: textOf(blocks) || null,
    ...row.replyDefaults,
    ...replayedReasoning(blocks),
    tool_calls: calls.length ? encodeCalls(calls, row) : undefined,
  };
}

function encodeAll(messages: Message[], row: Provider): object[] {
  const encoded: object[] = [];
  // A tool message holds only text, and nothing may come between the results of one reply.
  const waitingImages: Image[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'assistant') {
      encoded.push(encodeReply(message.blocks, row));
      continue;
    }
    if (message.role === 'user') {
      encoded.push(userMessage(message.text, message.images));
      continue;
    }
    encoded.push({ role: 'tool', tool_call_id: message.callId, content: message.text });
    waitingImages.push(...(message.images ?? []));
    const nextRole = messages[index + 1]?.role;
    if (nextRole === 'tool') continue;
    const userSpeaksNext = nextRole === 'user' || waitingImages.length > 0;
    if (userSpeaksNext && row.needsReplyAfterTools) encoded.push(BRIDGING_REPLY);
    if (waitingImages.length) encoded.push(userMessage('The images from the results above:', waitingImages.splice(0)));
  }
  return encoded;
}

export const chat: Adapter<ChatChunk> = {
  body(endpoint, { system, tools }) {
    const { model, maxTokens, maxTokensField, row } = endpoint;
    return {
      model,
      stream: true,
      stream_options: { include_usage: true },
      [maxTokensField]: maxTokens,
      ...row.body?.(model),
      ...reasoningFields(endpoint),
      tools: tools.length ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
      messages: [{ role: 'system', content: system }],
    };
  },
  historyField: 'messages',
  encode: (messages, { row }) => encodeAll(messages, row),

  optionalFields: [
    'stream_options',
    'max_tokens',
    'max_completion_tokens',
    'cache_control',
    'plugins',
    'tool_stream',
    'reasoning_effort',
    'reasoning.effort',
    'reasoning',
    'thinking',
    'enable_thinking',
    'preserve_thinking',
    'extra_body.google.thinking_config.thinking_level',
    'extra_body.google.thinking_config',
    'extra_body',
    'messages.*.reasoning',
    'messages.*.reasoning_content',
    'messages.*.reasoning_details',
    'messages.*.encrypted_content',
    'messages.*.tool_calls.*.extra_content',
  ],

  send: postTo('/chat/completions'),
  decoder: chatDecoder,
};
