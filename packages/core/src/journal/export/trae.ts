import { textOf } from '../../protocol/blocks.ts';
import type { Entry } from '../../protocol/index.ts';
import { type Step, stateOf } from '../fold-steps.ts';
import { type Account, accountsOf, argumentsOf } from './steps.ts';

const STATES = { done: 'completed', error: 'error', interrupted: 'error', running: 'calling_tool' };

/** Local time in microseconds, with no zone, as Python writes it. */
const localTime = (time: number) =>
  new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().replace('Z', '000');
const orNull = <T>(list: T[]) => (list.length ? list : null);

const callsIn = ({ calls }: Step) =>
  orNull(calls.map(({ call }) => ({ call_id: call.id, name: call.name, arguments: argumentsOf(call), id: null })));

const resultsIn = ({ calls }: Step) =>
  calls.flatMap(({ result }) =>
    result
      ? {
          call_id: result.callId,
          success: !result.isError,
          result: result.isError ? null : result.text,
          error: result.isError ? result.text : null,
          id: null,
        }
      : [],
  );

const resultMessages = (step: Step) =>
  resultsIn(step).map((tool_result) => ({ role: 'user', content: null, tool_result }));

function responseOf(step: Step, usage: object) {
  const {
    blocks,
    model,
    finishReason,
    stop,
    usage: { input, output },
  } = step.reply;
  return {
    content: textOf(blocks),
    model,
    finish_reason: finishReason ?? stop,
    usage: { input_tokens: input, output_tokens: output, ...usage },
    tool_calls: callsIn(step),
  };
}

/** Trae Agent's trajectory. Beyond Trae's keys there is only `subagent_steps`, on a step that started subagents. */
export function toTrae(entries: Entry[]): object {
  const { main, of, result } = accountsOf(entries);
  const start = entries.find(({ type }) => type === 'user')?.time ?? 0;
  const end = entries.at(-1)?.time ?? 0;
  const stepsOf = ({ steps }: Account): object[] =>
    steps.map((step) => {
      const { summary, calls } = step;
      const nested = calls.flatMap(({ call, steps: own }) => (own ? [[call.id, stepsOf(of(call.id, own))]] : []));
      return {
        step_number: step.number,
        timestamp: localTime(step.reply.time),
        state: STATES[stateOf(step)],
        llm_messages: orNull(resultMessages(step)),
        llm_response: responseOf(step, {}),
        tool_calls: callsIn(step),
        tool_results: orNull(resultsIn(step)),
        reflection: null,
        error:
          stateOf(step) === 'interrupted'
            ? 'Interrupted.'
            : (resultsIn(step).find(({ error }) => error)?.error ?? null),
        lakeview_summary: summary ? [summary.tags.join(' · '), summary.task, summary.details].join('\n') : null,
        ...(nested.length && { subagent_steps: Object.fromEntries(nested) }),
      };
    });
  const { steps, context, unanswered } = main;
  const failure = result &&
    result.status !== 'done' &&
    result.status !== 'blocked' && {
      step_number: steps.length + 1,
      timestamp: localTime(end),
      state: 'error',
      llm_messages: null,
      llm_response: null,
      tool_calls: null,
      tool_results: null,
      reflection: null,
      error: result.text,
    };
  const first = steps[0]?.reply ?? entries.find((entry) => entry.type === 'session');
  return {
    task:
      [...steps.flatMap(({ before }) => before), ...unanswered].find(({ origin }) => origin === 'prompt')?.text ?? '',
    start_time: localTime(start),
    end_time: result ? localTime(end) : '',
    provider: first?.provider ?? '',
    model: first?.model ?? '',
    max_steps: context?.maxSteps ?? steps.length,
    llm_interactions: steps.map((step, index) => {
      const { provider, model, time, usage } = step.reply;
      const previous = steps[index - 1];
      return {
        timestamp: localTime(time),
        provider,
        model,
        input_messages: [
          ...(previous ? resultMessages(previous) : [{ role: 'system', content: context?.system ?? '' }]),
          ...step.before.map(({ text }) => ({ role: 'user', content: text })),
        ],
        response: responseOf(step, {
          cache_creation_input_tokens: usage.cacheWrite,
          cache_read_input_tokens: usage.cacheRead,
          reasoning_tokens: null,
        }),
        tools_available: context?.tools.map(({ name }) => name) ?? null,
      };
    }),
    agent_steps: [...stepsOf(main), ...(failure ? [failure] : [])],
    success: result?.status === 'done',
    final_result: result?.text ?? null,
    execution_time: (end - start) / 1000,
  };
}
