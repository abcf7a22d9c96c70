import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type * as Wire from '@anthropic-ai/sdk/resources/messages';
import { thinkingBudget } from '../config/effort.ts';
import type { Endpoint } from '../config/endpoint-type.ts';
import type { Message, ToolMessage } from '../journal/fold-history.ts';
import type { Block, Image } from '../protocol/index.ts';
import { type Adapter, type Draft, type OnDelta, postOptions, sdkOptions } from './model.ts';
import { replayedArguments } from './replayed-arguments.ts';
import { stopOf } from './stop-reasons.ts';

const CACHE = { type: 'ephemeral' } as const;
const LEAST_BUDGET = 1024;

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

/** A result that is an error may hold only text, so its images follow the results. */
function encodeResults(results: ToolMessage[]): Wire.ContentBlockParam[] {
  const blocks = results.map(
    ({ callId, text, images, isError }): Wire.ToolResultBlockParam => ({
      type: 'tool_result',
      tool_use_id: callId,
      content: images?.length && !isError ? withImages(text, images) : text,
      is_error: isError || undefined,
    }),
  );
  const imagesOfErrors = results.flatMap(({ images = [], isError }) => (isError ? images : []));
  if (!imagesOfErrors.length) return blocks;
  return [...blocks, ...withImages('The images from the errors above:', imagesOfErrors)];
}

function encodeAll(messages: Message[]): Wire.MessageParam[] {
  const turns: Wire.MessageParam[] = [];
  // The results of one reply must share a message.
  const results: ToolMessage[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'assistant') {
      turns.push({ role: 'assistant', content: message.blocks.flatMap(encodeBlock) });
    } else if (message.role === 'user') {
      turns.push({ role: 'user', content: withImages(message.text, message.images) });
    } else {
      results.push(message);
      if (messages[index + 1]?.role !== 'tool') turns.push({ role: 'user', content: encodeResults(results.splice(0)) });
    }
  }
  return turns;
}

function thinkingFields({ info, effort, maxTokens = 0 }: Endpoint): object {
  if (!effort) return {};
  // Newer models may think unless they are told not to.
  if (effort === 'none') return info.reasoning === true ? { thinking: { type: 'disabled' } } : {};
  if (info.reasoning === 'budget') {
    // The budget counts against the reply's limit, and must leave room for an answer.
    const budget = Math.min(thinkingBudget(effort), Math.floor(0.6 * maxTokens));
    return budget >= LEAST_BUDGET ? { thinking: { type: 'enabled', budget_tokens: budget } } : {};
  }
  return {
    thinking: { type: 'adaptive', display: 'summarized' },
    output_config: { effort: effort === 'minimal' ? 'low' : effort },
  };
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

function extendBlock(block: Block | undefined, delta: Wire.RawContentBlockDelta, onDelta: OnDelta): void {
  switch (delta.type) {
    case 'text_delta':
      if (block?.type === 'text') block.text += delta.text;
      onDelta('text', delta.text);
      break;
    case 'thinking_delta':
      if (block?.type === 'reasoning') block.text += delta.thinking;
      onDelta('reasoning', delta.thinking);
      break;
    case 'signature_delta':
      if (block?.raw) block.raw.signature += delta.signature;
      break;
    case 'input_json_delta':
      if (block?.type === 'call') block.arguments += delta.partial_json;
      break;
  }
}

export const anthropic: Adapter<Wire.RawMessageStreamEvent> = {
  body: (endpoint, { system, tools }) => ({
    model: endpoint.model,
    max_tokens: endpoint.maxTokens,
    stream: true,
    ...thinkingFields(endpoint),
    // The top-level mark follows the end of the conversation, so no earlier message ever changes.
    cache_control: CACHE,
    system: [{ type: 'text', text: system, cache_control: CACHE }],
    // Without eager streaming, a long input is held back until it is whole, and looks like silence.
    tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters, eager_input_streaming: true })),
  }),
  historyField: 'messages',
  encode: encodeAll,

  optionalFields: [
    'thinking.display',
    'thinking',
    'output_config.effort',
    'output_config',
    'cache_control',
    'system.*.cache_control',
    'tools.*.eager_input_streaming',
  ],

  // The base client leaves the SDK's hundreds of other endpoints out of the bundle.
  send: (endpoint, transport) =>
    new BaseAnthropic({ ...sdkOptions(endpoint, transport), streamIdleTimeout: null, openTelemetry: false }).post(
      '/v1/messages',
      postOptions(transport),
    ),

  decoder(draft, onDelta) {
    const openBlocks = new Map<number, Block>();
    let reason = '';

    function start(wire: Wire.ContentBlock, index: number): void {
      // Proxies reuse an index, so a start always means a new block.
      const block = openBlock(wire);
      draft.blocks.push(block);
      openBlocks.set(index, block);
      if (block.type !== 'call') onDelta(block.type, block.text);
    }

    return (event) => {
      switch (event.type) {
        case 'message_start':
          updateUsage(draft, event.message.usage);
          reason = event.message.stop_reason ?? '';
          break;
        case 'content_block_start':
          start(event.content_block, event.index);
          break;
        case 'content_block_delta':
          extendBlock(openBlocks.get(event.index), event.delta, onDelta);
          break;
        case 'message_delta':
          updateUsage(draft, event.usage);
          reason = event.delta.stop_reason ?? reason;
          draft.finishReason = [reason, event.delta.stop_details?.explanation].filter(Boolean).join(': ');
          break;
        case 'message_stop':
          draft.stop = stopOf(reason);
          break;
      }
    };
  },
};
