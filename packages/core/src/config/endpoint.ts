import { isLoopback } from '../base/addresses.ts';
import type { Env } from '../base/env.ts';
import { UsageError } from '../protocol/failure.ts';
import { catalogOf, type ModelInfo, successorOf } from './catalog.ts';
import { isStandard, movesIn, needsTrust } from './demands.ts';
import type { Endpoint } from './endpoint-type.ts';
import { userConfigFile } from './folders.ts';
import { type Layer, type Picked, pick, realKey } from './layers.ts';
import { FLAG, Ledger } from './ledger.ts';
import { fitParameters } from './parameters.ts';
import type { ProviderEntry } from './schema.ts';
import { canonicalName, keyVariables, PROVIDERS, type Provider, urlVariables } from './services.ts';

const MAX_RETRIES = 8;
const TIMEOUT_S = { remote: 300, local: 1800 };

/** Reads one provider's fields from the layers. */
export type Field = <K extends keyof ProviderEntry & string>(
  key: K,
) => Picked<NonNullable<ProviderEntry[K]>> | undefined;

function rowName(name: string, layers: Layer[]): string {
  const entry = pick(layers, (config) => config.model_providers?.[name])?.value;
  const named = pick(layers, (config) => config.model_providers?.[name]?.provider)?.value;
  const provider = canonicalName(named ?? name);
  if (Object.hasOwn(PROVIDERS, provider)) return provider;
  if (!named && entry && pick(layers, (config) => config.model_providers?.[name]?.base_url)) return 'openai_compatible';
  throw new UsageError(`There is no provider "${provider}". Choose from: ${Object.keys(PROVIDERS).join(', ')}.`);
}

function cleanUrl({ value, layer }: Picked<string>, row: Provider, api: string): string {
  if (!/^https?:\/\//i.test(value) || !URL.canParse(value)) {
    throw new UsageError(`The base URL "${value}" (from ${layer.source}) must start with http:// or https://.`);
  }
  const url = value.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  return api === 'anthropic' ? url.replace(/\/v1$/, '') : (row.fixUrl?.(url) ?? url);
}

function headersFrom(env: Env, row: Provider): Record<string, string> {
  const named = Object.entries(row.headerVariables ?? {}).map(([header, variable]) => [header, env[variable]]);
  const custom = [...(env[row.customHeadersVariable ?? ''] ?? '').matchAll(/^ *([\w-]+) *: *(.*?) *$/gm)];
  return Object.fromEntries([...named, ...custom.map((match) => match.slice(1))].filter(([, value]) => value));
}

/** Settles how to reach the provider `name`. `problem` says why it cannot be used as it stands. */
export function resolveEndpoint(name: string, layers: Layer[], env: Env, ledger: Ledger) {
  const provider = rowName(name, layers);
  const row = PROVIDERS[provider] as Provider;
  const field: Field = (key) =>
    pick(layers, ({ model_providers: entries }) => {
      // An entry with a name of its own inherits nothing from `openai_compatible`, which is another server.
      const value = entries?.[name]?.[key] ?? (row.baseUrl ? entries?.[provider]?.[key] : undefined);
      return (key === 'api_key' ? realKey(value as string) : value) as never;
    });
  const described = (model: string) => pick(layers, (config) => config.model_info?.[model]);

  const api = ledger.take(`${name}.api`, field('api'), row.api);
  const url = field('base_url');
  const baseUrl = ledger.take(`${name}.base_url`, url && { ...url, value: cleanUrl(url, row, api) }, row.baseUrl) ?? '';
  const key = field('api_key');
  ledger.take(`${name}.api_key`, key && { ...key, value: mask(key.value) }, undefined);

  let problem: UsageError | undefined;
  const asked = field('model');
  let model = ledger.take(`${name}.model`, asked, row.model) ?? '';
  const successor = described(model) ? undefined : successorOf(provider, model);
  if (successor && asked?.layer.source === FLAG) {
    problem = new UsageError(`${model} has been retired. Use --model ${successor}.`);
  } else if (successor) {
    ledger.amend(`${name}.model`, successor, `${model} has been retired`, { warn: true });
    model = successor;
  }

  const [keyVariable] = keyVariables(provider);
  if (!baseUrl) {
    problem = new UsageError(`${name} has no standard address. Pass --base-url, or set ${urlVariables(provider)[0]}.`);
  } else if (!key && !row.keyless && isStandard(baseUrl, provider)) {
    problem = new UsageError(
      `There is no key for ${name}. Set ${keyVariable}, or put "api_key" under "model_providers.${name}" in ${userConfigFile(env)}.`,
      'no_key',
    );
  } else if (key && !/^[!-~]+$/.test(key.value)) {
    problem = new UsageError(
      `The key from ${key.layer.source} holds a space or a character that no key has. Copy it again.`,
    );
  }
  const renamed = field('provider');
  const mover =
    url?.layer.untrusted && !isStandard(baseUrl, provider)
      ? url.layer
      : renamed?.layer.untrusted && provider !== name && !key?.layer.untrusted && key && renamed.layer;
  if (mover) problem = needsTrust(mover, movesIn({ model_providers: { [name]: { base_url: url?.value, provider } } }));

  const override = described(model);
  if (override) ledger.take(`model_info.${model}`, override, undefined);
  const info: ModelInfo = {
    ...catalogOf(provider)[model],
    ...(override?.value.price && { long_price: undefined }),
    ...override?.value,
  };
  const custom = field('headers');
  if (custom) ledger.take(`${name}.headers`, { ...custom, value: Object.keys(custom.value).join(', ') }, undefined);
  const isLocal = row.keyless || (baseUrl && isLoopback(baseUrl));
  const tokensField =
    ledger.take(`${name}.max_tokens_field`, field('max_tokens_field'), undefined) ?? row.maxTokensField;
  const endpoint: Endpoint = {
    provider: name,
    row: { ...row, maxTokensField: tokensField },
    api,
    baseUrl,
    apiKey: key?.value,
    headers: { ...headersFrom(env, row), ...custom?.value },
    model,
    info,
    maxRetries: ledger.take(`${name}.max_retries`, field('max_retries'), MAX_RETRIES),
    timeoutMs: 1000 * ledger.take(`${name}.timeout`, field('timeout'), TIMEOUT_S[isLocal ? 'local' : 'remote']),
    effort: ledger.take(`${name}.reasoning_effort`, field('reasoning_effort'), undefined),
    ...fitParameters({ name, row, api, model, info }, field, ledger),
  };
  return { endpoint, problem };
}

/** The same for another model than the configured one. */
export function withModel(name: string, model: string | undefined, layers: Layer[], env: Env, more?: ProviderEntry) {
  const choice = { source: 'Tarn', config: { model_providers: { [name]: { model, ...more } } } };
  return resolveEndpoint(name, [choice, ...layers], env, new Ledger());
}

/** Enough of a long key to tell it from another. */
const mask = (key: string) => (key.length >= 24 ? `****${key.slice(-4)}` : '****');
