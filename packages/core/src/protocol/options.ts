import * as z from 'zod';
import { MODES, PROFILES, RULE, RULE_HELP } from './names.ts';

export const ScriptedReply = z.object({
  text: z.string().optional(),
  calls: z.array(z.object({ name: z.string(), input: z.record(z.string(), z.unknown()) })).optional(),
});
export type ScriptedReply = z.infer<typeof ScriptedReply>;

export const AgentOptions = z.strictObject({
  /** Where the agent works. Default: `launchDir`. */
  cwd: z.string().optional(),
  /** Where `trae_config.json` and `.env` are looked for. Default: `cwd`, or else the process's folder. */
  launchDir: z.string().optional(),
  /** Default: the process's environment. */
  env: z.record(z.string(), z.string().optional()).optional(),
  configFile: z.string().optional(),
  provider: z.string().optional(),
  model: z.string().optional(),
  baseUrl: z.string().optional(),
  apiKey: z.string().optional(),
  maxSteps: z.int().positive().optional(),
  maxCost: z.number().positive().optional(),
  profile: z.enum(PROFILES).optional(),
  mode: z.enum(MODES).optional(),
  /** `react` drives the model through text, for one that has no tool calling. */
  toolFormat: z.enum(['native', 'react']).optional(),
  /** A session id, or `true` for the latest session of `cwd`. */
  resume: z.union([z.string(), z.literal(true)]).optional(),
  /** Continues a copy of that session. */
  fork: z.boolean().optional(),
  /** Permission rules, added to the configuration's. */
  allow: z.array(z.string().regex(RULE, RULE_HELP)).optional(),
  deny: z.array(z.string().regex(RULE, RULE_HELP)).optional(),
  /** Goes on without the project's files that would need trust, and does not fail on them. */
  skipUntrusted: z.boolean().optional(),
  /** Whether the host answers `approval_request`. If not, whatever would ask is denied. */
  approvals: z.boolean().optional(),
  /** Whether a model refines step summaries, unless the configuration forbids it. */
  lakeview: z.boolean().optional(),
  /** Replies to play in place of a model. The tools stay real. */
  script: z.array(ScriptedReply).optional(),
});
export type AgentOptions = z.infer<typeof AgentOptions>;
