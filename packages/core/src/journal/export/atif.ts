import { textOf } from '../../protocol/blocks.ts';
import type { Entry } from '../../protocol/index.ts';
import { promptTokens } from '../../protocol/totals.ts';
import { type Account, accountsOf, argumentsOf } from './steps.ts';

/** The Agent Trajectory Interchange Format, version 1.8. */
export function toAtif(entries: Entry[], version: string): object {
  const { main, of, totals, sessionId } = accountsOf(entries);
  const timestamp = (time: number) => new Date(time).toISOString();
  const said = ({ origin, text, time }: Account['unanswered'][number]) => ({
    timestamp: timestamp(time),
    source: origin === 'prompt' || origin === 'steer' ? 'user' : 'system',
    message: text,
  });

  function trajectory({ steps, context, unanswered }: Account, id: string): object {
    const all = steps.flatMap(({ before, reply, calls }) => [
      ...before.map(said),
      {
        timestamp: timestamp(reply.time),
        source: 'agent',
        model_name: reply.model,
        message: textOf(reply.blocks),
        reasoning_content: textOf(reply.blocks, 'reasoning') || undefined,
        tool_calls: calls.length
          ? calls.map(({ call }) => ({ tool_call_id: call.id, function_name: call.name, arguments: argumentsOf(call) }))
          : undefined,
        observation: calls.length
          ? {
              results: calls.flatMap(({ call, result, steps: own }) =>
                result
                  ? {
                      source_call_id: call.id,
                      content: result.text,
                      subagent_trajectory_ref: own && [{ trajectory_id: call.id }],
                    }
                  : [],
              ),
            }
          : undefined,
        metrics: {
          prompt_tokens: promptTokens(reply.usage),
          completion_tokens: reply.usage.output,
          cached_tokens: reply.usage.cacheRead,
          cost_usd: reply.costUsd ?? undefined,
        },
      },
    ]);
    const nested = steps.flatMap(({ calls }) =>
      calls.flatMap(({ call, steps: own }) => (own ? trajectory(of(call.id, own), call.id) : [])),
    );
    return {
      schema_version: 'ATIF-v1.8',
      session_id: sessionId,
      trajectory_id: id,
      agent: { name: 'tarn', version, model_name: steps[0]?.reply.model },
      steps: [...(context ? [{ source: 'system', message: context.system }] : []), ...all, ...unanswered.map(said)].map(
        (step, index) => ({ step_id: index + 1, ...step }),
      ),
      subagent_trajectories: nested.length ? nested : undefined,
    };
  }
  const { usage, costUsd } = totals;
  const final_metrics = {
    total_prompt_tokens: promptTokens(usage),
    total_completion_tokens: usage.output,
    total_cached_tokens: usage.cacheRead,
    total_cost_usd: costUsd ?? undefined,
  };
  return { ...trajectory(main, sessionId), final_metrics };
}
