import { existsSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Env } from '../base/env.ts';
import { isUnder, realPath } from '../base/paths.ts';
import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions } from '../protocol/index.ts';
import { MODES, type Mode, type Profile } from '../protocol/names.ts';
import { catalogOf } from './catalog.ts';
import { movesIn, needsTrust, powersIn } from './demands.ts';
import { resolveEndpoint } from './endpoint.ts';
import type { Endpoint } from './endpoint-type.ts';
import { dataFolder, homeFolder, ownFolders, userConfigFile } from './folders.ts';
import { type Layer, loadLayers, type Picked, pick, realKey } from './layers.ts';
import { FLAG, Ledger } from './ledger.ts';
import { type Extensions, extensions, mergeRules } from './merge.ts';
import type { Permissions } from './permissions.ts';
import type { Config, McpServer } from './schema.ts';
import { canonicalName, PROVIDERS, SECRET_VARIABLES } from './services.ts';

/** Never changed once loaded. A switch of model loads new ones, and the policy keeps the rules that a session adds. */
export interface Settings extends Readonly<Extensions> {
  readonly env: Readonly<Env>;
  /** The folder of sessions, checkpoints and caches. */
  readonly data: string;
  readonly mode: Mode;
  readonly profile: Profile;
  readonly maxSteps: number;
  readonly maxCost?: number;
  readonly lakeview: boolean;
  readonly toolFormat: 'native' | 'react';
  /** The names of tools to add to the profile's. */
  readonly tools: readonly string[];
  readonly permissions: Permissions;
  /** Tarn's own folders, and the project's configuration files. Commands may not change them. */
  readonly ownFolders: readonly string[];
  readonly ownFiles: readonly string[];
  readonly endpoint: Endpoint;
  /** Why the endpoint cannot be used. */
  readonly problem?: UsageError;
  /** Every key that any source holds, in use or not. */
  readonly secrets: readonly string[];
  readonly layers: Layer[];
  readonly ledger: Ledger;
}

export function workingFolder({ launchDir = '.', cwd = '.' }: AgentOptions): string {
  const path = resolve(launchDir, cwd);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`The working folder ${path} does not exist.`);
  }
  return realpathSync(path);
}

/** The options for work that belongs to `folder`. If Tarn was launched for another, that one's project files do not apply. */
export function optionsFor(folder: string, options: AgentOptions): AgentOptions {
  if (workingFolder(options) === folder) return options;
  const { launchDir = options.cwd ?? '.', env = process.env, configFile = env.TRAE_CONFIG_FILE } = options;
  const fixed = (path: string | undefined) => path && resolve(launchDir, path);
  const files = { trajectoryFile: fixed(options.trajectoryFile), patchPath: fixed(options.patchPath) };
  return { ...options, ...files, configFile: fixed(configFile), cwd: folder, launchDir: folder, skipUntrusted: true };
}

const SECRET_NAME = /auth(?!or(?!i[sz]))|token|key(?!space|word|board)|secret|passw|cookie/i;
const SETTING_NAME = /[-_](mode|type|method|name|user|username|email|domain|host|region|provider|scopes?)$/i;

/** Headers and variables that are given to MCP servers under a name that suggests a secret. */
const tokensFor = (servers: McpServer[]): string[] =>
  servers
    .flatMap(({ headers, env }) => Object.entries({ ...headers, ...env }))
    .filter(([name, value]) => SECRET_NAME.test(name) && !SETTING_NAME.test(name) && !/^[/~.]|^https?:/.test(value))
    .map(([, value]) => value.replace(/^(Bearer|Basic|Token) +/i, ''));

const noKey = (env: Env) => `There is no API key. Set one, for example:
  export ANTHROPIC_API_KEY=...   (or OPENAI_API_KEY, OPENROUTER_API_KEY, GEMINI_API_KEY, ...)
or put it in ${userConfigFile(env)}. A local server needs none: --provider ollama.
To watch Tarn work without a key, run \`tarn demo\`.`;

/** With no provider named: one that has a key, or else one that has an address. */
function inferProvider(layers: Layer[], options: AgentOptions): Picked<string> | undefined {
  const having = (field: 'api_key' | 'base_url') =>
    layers.flatMap((layer) =>
      Object.entries(layer.config.model_providers ?? {}).flatMap(([value, entry]) =>
        realKey(entry[field]) && (field === 'api_key' || entry.base_url !== PROVIDERS[value]?.baseUrl)
          ? { value, layer }
          : [],
      ),
    );
  const flag = (value: string) => ({ value, layer: { source: FLAG, config: {} } });
  const serves = (name: string) => options.model !== undefined && Object.hasOwn(catalogOf(name), options.model);
  const candidates = [...having('api_key'), ...having('base_url')];
  const usable = candidates.find(({ value }) => serves(value));
  const vendor = Object.keys(PROVIDERS).find(serves);
  // A key given as a flag goes to the model's vendor, never to whichever service happens to be set up.
  const issuer = Object.keys(PROVIDERS).find((name) => PROVIDERS[name]?.keyPrefix?.test(options.apiKey ?? ''));
  if (issuer) return flag(issuer);
  if (options.apiKey && vendor && !usable) return flag(vendor);
  const names = [...new Set(candidates.map(({ value }) => value))];
  if (!usable && names.length > 1 && (options.apiKey || options.baseUrl)) {
    throw new UsageError(
      `Several providers are set up (${names.join(', ')}). Say with --provider which one the key or address is for.`,
    );
  }
  if (usable || candidates[0]) return usable ?? candidates[0];
  if (options.baseUrl) return flag('openai_compatible');
  return vendor ? flag(vendor) : undefined;
}

