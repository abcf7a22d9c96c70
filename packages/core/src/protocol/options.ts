import * as z from 'zod';
import { ToolSchema } from './inputs.ts';
import { EFFORTS, LONGEST_TURN_SECONDS, MODES, PROFILES, RULE, RULE_HELP, SESSION_ID } from './names.ts';

export const ScriptedReply = z.object({
  text: z.string().optional(),
  calls: z.array(z.object({ name: z.string(), input: z.record(z.string(), z.unknown()) })).optional(),
});
export type ScriptedReply = z.infer<typeof ScriptedReply>;

const strings = z.record(z.string(), z.string());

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
  /** How hard the model reasons. It is fitted to the levels that the model accepts. */
  effort: z.enum(EFFORTS).optional(),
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
  /** The id for a new session, as Tarn gave it to one that never had a prompt and so was not stored. */
  sessionId: z.string().regex(SESSION_ID).optional(),
  /** Continues a copy of that session. */
  fork: z.boolean().optional(),
  /** Permission rules, added to the configuration's. */
  allow: z.array(z.string().regex(RULE, RULE_HELP)).optional(),
  deny: z.array(z.string().regex(RULE, RULE_HELP)).optional(),
  /** Fails on a file that waits for trust, so that the host can ask. Otherwise what needs trust is skipped with a warning. */
  requireTrust: z.boolean().optional(),
  /** Skips what needs trust with no warning, and a provider's untrusted address too. */
  skipUntrusted: z.boolean().optional(),
  /** Whether the host answers `approval_request`. If not, whatever would ask is denied. */
  approvals: z.boolean().optional(),
  /** Deltas come at most once in this many milliseconds, which saves CPU. A reply's end comes at once. */
  frameMs: z.number().positive().max(1000).optional(),
  /** Whether a model refines step summaries, unless the configuration forbids it. */
  lakeview: z.boolean().optional(),
  /** In place of Tarn's own guidance. The facts of the environment, instruction files and skills still follow it. */
  systemPrompt: z.string().optional(),
  appendSystemPrompt: z.string().optional(),
  /** The names of the tools to offer, in place of the profile's. `*` stands for anything. */
  onlyTools: z.array(z.string()).optional(),
  /** Folders to work in beside `cwd`. The sandbox lets commands write there, and undo covers them. */
  addDirs: z.array(z.string().min(1)).optional(),
  /** The seconds after which a turn ends with the status `limit`. */
  timeout: z.number().positive().max(LONGEST_TURN_SECONDS).optional(),
  /** A file in the format of `.mcp.json`, whose servers need no trust. */
  mcpConfig: z.string().optional(),
  /** MCP servers to start beside the configuration's. */
  mcpServers: z
    .record(
      z.string(),
      z
        .object({ command: z.string(), args: z.array(z.string()), env: strings, url: z.string(), headers: strings })
        .partial(),
    )
    .optional(),
  /** Tools that the host runs when it gets a `host_call`. `createAgent` fills this in from `tools`. */
  hostTools: z
    .array(ToolSchema.extend({ name: z.string().regex(/^[\w-]{1,64}$/), readOnly: z.boolean().optional() }))
    .optional(),
  /** A turn is not done until something other than tests has changed. */
  mustPatch: z.boolean().optional(),
  /** Files to write after each turn: the session as a Trae trajectory, and this agent's changes as a git patch. */
  trajectoryFile: z.string().optional(),
  patchPath: z.string().optional(),
  /** Works in a copy of the folder, which goes when the agent closes. A `sealed` one can write nowhere else in any mode. */
  copy: z.enum(['plain', 'sealed']).optional(),
  /** Marks the session as part of a set of attempts, so that `resume: true` passes over it. The selector is number 0. */
  attempt: z.object({ group: z.string(), number: z.int(), owner: z.string().optional() }).optional(),
  /** Where sessions, checkpoints and caches are kept. Default: `$XDG_DATA_HOME/tarn`. */
  dataDir: z.string().optional(),
  /** Replies to play in place of a model. The tools stay real. */
  script: z.array(ScriptedReply).optional(),
});
export type AgentOptions = z.infer<typeof AgentOptions>;
