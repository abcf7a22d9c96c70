import { existsSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Env } from '../base/env.ts';
import { isUnder, realPath } from '../base/paths.ts';
import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions, Finding } from '../protocol/index.ts';
import { MODES, type Mode, type Profile } from '../protocol/names.ts';
import { addedFolders } from './added-folders.ts';
import { needsTrust } from './demands.ts';
import { resolveEndpoint } from './endpoint.ts';
import type { Endpoint } from './endpoint-type.ts';
import { dataFolder, homeFolder, ownFolders, userConfigFile } from './folders.ts';
import { inferProvider } from './infer-provider.ts';
import { knownSecrets } from './known-secrets.ts';
import { type Layer, loadLayers, type Picked, pick } from './layers.ts';
import { FLAG, Ledger } from './ledger.ts';
import { type Extensions, extensions, mergeRules } from './merge.ts';
import type { Permissions } from './permissions.ts';
import type { Config } from './schema.ts';
import { canonicalName } from './services.ts';
import { loadedFrom, skippedNotice, waitingForTrust, withinTrust } from './untrusted.ts';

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
  /** The names of the tools to offer in place of all others. */
  readonly onlyTools?: readonly string[];
  readonly systemPrompt?: string;
  readonly appendSystemPrompt?: string;
  /** The true paths of the folders to work in beside the workspace. None lies in it, or in another of them. */
  readonly addedFolders: readonly string[];
  /** The seconds that a turn may take. */
  readonly timeout?: number;
  /** What became of the settings files that Tarn found. */
  readonly findings: readonly Finding[];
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
  const files = {
    trajectoryFile: fixed(options.trajectoryFile),
    patchPath: fixed(options.patchPath),
    mcpConfig: fixed(options.mcpConfig),
    addDirs: options.addDirs?.map((path) => (path.startsWith('~') ? path : resolve(launchDir, path))),
  };
  return { ...options, ...files, configFile: fixed(configFile), cwd: folder, launchDir: folder, skipUntrusted: true };
}

const noKey = (env: Env) => `There is no API key. Set one, for example:
  export ANTHROPIC_API_KEY=...   (or OPENAI_API_KEY, OPENROUTER_API_KEY, GEMINI_API_KEY, ...)
or put it in ${userConfigFile(env)}. A local server needs none: --provider ollama.
To watch Tarn work without a key, run \`tarn demo\`.`;

/** What a resumed session last used, which stays unless a flag says otherwise. */
export interface Resumed {
  cwd: string;
  reply?: { provider: string; model: string; api: string };
  profile?: Profile;
  mode?: Mode;
}

function resumedLayer({ reply, profile, mode }: Resumed, usualMode: Mode): Layer {
  const config: Config = {};
  if (reply && reply.provider !== 'script') {
    config.default_provider = reply.provider;
    config.model_providers = { [reply.provider]: { model: reply.model } };
  }
  if (reply?.api === 'react') config.tool_format = 'react';
  // Only `run` ends with task_done.
  if (profile !== 'trae') config.profile = profile;
  const isStricterThan = (other: Mode) => mode !== undefined && MODES.indexOf(mode) < MODES.indexOf(other);
  if (isStricterThan(usualMode) && isStricterThan('auto')) config.mode = mode;
  return { source: 'the resumed session', config };
}

/** The flags but for those of the provider's entry, whose name depends on these. */
const generalFlags = (options: AgentOptions): Config => ({
  default_provider: options.provider,
  effort: options.effort,
  max_steps: options.maxSteps,
  max_cost: options.maxCost,
  tool_format: options.toolFormat,
  mcp_servers: options.mcpServers,
  profile: options.profile,
  mode: options.mode,
  system_prompt: options.systemPrompt,
  append_system_prompt: options.appendSystemPrompt,
  only_tools: options.onlyTools,
  add_dirs: options.addDirs,
  timeout: options.timeout,
  permissions: { allow: options.allow, deny: options.deny },
});

