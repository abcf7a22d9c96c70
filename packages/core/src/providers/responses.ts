import type * as Wire from 'openai/resources/responses/responses';
import type { Message } from '../journal/fold-history.ts';
import type { Block, Image } from '../protocol/index.ts';
import { reportedError } from './errors.ts';
import type { Adapter, Draft } from './model.ts';
import { dataUrl, postTo, splitUsage } from './openai-wire.ts';
import { replayedArguments } from './replayed-arguments.ts';

function withImages(text: string, images: Image[] = []) {
  const picture = (image: Image) => ({ type: 'input_image', image_url: dataUrl(image), detail: 'auto' }) as const;
  return images.length ? [{ type: 'input_text', text } as const, ...images.map(picture)] : text;
}

function encodeReply(blocks: Block[]): object[] {
  // Nothing is stored on the server, so it cannot look up reasoning by id, nor accept the ids of what followed it.
  const linked = blocks.every((block) => block.type !== 'reasoning' || block.raw?.encrypted_content);
  return blocks.flatMap<object>((block) => {
    const raw = linked ? block.raw : undefined;
    if (block.type === 'reasoning') return raw ?? [];
    if (block.type === 'text') return raw ?? { type: 'message', role: 'assistant', content: block.text };
    const { id, name } = block;
    return { ...raw, type: 'function_call', call_id: id, name, arguments: replayedArguments(block).json };
  });
}

function encode(message: Message): object[] {
  if (message.role === 'assistant') return encodeReply(message.blocks);
  const content = withImages(message.text, message.images);
  if (message.role === 'user') return [{ role: 'user', content }];
  return [{ type: 'function_call_output', call_id: message.callId, output: content }];
}

function decodeItem(item: Wire.ResponseOutputItem): Block[] {
  if (item.type === 'function_call') {
    const { call_id, name, arguments: json, ...raw } = item;
    return [{ type: 'call', id: call_id ?? '', name: name ?? '', arguments: json ?? '', raw }];
  }
  if (item.type === 'message') {
    const text = item.content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('');
    return [{ type: 'text', text, raw: { ...item } }];
  }
  if (item.type !== 'reasoning') return [];
  const text = [...(item.summary ?? []), ...(item.content ?? [])].map((part) => part.text).join('\n\n');
  return [{ type: 'reasoning', text, raw: { ...item } }];
}

function finish(draft: Draft, done: Wire.ResponseOutputItem[], response: Wire.Response): void {
  const final = response.output ?? [];
  const items = (done.length >= final.length ? done : final).map((item) =>
    // Azure sends encrypted reasoning only with the whole response.
    item.type === 'reasoning' && !item.encrypted_content ? (final.find(({ id }) => id === item.id) ?? item) : item,
  );
  if (items.length) draft.blocks = items.flatMap(decodeItem);
  const { usage, incomplete_details, status } = response;
  if (usage) draft.usage = splitUsage(usage.input_tokens, usage.output_tokens, usage.input_tokens_details);
  const reason = incomplete_details?.reason;
  const refused = items.some((item) => item.type === 'message' && item.content.some(({ type }) => type === 'refusal'));
  draft.finishReason = reason ?? status;
  if (refused || reason === 'content_filter') draft.stop = 'refusal';
  else draft.stop = status === 'incomplete' ? 'length' : 'end';
}

export const responses: Adapter<Wire.ResponseStreamEvent> = {
  body: ({ model, maxTokens, info, effort }, { sessionId, system, tools, messages }) => ({
    model,
    stream: true,
    store: false,
    max_output_tokens: maxTokens && Math.max(16, maxTokens),
    prompt_cache_key: sessionId,
    ...((info.reasoning || effort) && {
      reasoning: { summary: 'auto', effort },
      include: ['reasoning.encrypted_content'],
    }),
    instructions: system,
    tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
    input: messages.flatMap(encode),
  }),

  send: postTo('/responses'),

  decoder(draft, onDelta) {
    const done: Wire.ResponseOutputItem[] = [];
    // Until the finished items replace it, this is what an interruption keeps.
    const spoken = { type: 'text' as const, text: '' };
    draft.blocks.push(spoken);
    return (event) => {
      switch (event.type) {
        case 'response.output_text.delta':
          spoken.text += event.delta;
          return onDelta('text', event.delta);
        case 'response.reasoning_summary_part.added':
          return onDelta('reasoning', event.summary_index ? '\n\n' : '');
        case 'response.reasoning_summary_text.delta':
        case 'response.reasoning_text.delta':
          return onDelta('reasoning', event.delta);
        case 'response.output_item.added':
          return void (event.item.type === 'function_call' && draft.blocks.push(...decodeItem(event.item)));
        case 'response.function_call_arguments.delta': {
          const call = draft.blocks.at(-1);
          return void (call?.type === 'call' && Object.assign(call, { arguments: call.arguments + event.delta }));
        }
        case 'response.output_item.done':
          return void done.push(event.item);
        case 'response.completed':
        case 'response.incomplete':
          return finish(draft, done, event.response);
        case 'response.failed':
          throw reportedError(event.response.error ?? 'The response failed.');
        case 'error':
          throw reportedError(event);
        default:
          return undefined;
      }
    };
  },
};
