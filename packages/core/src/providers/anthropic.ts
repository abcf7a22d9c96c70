import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type * as Wire from '@anthropic-ai/sdk/resources/messages';
import type { Endpoint } from '../config/endpoint-type.ts';
import type { Message } from '../journal/fold-history.ts';
import type { Block, Image, Stop } from '../protocol/index.ts';
import { ProviderError } from './errors.ts';
import { type Adapter, type Draft, sdkOptions } from './model.ts';
import { replayedArguments } from './replayed-arguments.ts';

const CACHE = { type: 'ephemeral' } as const;
const STOPS: Record<string, Stop> = { max_tokens: 'length', pause_turn: 'pause', refusal: 'refusal' };
const BUDGETS: Record<string, number> = { low: 2048, medium: 8192 };

function withImages(text: string, images: Image[] = []): (Wire.TextBlockParam | Wire.ImageBlockParam)[] {
  const picture = ({ mediaType, base64 }: Image) =>
    ({ type: 'image', source: { type: 'base64', media_type: mediaType, data: base64 } }) as const;
  return [{ type: 'text', text }, ...images.map(picture)];
}

function encodeBlock(block: Block): Wire.ContentBlockParam[] {
  switch (block.type) {
    case 'text':
      return [{ type: 'text', text: block.text }];
    case 'call':
      return [{ type: 'tool_use', id: block.id, name: block.name, input: replayedArguments(block).input }];
    case 'reasoning': {
      const raw = block.raw?.type === 'thinking' ? { ...block.raw, thinking: block.text } : block.raw;
      return raw ? [raw as unknown as Wire.ContentBlockParam] : [];
    }
  }
}

function encode(message: Message): Wire.ContentBlockParam[] {
  if (message.role === 'assistant') return message.blocks.flatMap(encodeBlock);
  const { text, images } = message;
  if (message.role === 'user') return withImages(text, images);
  const content = images?.length ? withImages(text, images) : text;
  return [{ type: 'tool_result', tool_use_id: message.callId, content, is_error: message.isError || undefined }];
}

function encodeAll(messages: Message[]): Wire.MessageParam[] {
  const turns: { role: 'user' | 'assistant'; content: Wire.ContentBlockParam[] }[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    // The results of one reply must share a message.
    if (message.role === 'tool' && last?.role === 'user') last.content.push(...encode(message));
    else turns.push({ role: message.role === 'assistant' ? 'assistant' : 'user', content: encode(message) });
  }
  return turns;
}

function thinking({ info, effort: asked, baseUrl, row }: Endpoint, maxTokens: number): object {
  if (asked === 'none') return {};
  const effort = asked === 'minimal' ? 'low' : asked;
  if (info.reasoning === 'budget') {
    const budget = effort ? Math.min(BUDGETS[effort] ?? 16_384, maxTokens - 1024) : 0;
    return budget >= 1024 ? { thinking: { type: 'enabled', budget_tokens: budget } } : {};
  }
  // Unasked, this goes only to Anthropic itself: some proxies switch to another model when they see it.
  if (!effort && !(info.reasoning && baseUrl === row.baseUrl)) return {};
  return { thinking: { type: 'adaptive', display: 'summarized' }, output_config: effort && { effort } };
}

function openBlock(wire: Wire.ContentBlock): Block {
  if (wire.type === 'text') return { type: 'text', text: wire.text ?? '' };
  if (wire.type === 'tool_use') {
    const whole = Object.keys(wire.input ?? {}).length ? JSON.stringify(wire.input) : '';
    return { type: 'call', id: wire.id ?? '', name: wire.name ?? '', arguments: whole };
  }
  if (wire.type !== 'thinking') return { type: 'reasoning', text: '', raw: { ...wire } };
  return { type: 'reasoning', text: wire.thinking ?? '', raw: { type: 'thinking', signature: wire.signature ?? '' } };
}

/** The counts are running totals, and null where nothing is new. */
function updateUsage({ usage }: Draft, wire: Partial<Wire.MessageDeltaUsage> = {}): void {
  usage.input = wire.input_tokens ?? usage.input;
  usage.output = wire.output_tokens ?? usage.output;
  usage.cacheRead = wire.cache_read_input_tokens ?? usage.cacheRead;
  usage.cacheWrite = wire.cache_creation_input_tokens ?? usage.cacheWrite;
}

function stopOf(reason = ''): Stop {
  if (reason === 'model_context_window_exceeded') throw new ProviderError('overflow', 'The context window filled up.');
  if (reason === 'schema_enforcement_failed' || reason === 'server_timeout') {
    throw new ProviderError('transient', `The reply was abandoned (${reason}).`);
  }
  return STOPS[reason] ?? 'end';
}

export const anthropic: Adapter<Wire.RawMessageStreamEvent> = {
  body(endpoint, { system, tools, messages }) {
    const maxTokens = endpoint.maxTokens ?? 16_384;
    return {
      model: endpoint.model,
      max_tokens: maxTokens,
      stream: true,
      ...thinking(endpoint, maxTokens),
      // The top-level mark follows the end of the conversation, so no earlier message ever changes.
      cache_control: CACHE,
      system: [{ type: 'text', text: system, cache_control: CACHE }],
      tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters as Wire.Tool.InputSchema })),
      messages: encodeAll(messages),
    } satisfies Wire.MessageCreateParamsStreaming;
  },

  // The base client leaves the SDK's hundreds of other endpoints out of the bundle.
  send: (endpoint, body, transport) =>
    new BaseAnthropic({ ...sdkOptions(endpoint, transport), streamIdleTimeout: null, openTelemetry: false }).post(
      '/v1/messages',
      { body, stream: true, signal: transport.signal },
    ),

  decoder(draft, onDelta) {
    const open = new Map<number, Block>();
    return (event) => {
      if (event.type === 'message_start') {
        updateUsage(draft, event.message.usage);
      } else if (event.type === 'content_block_start') {
        // Proxies reuse an index, so a start always means a new block.
        const block = openBlock(event.content_block);
        draft.blocks.push(block);
        open.set(event.index, block);
        if (block.type !== 'call') onDelta(block.type, block.text);
      } else if (event.type === 'content_block_delta') {
        const [block, { delta }] = [open.get(event.index), event];
        if (delta.type === 'input_json_delta' && block?.type === 'call') block.arguments += delta.partial_json;
        if (delta.type === 'signature_delta' && block?.raw) block.raw.signature += delta.signature;
        if (delta.type === 'thinking_delta' && block?.type === 'reasoning') block.text += delta.thinking;
        if (delta.type === 'text_delta' && block?.type === 'text') block.text += delta.text;
        if (delta.type === 'thinking_delta') onDelta('reasoning', delta.thinking);
        if (delta.type === 'text_delta') onDelta('text', delta.text);
      } else if (event.type === 'message_delta') {
        updateUsage(draft, event.usage);
        const { stop_reason, stop_details } = event.delta;
        draft.finishReason = [stop_reason, stop_details?.explanation].filter(Boolean).join(': ');
      } else if (event.type === 'message_stop') {
        draft.stop = stopOf(draft.finishReason?.split(':')[0]);
      }
    };
  },
};