/** What a resumed session last used, which stays unless a flag says otherwise. */
export interface Resumed {
  cwd: string;
  reply?: { provider: string; model: string; api: string };
  profile?: Profile;
  mode?: Mode;
}

function resumedLayer({ reply, profile, mode }: Resumed, usual: Mode): Layer {
  const config: Config = {
    ...(reply &&
      reply.provider !== 'script' && {
        default_provider: reply.provider,
        model_providers: { [reply.provider]: { model: reply.model } },
      }),
    tool_format: reply?.api === 'react' ? 'react' : undefined,
    // Only `run` ends with task_done, and only a stricter mode carries over.
    profile: profile === 'trae' ? undefined : profile,
    mode: mode && MODES.indexOf(mode) < Math.min(MODES.indexOf(usual), MODES.indexOf('auto')) ? mode : undefined,
  };
  return { source: 'the resumed session', config };
}

export async function loadSettings(options: AgentOptions, resumed?: Resumed): Promise<Settings> {
  const env = options.env ?? process.env;
  const root = resumed?.cwd ?? workingFolder(options);
  const {
    layers: all,
    warnings,
    files,
  } = await loadLayers(options, resolve(options.launchDir ?? options.cwd ?? '.'), env);
  const ledger = new Ledger();
  ledger.warnings.push(...warnings);
  // No snapshot covers a whole home folder.
  const standard: Mode = isUnder(realPath(homeFolder(env)), root) ? 'ask' : 'auto';
  const usual =
    pick(
      all.filter(({ untrusted }) => !untrusted),
      (config) => config.mode,
    )?.value ?? standard;
  const demanding = all.find(({ untrusted, config }) => untrusted && powersIn(config, usual).length);
  // Without trust, a file can still restrict.
  const restrictive = ({ config: { permissions }, ...layer }: Layer): Layer => ({ ...layer, config: { permissions } });
  const layers = all.map((layer) =>
    layer.untrusted && (powersIn(layer.config, usual).length || (options.skipUntrusted && movesIn(layer.config).length))
      ? restrictive(layer)
      : layer,
  );
  if (resumed) layers.unshift(resumedLayer(resumed, usual));
  const { provider, maxSteps, maxCost, profile, mode, model, baseUrl, apiKey } = options;
  const flags: Layer = {
    source: FLAG,
    config: {
      default_provider: provider,
      effort: options.effort,
      max_steps: maxSteps,
      max_cost: maxCost,
      tool_format: options.toolFormat,
      mcp_servers: options.mcpServers,
      profile,
      mode,
      permissions: { allow: options.allow, deny: options.deny },
    },
  };
  layers.unshift(flags);

  const chosen = pick(layers, (config) => config.default_provider) ?? inferProvider(layers, options);
  const name = canonicalName(ledger.take('default_provider', chosen, 'anthropic'));
  flags.config.model_providers = { [name]: { model, base_url: baseUrl, api_key: apiKey } };
  const take = <Key extends keyof Config & string, Default>(key: Key, fallback: Default) =>
    ledger.take(key, pick(layers, (config) => config[key]) as Picked<NonNullable<Config[Key]>> | undefined, fallback);
  const general = {
    mode: take('mode', standard as Mode),
    profile: take('profile', 'default' as const),
    maxSteps: take('max_steps', 200),
    maxCost: take('max_cost', undefined),
    lakeview: take('enable_lakeview', true),
    toolFormat: take('tool_format', 'native' as const),
    tools: take('tools', []),
    ...extensions(layers, env, ledger),
    permissions: mergeRules(layers, root, ledger),
    ownFolders: ownFolders(env).map((path) => (existsSync(path) ? realPath(path) : path)),
    ownFiles: files,
  };
  take('lakeview_config', undefined);

  const { endpoint, problem } = resolveEndpoint(name, layers, env, ledger);
  const keys = [flags, ...all].flatMap(({ config }) =>
    Object.values(config.model_providers ?? {}).map((entry) => entry.api_key),
  );
  const others = [general.web.search_key, ...tokensFor(Object.values(general.mcpServers))];
  const secrets = [...keys, ...others, ...SECRET_VARIABLES.map((name) => env[name])].flatMap(
    (key) => realKey(key) ?? [],
  );
  const distrust =
    demanding && !options.skipUntrusted ? needsTrust(demanding, powersIn(demanding.config, usual)) : undefined;
  return {
    env,
    data: options.dataDir ?? dataFolder(env),
    ...general,
    endpoint,
    problem: distrust ?? (problem?.fault === 'no_key' && !chosen ? new UsageError(noKey(env), 'no_key') : problem),
    secrets,
    layers,
    ledger,
  };
}
