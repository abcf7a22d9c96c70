// Puts a Chat Completions stream together. The SDK's own helper throws on what several services really send.
import type { ChatCompletionChunk } from 'openai/resources/chat/completions';
import type { Block, Call } from '../protocol/index.ts';
import { type ChatUsage, reportedCost, tokensOf } from './chat-usage.ts';
import { ErrorInStream } from './errors.ts';
import type { Draft, OnDelta } from './model.ts';
import { stopOf } from './stop-reasons.ts';

type CallDelta = Partial<ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown };
type Detail = Record<string, unknown>;

/** Mistral's reasoning models send their content as a list of these. */
interface Part {
  type?: string;
  text?: string;
  thinking?: string | Part[];
}

interface Delta {
  content?: string | Part[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: Detail[] | null;
  /** Doubao's full reasoning, of which `reasoning_content` is a summary. */
  encrypted_content?: string | null;
  extra_content?: { google?: { thought?: boolean } };
  tool_calls?: CallDelta[] | null;
}

interface Choice {
  delta?: Delta;
  finish_reason?: string | null;
  /** The reason that the service behind OpenRouter gave. */
  native_finish_reason?: string | null;
  usage?: ChatUsage;
  error?: unknown;
}

export interface ChatChunk {
  choices?: Choice[];
  usage?: ChatUsage | null;
  x_groq?: { usage?: ChatUsage; error?: string };
}

/** OpenRouter streams each reasoning block in pieces, and wants it back whole. */
function mergeDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = ['text', 'summary'].find((name) => piece.type === `reasoning.${name}`);
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) {
    details.push({ ...piece });
    return;
  }
  const joined = `${last[field] ?? ''}${piece[field] ?? ''}`;
  for (const [name, value] of Object.entries(piece)) {
    if (value) last[name] = value;
  }
  last[field] = joined;
}

function isWholeJson(text: string): boolean {
  try {
    return Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

/** Servers omit the index, give every call index 0, omit ids, or repeat the id and name in every piece. */
function startsAnother(call: Call, { id, index, function: piece }: CallDelta): boolean {
  if (id && call.id && id !== call.id) return true;
  if (!piece?.name || !call.name) return false;
  if (piece.name !== call.name || (index === undefined && !id)) return true;
  return argumentsOf(piece).trimStart().startsWith('{') && isWholeJson(call.arguments);
}

/** A few servers send the arguments as an object. */
function argumentsOf(piece: CallDelta['function']): string {
  const written = piece?.arguments ?? '';
  return typeof written === 'string' ? written : JSON.stringify(written);
}

const textOfParts = (parts: string | Part[] = ''): string =>
  typeof parts === 'string' ? parts : parts.map((part) => part.text ?? '').join('');

class ChatDecoder {
  readonly #draft: Draft;
  readonly #onDelta: OnDelta;
  readonly #reasoning: Extract<Block, { type: 'reasoning' }> = { type: 'reasoning', text: '' };
  readonly #text: Extract<Block, { type: 'text' }> = { type: 'text', text: '' };
  readonly #details: Detail[] = [];
  readonly #callsByIndex = new Map<number, Call>();
  #latestCall: Call | undefined;
  #refused = false;
  #inGeminiThought = false;

  constructor(draft: Draft, onDelta: OnDelta) {
    this.#draft = draft;
    this.#onDelta = onDelta;
    draft.blocks.push(this.#text);
  }

  take(chunk: ChatChunk): void {
    const choice = chunk.choices?.[0] ?? {};
    const usage = chunk.usage ?? chunk.x_groq?.usage ?? choice.usage;
    if (usage) {
      this.#draft.usage = tokensOf(usage);
      this.#draft.costUsd = reportedCost(usage) ?? this.#draft.costUsd;
    }
    const error = choice.error || chunk.x_groq?.error;
    if (error) throw new ErrorInStream(error);
    if (choice.delta) this.#takeDelta(choice.delta);
    if (choice.finish_reason) this.#finish(choice.finish_reason, choice.native_finish_reason ?? '');
  }

  #finish(reason: string, nativeReason: string): void {
    this.#draft.finishReason = reason;
    this.#draft.stop = this.#refused ? 'refusal' : stopOf(reason, nativeReason);
  }

  #takeDelta(delta: Delta): void {
    if (delta.reasoning_content) this.#addReasoning(delta.reasoning_content, { field: 'reasoning_content' });
    else if (delta.reasoning) this.#addReasoning(delta.reasoning, { field: 'reasoning' });
    if (delta.encrypted_content) this.#addReasoning('', { encrypted_content: delta.encrypted_content });
    for (const detail of delta.reasoning_details ?? []) mergeDetail(this.#details, detail);
    if (this.#details.length) this.#addReasoning('', { field: undefined, reasoning_details: this.#details });

    if (Array.isArray(delta.content)) this.#takeParts(delta.content);
    else if (delta.content) this.#takeContent(delta.content, delta.extra_content?.google?.thought === true);
    if (delta.refusal) {
      this.#refused = true;
      this.#addText(delta.refusal);
    }
    for (const call of delta.tool_calls ?? []) this.#addCall(call);
  }

  #takeParts(parts: Part[]): void {
    for (const part of parts) {
      if (part.type === 'thinking') this.#addReasoning(textOfParts(part.thinking), { field: 'content' });
      else this.#addText(part.text ?? '');
    }
  }

  /** Gemini marks its thoughts, and also wraps them in tags. The closing tag comes with the first words of the answer. */
  #takeContent(content: string, isThought: boolean): void {
    if (isThought) this.#addReasoning(content.replace(/<\/?thought>/g, ''));
    else this.#addText(this.#inGeminiThought ? content.replace(/^\s*<\/thought>/, '') : content);
    this.#inGeminiThought = isThought;
  }

  #addText(piece: string): void {
    this.#text.text += piece;
    this.#onDelta('text', piece);
  }

  /** `raw` says how to send the reasoning back: in which `field`, and with what else. */
  #addReasoning(piece: string, raw?: Detail): void {
    const { blocks } = this.#draft;
    if (blocks[0] !== this.#reasoning) blocks.unshift(this.#reasoning);
    this.#reasoning.text += piece;
    if (raw) this.#reasoning.raw = { ...this.#reasoning.raw, ...raw };
    this.#onDelta('reasoning', piece);
  }

  #addCall(delta: CallDelta): void {
    let call = delta.index === undefined ? this.#latestCall : this.#callsByIndex.get(delta.index);
    if (!call || startsAnother(call, delta)) {
      call = { type: 'call', id: '', name: '', arguments: '' };
      this.#draft.blocks.push(call);
    }
    this.#latestCall = call;
    if (delta.index !== undefined) this.#callsByIndex.set(delta.index, call);
    call.id ||= delta.id ?? '';
    call.name ||= delta.function?.name ?? '';
    call.arguments += argumentsOf(delta.function);
    if (delta.extra_content) call.raw = { extra_content: delta.extra_content };
  }
}

export function chatDecoder(draft: Draft, onDelta: OnDelta): (chunk: ChatChunk) => void {
  const decoder = new ChatDecoder(draft, onDelta);
  return (chunk) => decoder.take(chunk);
}
