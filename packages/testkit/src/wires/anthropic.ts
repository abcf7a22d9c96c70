import type { Json } from '../script.ts';
import {
  argumentsOf,
  namedFrame,
  pieces,
  refuseFields,
  refuseIf,
  refusesSampling,
  sign,
  textIn,
  usageOf,
  type Wire,
} from './wire.ts';

const ID = /^[a-zA-Z0-9_-]{1,64}$/;
const blocksOf = (content: Json): Json[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
const idsOf = (message: Json, type: string, field: string) =>
  blocksOf(message?.content).flatMap((block) => (block.type === type ? [block[field]] : []));

/** A signature covers the model and everything before the thinking, as on current models. */
const signature = (body: Json, earlier: Json[], thinking: string) =>
  sign(body.model, body.system, body.tools, earlier, thinking);

function thinkingTypes(model: string): string[] {
  if (/4-5/.test(model)) return ['enabled', 'disabled'];
  return /fable|(opus|sonnet)-5-[5-9]/.test(model) ? ['adaptive'] : ['adaptive', 'disabled'];
}

function checkBlock(block: Json): void {
  refuseIf(block.type === 'text' && !block.text.trim(), 'text content blocks must contain non-whitespace text');
  if (block.type === 'tool_use') {
    refuseIf(!ID.test(block.id) || !ID.test(block.name), 'tool_use: string should match pattern');
    refuseIf(typeof block.input !== 'object' || Array.isArray(block.input), 'tool_use.input: should be a dictionary');
  }
  if (block.type === 'image') {
    refuseIf(!/^image\/(jpeg|png|gif|webp)$/.test(block.source.media_type), 'image: unsupported media type');
    refuseIf(block.source.data.length > 10 * 2 ** 20, 'image exceeds 10 MB maximum');
  }
  if (block.type === 'tool_result') {
    const content = blocksOf(block.content);
    refuseIf(
      block.is_error && content.some(({ type }) => type !== 'text'),
      'all content must be type `text` if `is_error`',
    );
    content.forEach(checkBlock);
  }
}

function checkMessage(body: Json, message: Json, index: number): void {
  const blocks = blocksOf(message.content);
  refuseIf(!blocks.length, `messages.${index}: all messages must have non-empty content`);
  blocks.forEach(checkBlock);
  const asked = idsOf(body.messages[index - 1], 'tool_use', 'id');
  const answered = idsOf(message, 'tool_result', 'tool_use_id');
  refuseIf(
    asked.toSorted().join() !== answered.toSorted().join(),
    `messages.${index}: tool_use and tool_result ids differ`,
  );
  refuseIf(
    blocks.slice(0, asked.length).some(({ type }) => type !== 'tool_result'),
    'tool_result blocks must come first',
  );
  refuseIf(blocks.at(-1).type === 'thinking', `messages.${index}: the final block cannot be thinking`);
  for (const block of blocks.filter(({ type }) => type === 'thinking')) {
    const expected = signature(body, body.messages.slice(0, index), block.thinking);
    refuseIf(block.signature !== expected, 'Invalid thinking block: it is bound to a different conversation');
  }
}

export const anthropic: Wire = {
  check({ body, issued }) {
    const { messages, thinking, model } = body;
    if (refusesSampling(model)) refuseFields(body, ['temperature', 'top_p', 'top_k']);
    refuseIf(
      !(body.max_tokens >= 1 && body.max_tokens <= (/4-5/.test(model) ? 64_000 : 128_000)),
      'max_tokens: out of range',
    );
    refuseIf(['any', 'tool'].includes(body.tool_choice?.type), 'tool_choice: forced use is not supported');
    refuseIf(thinking && !thinkingTypes(model).includes(thinking.type), 'thinking.type: not supported');
    refuseIf(
      body.output_config?.effort === 'xhigh' && /-4-6/.test(model),
      "This model does not support effort level 'xhigh'. Supported levels: low, medium, high, max.",
    );
    refuseIf(
      thinking?.budget_tokens < 1024 || thinking?.budget_tokens >= body.max_tokens,
      'budget_tokens: out of range',
    );
    const all: Json[] = [...blocksOf(body.system), ...messages.flatMap(({ content }: Json) => blocksOf(content))];
    refuseIf(
      [body, ...all].filter((part) => part.cache_control).length > 4,
      'A maximum of 4 blocks with cache_control',
    );
    blocksOf(body.system).forEach(checkBlock);
    for (const { name, input_schema: schema } of body.tools ?? []) {
      refuseIf(
        !ID.test(name) || schema.type !== 'object' || schema.anyOf || schema.oneOf || schema.allOf,
        `tools: bad ${name}`,
      );
    }
    const ids = all.flatMap((block) => (block.type === 'tool_use' ? block.id : []));
    refuseIf(new Set(ids).size < ids.length, 'tool_use ids must be unique');
    refuseIf(messages[0]?.role !== 'user', 'the first message must use the user role');
    refuseIf(
      messages.at(-1).role !== 'user' && !issued.delete('pause'),
      'This model does not support assistant prefill',
    );
    for (const [index, message] of messages.entries()) checkMessage(body, message, index);
  },

  events(reply, { body, serial, issued }) {
    const blocks: [Json, Json[]][] = [];
    if (reply.thinking !== undefined) {
      const deltas = pieces(reply.thinking).map((thinking) => ({ type: 'thinking_delta', thinking }));
      const seal = { type: 'signature_delta', signature: signature(body, body.messages, reply.thinking) };
      blocks.push([{ type: 'thinking', thinking: '', signature: '' }, [...deltas, seal]]);
    }
    if (reply.text !== undefined) {
      blocks.push([{ type: 'text', text: '' }, pieces(reply.text).map((text) => ({ type: 'text_delta', text }))]);
    }
    for (const [n, call] of (reply.calls ?? []).entries()) {
      const start = { type: 'tool_use', id: call.id ?? `toolu_${serial}_${n}`, name: call.name, input: {} };
      blocks.push([
        start,
        pieces(argumentsOf(call)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      ]);
    }
    const { input, output, cacheRead, cacheWrite } = usageOf(reply);
    const usage = { input_tokens: input, cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite };
    const stop_reason =
      reply.stop === 'length' ? 'max_tokens' : (reply.stop ?? (reply.calls?.length ? 'tool_use' : 'end_turn'));
    if (stop_reason === 'pause_turn') issued.set('pause', '');
    const stop_details = stop_reason === 'refusal' ? { type: 'refusal', explanation: 'scripted refusal' } : null;
    const message = {
      id: `msg_${serial}`,
      role: 'assistant',
      model: body.model,
      content: [],
      usage: { ...usage, output_tokens: 1 },
    };
    const deltaEvents = (block: Json, deltas: Json[], index: number): Json[] => {
      const tool = block.type === 'tool_use' && body.tools?.find(({ name }: Json) => name === block.name);
      const isHeldBack = reply.overMs && tool && !tool.eager_input_streaming;
      if (!isHeldBack) return deltas.map((delta) => ({ type: 'content_block_delta', index, delta }));
      // Unless it is asked to stream an input, the API sends only pings until that is whole.
      const partial_json = deltas.map((delta) => delta.partial_json).join('');
      const whole = { type: 'content_block_delta', index, delta: { type: 'input_json_delta', partial_json } };
      return [...deltas.map(() => ({ type: 'ping' })), whole];
    };
    return {
      content: [
        { type: 'message_start', message },
        ...blocks.flatMap(([content_block, deltas], index) => [
          { type: 'content_block_start', index, content_block },
          ...deltaEvents(content_block, deltas, index),
          { type: 'content_block_stop', index },
        ]),
      ],
      closing: [
        {
          type: 'message_delta',
          delta: { stop_reason, stop_details },
          usage: { input_tokens: null, output_tokens: output },
        },
        { type: 'message_stop' },
      ],
    };
  },

  frame: namedFrame,
  ping: namedFrame({ type: 'ping' }),
  errorEvent: { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
  toolResults: ({ messages }) =>
    messages.flatMap(({ content }: Json) =>
      blocksOf(content).flatMap((b) => (b.type === 'tool_result' ? textIn(b.content) : [])),
    ),
};
