// Puts a Chat Completions stream together. The SDK's own helper throws on what several services really send.
import type { ChatCompletionChunk } from 'openai/resources/chat/completions';
import type { Endpoint } from '../config/endpoint-type.ts';
import type { Block, Call, Stop } from '../protocol/index.ts';
import { reportedError } from './errors.ts';
import type { Draft, OnDelta } from './model.ts';
import { splitUsage } from './openai-wire.ts';

type CallDelta = Partial<ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown };
type Detail = Record<string, unknown>;

export interface ChatChunk {
  choices?: {
    delta?: {
      content?: string | null;
      refusal?: string | null;
      reasoning?: string | null;
      reasoning_content?: string | null;
      reasoning_details?: Detail[] | null;
      tool_calls?: CallDelta[] | null;
    };
    finish_reason?: string | null;
    error?: unknown;
  }[];
  usage?: ChatCompletionChunk['usage'] & { prompt_cache_hit_tokens?: number; cost?: number };
}

const STOPS: Record<string, Stop> = { length: 'length', content_filter: 'refusal' };
const FAILURES = ['error', 'insufficient_system_resource'];

/** OpenRouter streams each reasoning block in pieces, and wants it back whole. */
function mergeDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = ['text', 'summary'].find((name) => piece.type === `reasoning.${name}`);
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) {
    details.push({ ...piece });
    return;
  }
  const joined = `${last[field] ?? ''}${piece[field] ?? ''}`;
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [field]: joined });
}

/** Servers omit the index, give every call index 0, omit ids, or repeat the id and name in every piece. */
function startsAnother(call: Call, { id, index, function: fn }: CallDelta): boolean {
  if (id && call.id && id !== call.id) return true;
  if (!fn?.name || !call.name) return false;
  if (fn.name !== call.name || (index === undefined && !id)) return true;
  if (!fn.arguments?.trimStart().startsWith('{')) return false;
  try {
    return Boolean(JSON.parse(call.arguments));
  } catch {
    return false;
  }
}

export function chatDecoder(draft: Draft, onDelta: OnDelta, { row }: Endpoint): (chunk: ChatChunk) => void {
  const reasoning: Extract<Block, { type: 'reasoning' }> = { type: 'reasoning', text: '' };
  const text: Extract<Block, { type: 'text' }> = { type: 'text', text: '' };
  const details: Detail[] = [];
  const byIndex = new Map<number | undefined, Call>();
  let refused = false;
  draft.blocks.push(text);

  function addReasoning(field: string, piece: string, pieces: Detail[]): void {
    if (draft.blocks[0] !== reasoning) draft.blocks.unshift(reasoning);
    reasoning.text += piece;
    for (const detail of pieces) mergeDetail(details, detail);
    // A server that Tarn knows nothing about gets its reasoning back in the field in which it came.
    const replayIn = row.baseUrl ? row.reasoningField : field;
    reasoning.raw = details.length ? { reasoning_details: details } : { field: replayIn };
    onDelta('reasoning', piece);
  }

  function addCall(delta: CallDelta): void {
    let call = byIndex.get(delta.index);
    if (!call || startsAnother(call, delta)) {
      call = { type: 'call', id: '', name: '', arguments: '' };
      draft.blocks.push(call);
    }
    byIndex.set(delta.index, call).set(undefined, call);
    call.id ||= delta.id ?? '';
    call.name ||= delta.function?.name ?? '';
    const piece = delta.function?.arguments ?? '';
    call.arguments += typeof piece === 'string' ? piece : JSON.stringify(piece);
    if (delta.extra_content) call.raw = { extra_content: delta.extra_content };
  }

  return ({ choices, usage }) => {
    if (usage) {
      const cached = { cached_tokens: usage.prompt_cache_hit_tokens, ...usage.prompt_tokens_details };
      draft.usage = splitUsage(usage.prompt_tokens, usage.completion_tokens, cached);
      if (typeof usage.cost === 'number') draft.costUsd = usage.cost;
    }
    const { delta, finish_reason, error } = choices?.[0] ?? {};
    if (error || FAILURES.includes(finish_reason ?? ''))
      throw reportedError(error ?? `The reply failed (${finish_reason}).`);

    const field = delta?.reasoning_content ? 'reasoning_content' : 'reasoning';
    if (delta?.[field] || delta?.reasoning_details?.length) {
      addReasoning(field, delta[field] ?? '', delta.reasoning_details ?? []);
    }
    const piece = delta?.content || delta?.refusal || '';
    refused ||= Boolean(delta?.refusal);
    text.text += piece;
    onDelta('text', piece);
    for (const call of delta?.tool_calls ?? []) addCall(call);
    if (finish_reason) {
      draft.finishReason = finish_reason;
      draft.stop = refused ? 'refusal' : (STOPS[finish_reason] ?? 'end');
    }
  };
}
