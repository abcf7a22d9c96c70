// Trae Agent's trajectory file, as far as Tarn reads it. The keys that only Tarn writes are marked.
import * as z from 'zod';
import { STATUSES } from '../../protocol/names.ts';

/** What Tarn writes as the error of a step whose reply was cut short by the user. */
export const INTERRUPTED = 'Interrupted.';

const text = z.string().nullish();
const amount = z.number().nullish();

const TraeCall = z.object({ call_id: z.string(), name: z.string(), arguments: z.unknown() });
export type TraeCall = z.infer<typeof TraeCall>;

const TraeResult = z.object({ call_id: z.string(), success: z.boolean(), result: text, error: text });
export type TraeResult = z.infer<typeof TraeResult>;

const Response = z.object({
  content: text,
  model: text,
  finish_reason: text,
  usage: z
    .object({
      input_tokens: amount,
      output_tokens: amount,
      cache_read_input_tokens: amount,
      cache_creation_input_tokens: amount,
      reasoning_tokens: amount,
      /** Tarn's. */
      cost_usd: amount,
    })
    .nullish(),
  tool_calls: z.array(TraeCall).nullish(),
});

const Message = z.object({
  role: text,
  content: text,
  /** Tarn's. */
  origin: z.enum(['prompt', 'steer', 'tarn', 'note']).optional(),
});

const Interaction = z.object({
  timestamp: text,
  provider: text,
  input_messages: z.array(Message).nullish(),
  response: Response.nullish(),
  tools_available: z.array(z.string()).nullish(),
});
export type Interaction = z.infer<typeof Interaction>;

const TraeStep = z.object({
  timestamp: text,
  llm_response: Response.nullish(),
  tool_calls: z.array(TraeCall).nullish(),
  tool_results: z.array(TraeResult).nullish(),
  reflection: text,
  error: text,
  lakeview_summary: text,
  /** Tarn's, on the step that says why a run ended early. */
  status: z.enum(STATUSES).optional(),
  /** Tarn's, by the id of the call that started each subagent. */
  get subagent_steps() {
    return z.record(z.string(), z.array(TraeStep)).optional();
  },
});
export type TraeStep = z.infer<typeof TraeStep>;

export const Trajectory = z.object({
  task: z.string(),
  start_time: z.string(),
  end_time: text,
  provider: text,
  model: text,
  max_steps: amount,
  llm_interactions: z.array(Interaction).default([]),
  agent_steps: z.array(TraeStep),
  success: z.boolean().nullish(),
  final_result: text,
});
export type Trajectory = z.infer<typeof Trajectory>;