/** The settings that have one value, which the first source to give it decides. */
function takeSingleValues(layers: Layer[], ledger: Ledger, defaultMode: Mode) {
  function take<Key extends keyof Config & string, Default>(key: Key, fallback: Default) {
    const found = pick(layers, (config) => config[key]) as Picked<NonNullable<Config[Key]>> | undefined;
    return ledger.take(key, found, fallback);
  }
  const values = {
    mode: take('mode', defaultMode),
    profile: take('profile', 'default' as const),
    maxSteps: take('max_steps', 200),
    maxCost: take('max_cost', undefined),
    lakeview: take('enable_lakeview', true),
    toolFormat: take('tool_format', 'native' as const),
    tools: take('tools', []),
    onlyTools: take('only_tools', undefined),
    systemPrompt: take('system_prompt', undefined),
    appendSystemPrompt: take('append_system_prompt', undefined),
    timeout: take('timeout', undefined),
  };
  // Lakeview reads this itself. It is taken so that `show-config` lists it.
  take('lakeview_config', undefined);
  return values;
}

export async function loadSettings(options: AgentOptions, resumed?: Resumed): Promise<Settings> {
  const env = options.env ?? process.env;
  const root = resumed?.cwd ?? workingFolder(options);
  const found = await loadLayers(options, root, env);
  const ledger = new Ledger();
  ledger.warnings.push(...found.warnings);

  const home = realPath(homeFolder(env));
  // No snapshot covers a whole home folder.
  const defaultMode: Mode = isUnder(home, root) ? 'ask' : 'auto';
  const trusted = found.layers.filter((layer) => !layer.untrusted);
  const usualMode = pick(trusted, (config) => config.mode)?.value ?? defaultMode;
  const flags: Layer = { source: FLAG, config: generalFlags(options) };
  const layers = [
    flags,
    ...(resumed ? [resumedLayer(resumed, usualMode)] : []),
    ...found.layers.map((layer) => withinTrust(layer, usualMode, options.skipUntrusted)),
  ];
  const waiting = waitingForTrust(found.layers, usualMode);
  if (!options.skipUntrusted) ledger.warnings.push(...waiting.map(({ layer, powers }) => skippedNotice(layer, powers)));
  const untrusted = waiting.flatMap(({ layer, powers }) =>
    powers.map((what): Finding => ({ state: 'untrusted', kind: 'settings', path: layer.source, what })),
  );

  const chosen = pick(layers, (config) => config.default_provider) ?? inferProvider(layers, options);
  const provider = canonicalName(ledger.take('default_provider', chosen, 'anthropic'));
  const { model, baseUrl, apiKey } = options;
  flags.config.model_providers = { [provider]: { model, base_url: baseUrl, api_key: apiKey } };

  const singleValues = takeSingleValues(layers, ledger, defaultMode);
  const merged = extensions(layers, env, ledger);
  const permissions = mergeRules(layers, root, ledger);
  const { endpoint, problem } = resolveEndpoint(provider, layers, env, ledger);
  const isNothingSetUp = problem?.fault === 'no_key' && !chosen;
  const endpointProblem = isNothingSetUp ? new UsageError(noKey(env), 'no_key') : problem;
  const refused = options.requireTrust && !options.skipUntrusted ? waiting[0] : undefined;
  const distrust = refused && needsTrust(refused.layer, refused.powers);
  return {
    env,
    data: options.dataDir ?? dataFolder(env),
    ...singleValues,
    ...merged,
    permissions,
    addedFolders: addedFolders(
      layers,
      { root, home, temporary: env.TMPDIR || undefined, launchDir: options.launchDir ?? root },
      ledger,
    ),
    findings: [...layers.flatMap(loadedFrom), ...untrusted, ...found.findings],
    ownFolders: ownFolders(env).map((path) => (existsSync(path) ? realPath(path) : path)),
    ownFiles: found.files,
    endpoint,
    problem: distrust ?? endpointProblem,
    secrets: knownSecrets([flags, ...found.layers], merged, env),
    layers,
    ledger,
  };
}
