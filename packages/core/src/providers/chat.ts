import type { Provider } from '../config/services.ts';
import type { Message } from '../journal/fold-history.ts';
import { callsOf, textOf } from '../protocol/blocks.ts';
import type { Block, Image } from '../protocol/index.ts';
import { type ChatChunk, chatDecoder } from './chat-decoder.ts';
import type { Adapter } from './model.ts';
import { dataUrl, postTo } from './openai-wire.ts';
import { replayedArguments } from './replayed-arguments.ts';

function userMessage(text: string, images: Image[] = []): object {
  const pictures = images.map((image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } }));
  return { role: 'user', content: pictures.length ? [{ type: 'text', text }, ...pictures] : text };
}

function encodeReply(blocks: Block[], row: Provider): object {
  const calls = callsOf(blocks);
  const reasoning = blocks.find((block) => block.type === 'reasoning');
  const { field, ...details } = reasoning?.raw ?? {};
  const defaults = calls.some((call) => call.raw) ? undefined : row.callDefaults;
  return {
    role: 'assistant',
    content: textOf(blocks) || null,
    ...row.replyDefaults,
    ...(typeof field === 'string' && { [field]: reasoning?.text }),
    ...details,
    ...(calls.length && {
      tool_calls: calls.map((call) => ({
        id: call.id,
        type: 'function',
        function: { name: call.name, arguments: replayedArguments(call).json },
        ...(call.raw ?? defaults),
      })),
    }),
  };
}

function encodeAll(messages: Message[], row: Provider): object[] {
  const encoded: object[] = [];
  const images: Image[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'assistant') encoded.push(encodeReply(message.blocks, row));
    else if (message.role === 'user') encoded.push(userMessage(message.text, message.images));
    else {
      encoded.push({ role: 'tool', tool_call_id: message.callId, content: message.text });
      // A tool message holds only text, and nothing may come between the results of one reply.
      images.push(...(message.images ?? []));
      if (images.length && messages[index + 1]?.role !== 'tool') {
        encoded.push(userMessage('The images from the results above:', images.splice(0)));
      }
    }
  }
  return encoded;
}

export const chat: Adapter<ChatChunk> = {
  body: ({ model, maxTokens, effort, row }, { system, tools, messages }) => ({
    model,
    stream: true,
    stream_options: { include_usage: true },
    [row.maxTokensField ?? 'max_tokens']: maxTokens,
    reasoning_effort: effort,
    ...row.body?.(model),
    tools: tools.length ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
    messages: [{ role: 'system', content: system }, ...encodeAll(messages, row)],
  }),
  send: postTo('/chat/completions'),
  decoder: chatDecoder,
};
