import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions } from '../protocol/index.ts';
import type { Mode, Profile } from '../protocol/names.ts';
import { catalogOf } from '../providers/catalog.ts';
import type { Endpoint } from '../providers/model.ts';
import { canonicalName, PROVIDERS, SECRET_VARIABLES } from '../providers/table.ts';
import { resolveEndpoint } from './endpoint.ts';
import { type Env, userConfigFile } from './folders.ts';
import { type Layer, loadLayers, type Picked, pick, realKey } from './layers.ts';
import { FLAG, Ledger } from './ledger.ts';

export interface Settings {
  env: Env;
  mode: Mode;
  profile: Profile;
  maxSteps: number;
  maxCost?: number;
  lakeview: boolean;
  endpoint: Endpoint;
  /** Why the endpoint cannot be used. */
  problem?: UsageError;
  /** Every key that any source holds, in use or not. */
  secrets: string[];
  layers: Layer[];
  ledger: Ledger;
}

export function workingFolder({ launchDir = '.', cwd = '.' }: AgentOptions): string {
  const path = resolve(launchDir, cwd);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`The working folder ${path} does not exist.`);
  }
  return realpathSync(path);
}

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
  const serves = (name: string) => Object.hasOwn(catalogOf(name), options.model ?? '');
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

/** `resumed` is the model that a resumed session last used, which stays unless a flag names another. */
export async function loadSettings(
  options: AgentOptions,
  resumed?: { provider: string; model: string },
): Promise<Settings> {
  const env = options.env ?? process.env;
  const { layers, warnings } = await loadLayers(options, resolve(options.launchDir ?? options.cwd ?? '.'), env);
  const ledger = new Ledger();
  ledger.warnings.push(...warnings);
  if (resumed) {
    const { provider, model } = resumed;
    const config = { default_provider: provider, model_providers: { [provider]: { model } } };
    layers.unshift({ source: 'the resumed session', config });
  }
  const { provider, maxSteps, maxCost, profile, mode, model, baseUrl, apiKey } = options;
  const flags: Layer = {
    source: FLAG,
    config: { default_provider: provider, max_steps: maxSteps, max_cost: maxCost, profile, mode },
  };
  layers.unshift(flags);

  const chosen = pick(layers, (config) => config.default_provider) ?? inferProvider(layers, options);
  const name = canonicalName(ledger.take('default_provider', chosen, 'anthropic'));
  flags.config.model_providers = { [name]: { model, base_url: baseUrl, api_key: apiKey } };
  const general = {
    lakeview: ledger.take(
      'enable_lakeview',
      pick(layers, (config) => config.enable_lakeview),
      true,
    ),
    // A project that one has merely cloned may not loosen the mode.
    mode: ledger.take(
      'mode',
      pick(
        layers.filter(({ found }) => !found),
        (config) => config.mode,
      ),
      'auto' as const,
    ),
    profile: ledger.take(
      'profile',
      pick(layers, (config) => config.profile),
      'default' as const,
    ),
    maxSteps: ledger.take(
      'max_steps',
      pick(layers, (config) => config.max_steps),
      200,
    ),
    maxCost: ledger.take(
      'max_cost',
      pick(layers, (config) => config.max_cost),
      undefined,
    ),
  };
  for (const { source } of layers.filter(({ found, config }) => found && config.mode)) {
    ledger.warnings.push(`${source}: "mode" counts only in your own configuration or in a --config-file.`);
  }

  ledger.take(
    'lakeview_config',
    pick(layers, (config) => config.lakeview_config),
    undefined,
  );
  const { endpoint, problem } = resolveEndpoint(name, layers, env, ledger);
  const keys = layers.flatMap(({ config }) =>
    Object.values(config.model_providers ?? {}).map((entry) => entry.api_key),
  );
  const secrets = [...keys, ...SECRET_VARIABLES.map((variable) => env[variable])].flatMap((key) => realKey(key) ?? []);
  return {
    env,
    ...general,
    endpoint,
    problem: problem?.fault === 'no_key' && !chosen ? new UsageError(noKey(env), 'no_key') : problem,
    secrets,
    layers,
    ledger,
  };
}
