// The Agent Trajectory Interchange Format, version 1.8.
import { textOf } from '../../protocol/blocks.ts';
import type { Entry, EventOf } from '../../protocol/index.ts';
import { promptTokens } from '../../protocol/totals.ts';
import type { Step } from '../fold-steps.ts';
import { type Account, accountsOf, argumentsOf, isFromUser } from './steps.ts';

const timestamp = (time: number) => new Date(time).toISOString();
const unlessEmpty = <T>(list: T[]) => (list.length ? list : undefined);

function messageStep(message: Entry & EventOf<'user'>): object {
  return { timestamp: timestamp(message.time), source: isFromUser(message) ? 'user' : 'system', message: message.text };
}

function agentStep({ reply, calls }: Step): object {
  const toolCalls = calls.map(({ call }) => ({
    tool_call_id: call.id,
    function_name: call.name,
    arguments: argumentsOf(call),
  }));
  const results = calls.flatMap(({ call, result, steps: subagent }) => {
    if (!result) return [];
    return {
      source_call_id: call.id,
      content: result.text,
      subagent_trajectory_ref: subagent && [{ trajectory_id: call.id }],
    };
  });
  return {
    timestamp: timestamp(reply.time),
    source: 'agent',
    model_name: reply.model,
    message: textOf(reply.blocks),
    reasoning_content: textOf(reply.blocks, 'reasoning') || undefined,
    tool_calls: unlessEmpty(toolCalls),
    observation: calls.length ? { results } : undefined,
    metrics: {
      prompt_tokens: promptTokens(reply.usage),
      completion_tokens: reply.usage.output,
      cached_tokens: reply.usage.cacheRead,
      cost_usd: reply.costUsd ?? undefined,
    },
  };
}

function stepsOf({ context, steps, unanswered }: Account): object[] {
  const all = [
    ...(context ? [{ source: 'system', message: context.system }] : []),
    ...steps.flatMap((step) => [...step.before.map(messageStep), agentStep(step)]),
    ...unanswered.map(messageStep),
  ];
  return all.map((step, index) => ({ step_id: index + 1, ...step }));
}

export function toAtif(entries: Entry[], version: string): object {
  const { main, of, totals, sessionId } = accountsOf(entries);

  function trajectory(account: Account, id: string): object {
    const calls = account.steps.flatMap((step) => step.calls);
    const subagents = calls.flatMap(({ call, steps }) => (steps ? trajectory(of(call.id, steps), call.id) : []));
    return {
      schema_version: 'ATIF-v1.8',
      session_id: sessionId,
      trajectory_id: id,
      agent: { name: 'tarn', version, model_name: account.steps[0]?.reply.model },
      steps: stepsOf(account),
      subagent_trajectories: unlessEmpty(subagents),
    };
  }

  return {
    ...trajectory(main, sessionId),
    final_metrics: {
      total_prompt_tokens: promptTokens(totals.usage),
      total_completion_tokens: totals.usage.output,
      total_cached_tokens: totals.usage.cacheRead,
      total_cost_usd: totals.costUsd ?? undefined,
    },
  };
}
