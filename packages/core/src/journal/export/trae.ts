// Writes a session in the shape of Trae Agent's trajectory. `trae-schema.ts` marks the keys that Tarn adds.
import { textOf } from '../../protocol/blocks.ts';
import type { Entry, EventOf, Result } from '../../protocol/index.ts';
import { type Step, stateOf } from '../fold-steps.ts';
import { describeStep, tagsOf } from '../step-deeds.ts';
import { type Account, accountsOf, argumentsOf } from './steps.ts';
import { INTERRUPTED } from './trae-schema.ts';

const STATES = { done: 'completed', error: 'error', interrupted: 'error', running: 'calling_tool' };

type AccountOf = ReturnType<typeof accountsOf>['of'];

/** Local time in microseconds, with no zone, as Python writes it. */
const localTime = (time: number) =>
  new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().replace('Z', '000');
const orNull = <T>(list: T[]) => (list.length ? list : null);

const callsIn = ({ calls }: Step) =>
  orNull(calls.map(({ call }) => ({ call_id: call.id, name: call.name, arguments: argumentsOf(call), id: null })));

function resultsIn({ calls }: Step) {
  return calls
    .flatMap(({ result }) => result ?? [])
    .map(({ callId, isError, text }) => ({
      call_id: callId,
      success: !isError,
      result: isError ? null : text,
      error: isError ? text : null,
      id: null,
    }));
}

const resultMessages = (step: Step) =>
  resultsIn(step).map((tool_result) => ({ role: 'user', content: null, tool_result }));

function responseOf(step: Step) {
  const { blocks, model, finishReason, stop, usage, costUsd } = step.reply;
  return {
    content: textOf(blocks),
    model,
    finish_reason: finishReason ?? stop,
    usage: {
      input_tokens: usage.input,
      output_tokens: usage.output,
      cache_creation_input_tokens: usage.cacheWrite,
      cache_read_input_tokens: usage.cacheRead,
      reasoning_tokens: null,
      cost_usd: costUsd,
    },
    tool_calls: callsIn(step),
  };
}

function errorOf(step: Step): string | null {
  if (stateOf(step) === 'interrupted') return INTERRUPTED;
  return step.reply.error ?? resultsIn(step).find(({ error }) => error)?.error ?? null;
}

function agentStep(step: Step, accountOf: AccountOf): object {
  const { number, reply, summary, calls } = step;
  const subagents = calls.flatMap(({ call, steps }) =>
    steps ? [[call.id, accountOf(call.id, steps).steps.map((each) => agentStep(each, accountOf))]] : [],
  );
  return {
    step_number: number,
    timestamp: localTime(reply.time),
    state: STATES[stateOf(step)],
    llm_messages: orNull(resultMessages(step)),
    llm_response: responseOf(step),
    tool_calls: callsIn(step),
    tool_results: orNull(resultsIn(step)),
    reflection: reply.reflection ?? null,
    error: errorOf(step),
    lakeview_summary: summary ? [tagsOf(step).join(' · '), describeStep(step), summary.details].join('\n') : null,
    ...(subagents.length && { subagent_steps: Object.fromEntries(subagents) }),
  };
}

/** Trae says why a run ended early in a step that has no reply. */
function failureStep({ status, text }: Result, number: number, time: number): object {
  return {
    step_number: number,
    timestamp: localTime(time),
    state: 'error',
    llm_messages: null,
    llm_response: null,
    tool_calls: null,
    tool_results: null,
    reflection: null,
    error: text,
    status,
  };
}

function interaction(step: Account['steps'][number], previous: Step | undefined, context?: EventOf<'context'>): object {
  const { provider, model, time } = step.reply;
  return {
    timestamp: localTime(time),
    provider,
    model,
    input_messages: [
      ...(previous ? resultMessages(previous) : [{ role: 'system', content: context?.system ?? '' }]),
      ...step.before.map(({ text, origin }) => ({ role: 'user', content: text, origin })),
    ],
    response: responseOf(step),
    tools_available: context?.tools.map(({ name }) => name) ?? null,
  };
}

export function toTrae(entries: Entry[]): object {
  const { main, of, result } = accountsOf(entries);
  const { steps, context, unanswered } = main;
  const start = entries.find(({ type }) => type === 'user')?.time ?? 0;
  const end = entries.at(-1)?.time ?? 0;
  const first = steps[0]?.reply ?? entries.find((entry) => entry.type === 'session');
  const messages = [...steps.flatMap(({ before }) => before), ...unanswered];
  const agentSteps = steps.map((step) => agentStep(step, of));
  const endedEarly = result && result.status !== 'done' && result.status !== 'blocked';
  if (endedEarly) agentSteps.push(failureStep(result, steps.length + 1, end));
  return {
    task: messages.find(({ origin }) => origin === 'prompt')?.text ?? '',
    start_time: localTime(start),
    end_time: result ? localTime(end) : '',
    provider: first?.provider ?? '',
    model: first?.model ?? '',
    max_steps: context?.maxSteps ?? steps.length,
    llm_interactions: steps.map((step, index) => interaction(step, steps[index - 1], context)),
    agent_steps: agentSteps,
    success: result?.status === 'done',
    final_result: result?.text ?? null,
    execution_time: (end - start) / 1000,
  };
}
