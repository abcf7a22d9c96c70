// The Agent Trajectory Interchange Format, version 1.8.
import { textOf } from '../../protocol/blocks.ts';
import type { Entry, EventOf, Image } from '../../protocol/index.ts';
import { promptTokens } from '../../protocol/totals.ts';
import type { Step } from '../fold-steps.ts';
import { type Account, accountsOf, argumentsOf, isFromUser } from './steps.ts';

const timestamp = (time: number) => new Date(time).toISOString();
const unlessEmpty = <T>(list: T[]) => (list.length ? list : undefined);

/** ATIF names an image by a path or a URL, which this gives. */
type PlaceImage = (image: Image) => string;

const asDataUrl: PlaceImage = ({ mediaType, base64 }) => `data:${mediaType};base64,${base64}`;

function contentOf(texts: string[], images: Image[] | undefined, placeImage: PlaceImage): string | object[] {
  const text = texts.join('\n\n');
  if (!images?.length) return text;
  const sources = images.map((image) => ({ media_type: image.mediaType, path: placeImage(image) }));
  return [{ type: 'text', text }, ...sources.map((source) => ({ type: 'image', source }))];
}

function messageStep(message: Entry & EventOf<'user'>, placeImage: PlaceImage): object {
  const attached = message.attachments?.map(({ path, text }) => `Attached, ${path}:\n${text}`) ?? [];
  return {
    timestamp: timestamp(message.time),
    source: isFromUser(message) ? 'user' : 'system',
    message: contentOf([message.text, ...attached], message.images, placeImage),
  };
}

function agentOf({ steps, context }: Account, version: string): object {
  return {
    name: 'tarn',
    version,
    model_name: steps[0]?.reply.model,
    tool_definitions: context?.tools.map((tool) => ({ type: 'function', function: tool })),
  };
}

function agentStep({ reply, calls }: Step, placeImage: PlaceImage): object {
  const toolCalls = calls.map(({ call }) => ({
    tool_call_id: call.id,
    function_name: call.name,
    arguments: argumentsOf(call),
  }));
  const results = calls.flatMap(({ call, result, steps: subagent }) => {
    if (!result) return [];
    return {
      source_call_id: call.id,
      content: contentOf([result.text], result.images, placeImage),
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

function stepsOf({ context, steps, unanswered }: Account, placeImage: PlaceImage): object[] {
  const messageSteps = (messages: Account['unanswered']) => messages.map((each) => messageStep(each, placeImage));
  const all = [
    ...(context ? [{ source: 'system', message: context.system }] : []),
    ...steps.flatMap((step) => [...messageSteps(step.before), agentStep(step, placeImage)]),
    ...messageSteps(unanswered),
  ];
  return all.map((step, index) => ({ step_id: index + 1, ...step }));
}

export function toAtif(entries: Entry[], version: string, placeImage = asDataUrl): object {
  const { main, of, totals, sessionId, result } = accountsOf(entries);

  function trajectory(account: Account, id: string): object {
    const calls = account.steps.flatMap((step) => step.calls);
    const subagents = calls.flatMap(({ call, steps }) => (steps ? trajectory(of(call.id, steps), call.id) : []));
    return {
      schema_version: 'ATIF-v1.8',
      session_id: sessionId,
      trajectory_id: id,
      agent: agentOf(account, version),
      steps: stepsOf(account, placeImage),
      subagent_trajectories: unlessEmpty(subagents),
    };
  }

  return {
    ...trajectory(main, sessionId),
    extra: result && { status: result.status, result: result.text },
    final_metrics: {
      total_prompt_tokens: promptTokens(totals.usage),
      total_completion_tokens: totals.usage.output,
      total_cached_tokens: totals.usage.cacheRead,
      total_cost_usd: totals.costUsd ?? undefined,
    },
  };
}
