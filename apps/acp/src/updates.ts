import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import type { SessionUpdate, ToolCall, ToolKind } from '@agentclientprotocol/sdk';
import {
  type Agent,
  type Call,
  describeAttempt,
  describeCompaction,
  describeVerdict,
  type Entry,
  type Event,
  type EventOf,
  type Mode,
  oneLine,
  parseArguments,
  printable,
  type SessionView,
  spelledOut,
  type Todo,
} from '@tarn/core';
import { fenced, imageBlock, showChange, textBlock, verbatim } from './content.ts';

const KINDS: Record<EventOf<'tool_call'>['kind'], ToolKind> = {
  read: 'read',
  search: 'search',
  edit: 'edit',
  run: 'execute',
  fetch: 'fetch',
  think: 'think',
  delegate: 'other',
  report: 'other',
  other: 'other',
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

function wordsOf({ blocks }: EventOf<'reply'>): SessionUpdate[] {
  return blocks.flatMap((block) => (block.type !== 'call' && block.text ? chunk(block.type, block.text) : []));
}

/** Turns the events that a view has taken into the updates that an editor draws. Of a subagent, only the calls show. */
export class Updates {
  readonly #agent: Agent;
  readonly #view: SessionView;
  #modeShown: Mode;
  /** The id of the card that shows the attempts that are under way. */
  #attemptsCard: string | undefined;

  constructor(agent: Agent, view: SessionView) {
    this.#agent = agent;
    this.#view = view;
    this.#modeShown = agent.info.mode;
  }

  /** The card of a call that has started and not yet ended. */
  running(callId: string): ToolCall | undefined {
    const { request, start, result } = this.#view.past.calls.get(callId) ?? {};
    if (!start || result) return undefined;
    const rawInput = inputOf(request);
    const path = start.kind === 'read' || start.kind === 'edit' ? rawInput?.path : undefined;
    const prefix = start.agent === 'main' ? '' : 'Subagent: ';
    return {
      toolCallId: callId,
      title: oneLine(spelledOut(`${prefix}${start.name} ${start.subject}`), 200),
      kind: KINDS[start.kind],
      status: 'in_progress',
      rawInput,
      locations: typeof path === 'string' ? [{ path: resolve(this.#agent.info.cwd, path) }] : undefined,
    };
  }

  /** The editor has drawn a live prompt itself, and a live reply has come as deltas. */
  stored(entry: Entry): SessionUpdate[] {
    if (entry.type === 'retry') return [];
    if (entry.agent !== 'main') return this.live(entry);
    if (entry.type === 'user' && (entry.origin === 'prompt' || entry.origin === 'steer')) {
      const blocks = [textBlock(entry.text), ...(entry.images ?? []).map(imageBlock)];
      return blocks.map((content) => ({ sessionUpdate: 'user_message_chunk', content }));
    }
    // The winner's replies are never streamed, so `live` sends their words too.
    const said = entry.type === 'reply' && !entry.attempt ? wordsOf(entry) : [];
    return [...said, ...this.live(entry)];
  }

  live(event: Event): SessionUpdate[] {
    const main = !('agent' in event) || event.agent === 'main';
    switch (event.type) {
      case 'text_delta':
        return [chunk('text', event.text)];
      case 'reasoning_delta':
        return [chunk('reasoning', event.text)];
      case 'reply':
        return main ? [...(event.attempt ? wordsOf(event) : []), ...this.#usage()] : [];
      case 'tool_call':
        return this.#begin(event);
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
      case 'info':
        return this.#mode(event.info.mode);
      case 'attempts_start':
        return [this.#beginAttempts()];
      case 'attempt':
        return this.#showAttempts();
      case 'result':
        return this.#endAttempts(event);
      default:
        return [];
    }
  }

  #usage(): SessionUpdate[] {
    const size = this.#agent.info.contextWindow;
    const used = this.#view.past.contextTokens;
    const amount = this.#view.spent.costUsd;
    const cost = amount === null ? undefined : { amount, currency: 'USD' };
    return size && used ? [{ sessionUpdate: 'usage_update', used, size, cost }] : [];
  }

  #mode(mode: Mode): SessionUpdate[] {
    if (mode === this.#modeShown) return [];
    this.#modeShown = mode;
    return [{ sessionUpdate: 'current_mode_update', currentModeId: mode }];
  }

  #beginAttempts(): SessionUpdate {
    this.#attemptsCard = randomUUID();
    return { sessionUpdate: 'tool_call', toolCallId: this.#attemptsCard, title: 'Attempts', status: 'in_progress' };
  }

  #showAttempts(): SessionUpdate[] {
    const toolCallId = this.#attemptsCard;
    const rows = this.#view.past.attemptRuns.at(-1)?.attempts.map(describeAttempt) ?? [];
    return toolCallId ? [{ sessionUpdate: 'tool_call_update', toolCallId, content: [verbatim(rows.join('\n'))] }] : [];
  }

  #endAttempts({ status, text }: EventOf<'result'>): SessionUpdate[] {
    const toolCallId = this.#attemptsCard;
    const run = this.#view.past.attemptRuns.at(-1);
    if (!toolCallId || !run) return [];
    this.#attemptsCard = undefined;
    const isDone = status === 'done';
    // Unless the winner ended with a call, its answer has come with its steps.
    const hasAnswered = isDone && !this.#view.past.steps.all.at(-1)?.calls.length;
    const outcome = hasAnswered ? describeVerdict(run).join('\n') : text;
    return [
      { sessionUpdate: 'tool_call_update', toolCallId, status: isDone ? 'completed' : 'failed' },
      aside(fenced(printable(outcome))),
      ...this.#usage(),
    ];
  }

  #begin({ callId }: EventOf<'tool_call'>): SessionUpdate[] {
    const call = this.running(callId);
    return call ? [{ sessionUpdate: 'tool_call', ...call }] : [];
  }

  #end({ callId, text, images = [], change, isError }: EventOf<'tool_result'>): SessionUpdate[] {
    // A call that a crash kept from starting has a result, but no card.
    if (!this.#view.past.calls.get(callId)?.start) return [];
    const pictures = images.map((image) => ({ type: 'content' as const, content: imageBlock(image) }));
    const shown = change ? showChange(change, this.#agent.info.cwd) : { content: [verbatim(text), ...pictures] };
    return [
      { sessionUpdate: 'tool_call_update', toolCallId: callId, status: isError ? 'failed' : 'completed', ...shown },
    ];
  }
}
