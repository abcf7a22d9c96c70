import * as z from 'zod';
import { EFFORTS, LONGEST_TURN_SECONDS, MODES, NEEDS, PROFILES, RULE, RULE_HELP } from '../protocol/names.ts';
import { APIS } from './services.ts';

// People quote numbers, capitalise names, and write null or "" for "not set".
const fromText = <T extends z.ZodType>(convert: (text: string) => unknown, schema: T) =>
  z.preprocess((value) => (typeof value === 'string' ? convert(value.trim()) : value), schema);
const number = (schema: z.ZodNumber) => fromText((text) => (Number.isNaN(Number(text)) ? text : Number(text)), schema);
const choice = <const T extends readonly string[]>(names: T) => fromText((text) => text.toLowerCase(), z.enum(names));
const FLAG_VALUES: Record<string, boolean> = { true: true, false: false, 1: true, 0: false };
const flag = z.preprocess((value) => FLAG_VALUES[String(value).trim().toLowerCase()] ?? value, z.boolean());
const text = z.string().trim();
const positive = number(z.number().int().positive());
const amount = number(z.number().nonnegative());
const isSet = (value: unknown) => value !== null && value !== '';

const tidy = (value: unknown) =>
  typeof value === 'object' && value && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).flatMap(([k, v]) => (isSet(v) ? [[k.trim().toLowerCase(), v]] : [])))
    : value;

/** Keeps unknown keys, so that they can be reported. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(tidy, z.object(shape).partial().loose());

export const ENTRY_FIELDS = {
  /** The built-in provider that an entry with a name of its own stands for. */
  provider: text,
  api: choice(APIS),
  model: text,
  api_key: text,
  base_url: text,
  headers: z.record(z.string(), text),
  max_tokens: positive,
  max_completion_tokens: positive,
  max_tokens_field: choice(['max_tokens', 'max_completion_tokens']),
  max_retries: number(z.number().int().nonnegative()),
  timeout: number(z.number().positive().max(86_400)),
  reasoning_effort: choice(EFFORTS),
  temperature: amount,
  top_p: amount,
  top_k: amount,
  stop_sequences: z.array(z.string()),
  parallel_tool_calls: flag,
  extra_body: z.record(z.string(), z.unknown()),
  api_version: z.unknown(),
  candidate_count: z.unknown(),
  supports_tool_calling: z.unknown(),
};

const price = { input: amount, output: amount, cache_read: amount.optional(), cache_write: amount.optional() };
export const INFO_FIELDS = {
  /** The catalogue's model whose facts hold for this one too. */
  like: text,
  context_window: positive,
  max_output: positive,
  price: z.strictObject(price),
  long_price: z.strictObject({ above: positive, ...price }),
  vision: flag,
  reasoning: z.union([flag, z.literal('budget')]),
  efforts: z.array(choice(EFFORTS)),
  sampling: flag,
};

const rules = z.array(z.string().regex(RULE, RULE_HELP));
const Permissions = z.preprocess(tidy, z.strictObject({ allow: rules, ask: rules, deny: rules }).partial());

const strings = z.record(z.string(), z.coerce.string());

/** Trae's `mcp_servers` entry, which is also that of `.mcp.json`. */
const McpServer = section({
  command: text,
  args: z.array(z.coerce.string()),
  env: strings,
  cwd: text,
  url: text,
  http_url: text,
  headers: strings,
  /** For a server that knows its clients beforehand. A section's keys are read in lower case. */
  oauth: section({ clientid: text, callbackport: positive }),
  timeout: amount,
  disabled: flag,
});
export type McpServer = z.infer<typeof McpServer>;

const hooks = z.array(
  z.strictObject({
    command: text.min(1),
    tools: z.array(text).optional(),
    needs: choice(NEEDS).optional(),
    timeout: amount.optional(),
  }),
);

export type HookEvent = keyof NonNullable<Config['hooks']>;

export type Hook = z.infer<typeof hooks>[number] & {
  /** Set if it was written for Claude Code, whose input and exit codes it then gets. */
  claude?: {
    matcher?: string;
    /** A rule of Tarn's, which a call must match. */
    onlyIf?: string;
    /** The folder that its settings belong to, from the workspace's root. */
    project: string;
  };
};

export const FIELDS = {
  tool_format: choice(['native', 'react']),
  /** Added to the profile's. */
  tools: z.array(text),
  web: section({
    search: choice(['tavily', 'brave', 'searxng']),
    search_url: text,
    search_key: text,
    wikipedia_url: text,
    /** An email address or a URL, which Wikipedia asks its callers to give. */
    contact: text.regex(/^[!-~]+$/, 'it must be an email address or a URL'),
    allow_private: z.array(text),
  }),
  mcp_servers: z.record(z.string(), McpServer),
  allow_mcp_servers: z.array(text),
  hooks: z.preprocess(
    tidy,
    z
      .strictObject({ before_tool: hooks, after_tool: hooks, turn_end: hooks, session_start: hooks, prompt: hooks })
      .partial(),
  ),
  permissions: Permissions,
  /** For each project's folder, the rules that hold only there. */
  projects: z.record(z.string(), Permissions),
  default_provider: text,
  /** For any provider whose entry has no `reasoning_effort`. */
  effort: choice(EFFORTS),
  max_steps: positive,
  max_cost: number(z.number().positive()),
  profile: choice(PROFILES),
  mode: choice(MODES),
  enable_lakeview: flag,
  lakeview_config: section({ model_provider: text, model_name: text }),
  model_providers: z.record(z.string(), section(ENTRY_FIELDS)),
  model_info: z.record(z.string(), section(INFO_FIELDS)),
  system_prompt: text,
  append_system_prompt: text,
  /** In place of the profile's. */
  only_tools: z.array(text),
  /** Folders to work in beside the workspace. */
  add_dirs: z.array(text),
  /** The seconds that a turn may take. */
  timeout: number(z.number().positive().max(LONGEST_TURN_SECONDS)),
};

export const Config = section(FIELDS);
export type Config = z.infer<typeof Config>;
export type ProviderEntry = NonNullable<Config['model_providers']>[string];
