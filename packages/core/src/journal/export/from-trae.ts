// Trae Agent's trajectory file, as far as Tarn reads it.

import * as z from 'zod';
import { oneLine } from '../../base/wording.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { Block, Durable, Entry } from '../../protocol/index.ts';
import { TAGS } from '../../protocol/names.ts';
import { NO_TOTALS } from '../../protocol/totals.ts';
import { FORMAT_VERSION } from '../format.ts';
import { kindOfRecordedCall } from '../recorded-kinds.ts';
import { deriveSummary } from '../step-summary.ts';

const text = z.string().nullish();
const tokens = z.number().nullish();
const Call = z.object({ call_id: z.string(), name: z.string(), arguments: z.unknown() });
const Result = z.object({ call_id: z.string(), success: z.boolean(), result: text, error: text });
const Response = z.object({
  content: text,
  model: text,
  finish_reason: text,
  usage: z
    .object({
      input_tokens: tokens,
      output_tokens: tokens,
      cache_read_input_tokens: tokens,
      cache_creation_input_tokens: tokens,
    })
    .nullish(),
  tool_calls: z.array(Call).nullish(),
});

const Trajectory = z.object({
  task: z.string(),
  start_time: z.string(),
  provider: text,
  model: text,
  llm_interactions: z
    .array(z.object({ input_messages: z.array(z.object({ content: text })).nullish(), response: Response.nullish() }))
    .default([]),
  agent_steps: z.array(
    z.object({
      timestamp: text,
      llm_response: Response.nullish(),
      tool_calls: z.array(Call).nullish(),
      tool_results: z.array(Result).nullish(),
      error: text,
      lakeview_summary: text,
    }),
  ),
  success: z.boolean().nullish(),
  final_result: text,
});

/** A trajectory as a session's entries. Its `cwd` is empty unless the trajectory names the project's root. */
export function fromTrae(json: unknown): Entry[] {
  const { data, error } = Trajectory.safeParse(json);
  if (!data)
    throw new UsageError(
      `This is not a Trae trajectory:\n${z.prettifyError(new z.ZodError(error.issues.slice(0, 3)))}`,
    );
  const entries: Entry[] = [];
  let time = Date.parse(data.start_time) || 0;
  const add = (event: Durable) =>
    entries.push({ ...event, id: entries.length + 1, parent: entries.length || null, agent: 'main', time });
  const opening = data.llm_interactions[0]?.input_messages?.map(({ content }) => content).join('\n') ?? '';
  add({
    type: 'session',
    version: FORMAT_VERSION,
    sessionId: 'trae',
    importedFrom: 'trae',
    cwd: /(?:\[Project root path\]:\s*|^Workspace root: )(\/.*)/m.exec(opening)?.[1]?.trim() ?? '',
  });
  add({ type: 'user', origin: 'prompt', text: data.task });

  let fixed = false;
  const used = new Set<string>();
  const steps = data.agent_steps.filter((step) => step.llm_response);
  for (const [index, step] of steps.entries()) {
    const { content, model, finish_reason, tool_calls } = step.llm_response ?? {};
    const usage = data.llm_interactions[index]?.response?.usage ?? step.llm_response?.usage;
    const calls = tool_calls ?? step.tool_calls ?? [];
    // Some servers give every call the same id.
    const ids = calls.map(({ call_id }, at) =>
      used.has(call_id) ? `${call_id}_${index}_${at}` : used.add(call_id) && call_id,
    );
    const blocks = calls.map(
      ({ name, arguments: given }, at): Block => ({
        type: 'call',
        id: ids[at] as string,
        name,
        arguments: typeof given === 'string' ? given : JSON.stringify(given ?? {}),
      }),
    );
    const before = time;
    time = Date.parse(step.timestamp ?? '') || time;
    const replyId = add({
      type: 'reply',
      step: index + 1,
      provider: data.provider ?? '',
      model: model ?? data.model ?? '',
      api: 'trae',
      blocks: [{ type: 'text', text: content ?? '' }, ...blocks],
      stop: 'end',
      finishReason: finish_reason ?? undefined,
      usage: {
        input: usage?.input_tokens ?? 0,
        output: usage?.output_tokens ?? 0,
        cacheRead: usage?.cache_read_input_tokens ?? 0,
        cacheWrite: usage?.cache_creation_input_tokens ?? 0,
      },
      costUsd: null,
      ms: Math.max(0, time - before),
    });
    const actions = calls.map(({ name, arguments: given }) => {
      const { command, path, file_path, thought, pattern } = Object(given);
      const subject = oneLine([command, pattern, path, file_path, thought].filter(Boolean).join(' '), 2000);
      return { name, subject, kind: kindOfRecordedCall(name, subject) };
    });
    const derived = deriveSummary(content ?? '', actions, fixed);
    fixed ||= derived.tags.includes('WRITE_FIX');
    const [tags = '', task, details = ''] = step.lakeview_summary?.split('\n') ?? [];
    add({
      type: 'summary',
      replyId,
      refined: false,
      ...(task ? { tags: TAGS.filter((tag) => tags.includes(tag)), task, details } : derived),
    });
    const results = [...(step.tool_results ?? [])];
    for (const [at, { call_id, name }] of calls.entries()) {
      const callId = ids[at] as string;
      const place = results.findIndex((each) => each.call_id === call_id);
      // Trae records no result for the calls of its closing step. Any other without one never ended.
      const [found] = place < 0 ? [] : results.splice(place, 1);
      const { success = calls.some((call) => call.name === 'task_done'), result, error } = found ?? {};
      const { subject = '', kind = 'other' } = actions[at] ?? {};
      add({ type: 'tool_call', callId, name, subject, kind, origin: 'model' });
      add({
        type: 'tool_result',
        callId,
        name,
        text: [result, error].filter(Boolean).join('\n'),
        headline: success ? 'done' : found ? 'failed' : 'outcome unknown',
        outcome: success ? 'ok' : found ? 'failed' : 'unknown',
        isError: !success,
        ms: 0,
      });
    }
  }
  const ending = data.final_result ?? data.agent_steps.at(-1)?.error ?? '';
  add({
    type: 'result',
    status: data.success ? 'done' : 'failed',
    text: ending,
    sessionId: 'trae',
    steps: steps.length,
    ...NO_TOTALS,
    costUsd: null,
    denied: [],
  });
  return entries;
}
