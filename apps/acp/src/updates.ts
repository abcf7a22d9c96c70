import { resolve } from 'node:path';
import type { SessionUpdate, ToolCall, ToolKind } from '@agentclientprotocol/sdk';
import {
  addTotals,
  type Call,
  callsOf,
  describeCompaction,
  type Entry,
  type Event,
  type EventOf,
  NO_TOTALS,
  oneLine,
  parseArguments,
  promptTokens,
  type SessionInfo,
  spelledOut,
  type Todo,
} from '@tarn/core';
import { imageBlock, showChange, textBlock, verbatim } from './content.ts';

const KINDS: Record<string, ToolKind> = {
  read_file: 'read',
  list_files: 'search',
  ripgrep: 'search',
  mcp_find: 'search',
  edit_file: 'edit',
  write_file: 'edit',
  str_replace_based_edit_tool: 'edit',
  json_edit_tool: 'edit',
  bash: 'execute',
  job: 'execute',
  web_fetch: 'fetch',
  web_search: 'fetch',
  wikipedia: 'fetch',
  todo: 'think',
  sequential_thinking: 'think',
};

const chunk = (type: 'text' | 'reasoning', text: string): SessionUpdate => ({
  sessionUpdate: type === 'text' ? 'agent_message_chunk' : 'agent_thought_chunk',
  content: textBlock(text),
});

/** Tarn's own words, set apart from the model's. */
export const aside = (text: string): SessionUpdate => chunk('text', `\n\n${text}\n\n`);

const plan = (todos: Todo[]): SessionUpdate => ({
  sessionUpdate: 'plan',
  entries: todos.map(({ text, status }) => ({
    content: text,
    priority: 'medium',
    status: status === 'done' ? 'completed' : status,
  })),
});

function inputOf(call: Call | undefined): Record<string, unknown> | undefined {
  try {
    return call && parseArguments(call);
  } catch {
    return undefined;
  }
}

/** Turns one session's events into the updates that an editor draws. Of a subagent, only the calls show. */
export class Updates {
  readonly #info: SessionInfo;
  readonly #requested = new Map<string, Call>();
  readonly #running = new Map<string, ToolCall>();
  #totals = NO_TOTALS;

  constructor(info: SessionInfo) {
    this.#info = info;
  }

  running(callId: string): ToolCall | undefined {
    return this.#running.get(callId);
  }

  /** The editor has drawn a live prompt itself, and a live reply has come as deltas. */
  stored(entry: Entry): SessionUpdate[] {
    if (entry.type === 'retry') return [];
    if (entry.agent !== 'main') return this.live(entry);
    if (entry.type === 'user' && (entry.origin === 'prompt' || entry.origin === 'steer')) {
      const blocks = [textBlock(entry.text), ...(entry.images ?? []).map(imageBlock)];
      return blocks.map((content) => ({ sessionUpdate: 'user_message_chunk', content }));
    }
    const blocks = entry.type === 'reply' ? entry.blocks : [];
    const said = blocks.flatMap((block) => (block.type !== 'call' && block.text ? chunk(block.type, block.text) : []));
    return [...said, ...this.live(entry)];
  }

  live(event: Event): SessionUpdate[] {
    const main = !('agent' in event) || event.agent === 'main';
    if (event.type === 'reply' || event.type === 'side_call') this.#totals = addTotals(this.#totals, event);
    switch (event.type) {
      case 'text_delta':
        return [chunk('text', event.text)];
      case 'reasoning_delta':
        return [chunk('reasoning', event.text)];
      case 'reply':
        for (const call of callsOf(event.blocks)) this.#requested.set(call.id, call);
        return main ? this.#usage(event) : [];
      case 'tool_call':
        return [this.#begin(event, main)];
      case 'tool_progress':
        return [{ sessionUpdate: 'tool_call_update', toolCallId: event.callId, content: [verbatim(event.tail)] }];
      case 'tool_result':
        return [...this.#end(event), ...(main && event.todos ? [plan(event.todos)] : [])];
      case 'retry':
        // The protocol cannot take back the text that has been sent.
        return main ? [aside(`${event.reason} Trying again (${event.attempt} of ${event.maxRetries}).`)] : [];
      case 'compaction':
        return main ? [aside(describeCompaction(event))] : [];
      case 'notice':
        return [aside(event.text)];
      default:
        return [];
    }
  }

  #usage({ usage }: EventOf<'reply'>): SessionUpdate[] {
    const { contextWindow: size } = this.#info;
    const { costUsd: amount } = this.#totals;
    const used = promptTokens(usage) + usage.output;
    const cost = amount === null ? undefined : { amount, currency: 'USD' };
    return size && used ? [{ sessionUpdate: 'usage_update', used, size, cost }] : [];
  }

  #begin({ callId, name, subject }: EventOf<'tool_call'>, main: boolean): SessionUpdate {
    const rawInput = inputOf(this.#requested.get(callId));
    const kind = KINDS[name] ?? 'other';
    const path = (kind === 'read' || kind === 'edit') && rawInput?.path;
    const call: ToolCall = {
      toolCallId: callId,
      title: oneLine(spelledOut(`${main ? '' : 'Subagent: '}${name} ${subject}`), 200),
      kind,
      status: 'in_progress',
      rawInput,
      locations: typeof path === 'string' ? [{ path: resolve(this.#info.cwd, path) }] : undefined,
    };
    this.#running.set(callId, call);
    return { sessionUpdate: 'tool_call', ...call };
  }

  #end({ callId, text, images = [], change, isError }: EventOf<'tool_result'>): SessionUpdate[] {
    this.#requested.delete(callId);
    // A call that a crash kept from starting has a result, but no card.
    if (!this.#running.delete(callId)) return [];
    const pictures = images.map((image) => ({ type: 'content' as const, content: imageBlock(image) }));
    const shown = change ? showChange(change, this.#info.cwd) : { content: [verbatim(text), ...pictures] };
    return [
      { sessionUpdate: 'tool_call_update', toolCallId: callId, status: isError ? 'failed' : 'completed', ...shown },
    ];
  }
}
