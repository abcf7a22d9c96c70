import type * as Wire from 'openai/resources/responses/responses';
import type { Message } from '../journal/fold-history.ts';
import type { Block, Image, Usage } from '../protocol/index.ts';
import { ErrorInStream } from './errors.ts';
import type { Adapter, Draft } from './model.ts';
import { dataUrl, postTo, splitUsage } from './openai-wire.ts';
import { replayedArguments } from './replayed-arguments.ts';
import { stopOf } from './stop-reasons.ts';

const LEAST_OUTPUT_TOKENS = 16;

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
    if (block.type === 'text')
      return raw ?? { type: 'message', role: 'assistant', content: block.text, phase: block.phase };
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
    return [{ type: 'text', text, phase: item.phase ?? undefined, raw: { ...item } }];
  }
  if (item.type !== 'reasoning') return [];
  const text = [...(item.summary ?? []), ...(item.content ?? [])].map((part) => part.text).join('\n\n');
  return [{ type: 'reasoning', text, raw: { ...item } }];
}

function finishedItems(streamed: Wire.ResponseOutputItem[], response: Wire.Response): Wire.ResponseOutputItem[] {
  const whole = response.output ?? [];
  const items = streamed.length >= whole.length ? streamed : whole;
  // Azure sends encrypted reasoning only with the whole response.
  return items.map((item) => {
    if (item.type !== 'reasoning' || item.encrypted_content) return item;
    return whole.find(({ id }) => id === item.id) ?? item;
  });
}

const tokensOf = (usage: Wire.ResponseUsage): Usage =>
  splitUsage({
    prompt: usage.input_tokens,
    output: usage.output_tokens,
    total: usage.total_tokens,
    cacheRead: usage.input_tokens_details?.cached_tokens,
    cacheWrite: usage.input_tokens_details?.cache_write_tokens,
  });

const isRefusal = (item: Wire.ResponseOutputItem) =>
  item.type === 'message' && item.content.some(({ type }) => type === 'refusal');

/** `ending` is what the last event's name says, for a server that gives no status. */
function finish(draft: Draft, streamed: Wire.ResponseOutputItem[], response: Wire.Response, ending: string): void {
  const items = finishedItems(streamed, response);
  if (items.length) draft.blocks = items.flatMap(decodeItem);
  if (response.usage) draft.usage = tokensOf(response.usage);
  if (response.error) throw new ErrorInStream(response.error);
  draft.finishReason = response.incomplete_details?.reason || response.status || ending;
  draft.stop = items.some(isRefusal) ? 'refusal' : stopOf(draft.finishReason);
}

export const responses: Adapter<Wire.ResponseStreamEvent> = {
  body: ({ model, maxTokens, effort }, { sessionId, system, tools }) => ({
    model,
    stream: true,
    store: false,
    max_output_tokens: maxTokens && Math.max(LEAST_OUTPUT_TOKENS, maxTokens),
    prompt_cache_key: sessionId,
    reasoning: effort && { summary: effort === 'none' ? undefined : 'auto', effort },
    include: effort && ['reasoning.encrypted_content'],
    instructions: system,
    tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
  }),
  historyField: 'input',
  encode: (messages) => messages.flatMap(encode),

  optionalFields: [
    'reasoning.summary',
    'reasoning.effort',
    'reasoning',
    'include',
    'prompt_cache_key',
    'max_output_tokens',
    'store',
    'tools.*.strict',
    'input.*.phase',
  ],

  send: postTo('/responses'),

  decoder(draft, onDelta) {
    const streamed: Wire.ResponseOutputItem[] = [];
    // Until the finished items replace it, this is what an interruption keeps.
    const spoken = { type: 'text' as const, text: '' };
    draft.blocks.push(spoken);
    return (event) => {
      switch (event.type) {
        case 'response.output_text.delta':
          spoken.text += event.delta;
          onDelta('text', event.delta);
          break;
        case 'response.reasoning_summary_part.added':
          if (event.summary_index) onDelta('reasoning', '\n\n');
          break;
        case 'response.reasoning_summary_text.delta':
        case 'response.reasoning_text.delta':
          onDelta('reasoning', event.delta);
          break;
        case 'response.output_item.added':
          if (event.item.type === 'function_call') draft.blocks.push(...decodeItem(event.item));
          break;
        case 'response.function_call_arguments.delta': {
          const call = draft.blocks.at(-1);
          if (call?.type === 'call') call.arguments += event.delta;
          break;
        }
        case 'response.output_item.done':
          streamed.push(event.item);
          break;
        case 'response.completed':
          finish(draft, streamed, event.response, 'completed');
          break;
        case 'response.incomplete':
          finish(draft, streamed, event.response, 'incomplete');
          break;
        case 'response.failed':
          throw new ErrorInStream(event.response.error ?? 'The response failed.');
        case 'error':
          throw new ErrorInStream(event);
      }
    };
  },
};
