import { isLoopback } from '../base/addresses.ts';
import type { Env } from '../base/env.ts';
import { UsageError } from '../protocol/failure.ts';
import { catalogEntry, type ModelInfo, successorOf } from './catalog.ts';
import { isStandard, movesIn, needsTrust } from './demands.ts';
import type { Endpoint } from './endpoint-type.ts';
import { userConfigFile } from './folders.ts';
import { type Layer, pick } from './layers.ts';
import { FLAG, Ledger } from './ledger.ts';
import { fitParameters } from './parameters.ts';
import { ProviderSettings } from './provider-settings.ts';
import type { ProviderEntry } from './schema.ts';
import { type Api, keyVariables, urlVariables } from './services.ts';

const MAX_RETRIES = 8;
const REMOTE_TIMEOUT_S = 300;
const LOCAL_TIMEOUT_S = 1800;

interface Resolved {
  endpoint: Endpoint;
  /** Why the endpoint cannot be used as it stands. */
  problem?: UsageError;
}

/** Settles how to reach the provider `name`. */
export function resolveEndpoint(name: string, layers: Layer[], env: Env, ledger: Ledger): Resolved {
  const settings = new ProviderSettings(name, layers, ledger);
  const { row } = settings;
  const api = settings.take('api', row.api);
  const baseUrl = takeBaseUrl(settings, api);
  const apiKey = takeKey(settings);
  const { model, retirement } = takeModel(settings, baseUrl, layers);
  const info = takeModelInfo(settings.builtIn, model, layers, ledger);
  const isLocal = row.keyless || (baseUrl !== '' && isLoopback(baseUrl));
  const endpoint: Endpoint = {
    provider: name,
    row,
    api,
    baseUrl,
    apiKey,
    headers: takeHeaders(settings, env),
    model,
    info,
    maxTokensField: settings.take('max_tokens_field') ?? row.maxTokensField ?? 'max_tokens',
    maxRetries: settings.take('max_retries', MAX_RETRIES),
    timeoutMs: 1000 * settings.take('timeout', isLocal ? LOCAL_TIMEOUT_S : REMOTE_TIMEOUT_S),
    ...fitParameters(settings, { api, model, info, apiKey }),
  };
  const problem = untrustedMove(settings, baseUrl) ?? accessProblem(settings, baseUrl, env) ?? retirement;
  return { endpoint, problem };
}

/** The same for another model than the configured one. */
export function withModel(name: string, model: string | undefined, layers: Layer[], env: Env, more?: ProviderEntry) {
  const choice = { source: 'Tarn', config: { model_providers: { [name]: { model, ...more } } } };
  return resolveEndpoint(name, [choice, ...layers], env, new Ledger());
}

/** Empty if the provider has no standard address and none was given. */
function takeBaseUrl(settings: ProviderSettings, api: Api): string {
  const given = settings.find('base_url');
  if (!given) return settings.take('base_url', settings.row.baseUrl) ?? '';
  const { value, layer } = given;
  if (!/^https?:\/\//i.test(value) || !URL.canParse(value)) {
    throw new UsageError(`The base URL "${value}" (from ${layer.source}) must start with http:// or https://.`);
  }
  const withoutRoute = value.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  // The Messages adapter adds the version itself.
  const url = api === 'anthropic' ? withoutRoute.replace(/\/v1$/, '') : settings.row.fixUrl?.(withoutRoute);
  return settings.note('base_url', { value: url ?? withoutRoute, layer }, '');
}

function takeKey(settings: ProviderSettings): string | undefined {
  const key = settings.find('api_key');
  if (!key) return undefined;
  // Enough of a long key is shown to tell it from another.
  const masked = key.value.length >= 24 ? `****${key.value.slice(-4)}` : '****';
  settings.note('api_key', { value: masked, layer: key.layer }, undefined);
  return key.value;
}

function takeHeaders(settings: ProviderSettings, env: Env): Record<string, string> {
  const { headerVariables = {}, customHeadersVariable } = settings.row;
  const headers: Record<string, string> = {};
  for (const [header, variable] of Object.entries(headerVariables)) {
    if (env[variable]) headers[header] = env[variable];
  }
  const lines = (customHeadersVariable && env[customHeadersVariable]) || '';
  for (const [, header, value] of lines.matchAll(/^ *([\w-]+) *: *(.*?) *$/gm)) {
    if (header && value) headers[header] = value;
  }
  const configured = settings.find('headers');
  if (!configured) return headers;
  // The values may be secret, so only the names are shown.
  settings.note('headers', { value: Object.keys(configured.value).join(', '), layer: configured.layer }, undefined);
  return { ...headers, ...configured.value };
}

const describedBy = (layers: Layer[], model: string) => pick(layers, (config) => config.model_info?.[model]);

/** A retired model is replaced if a file names it, and refused if a flag does. */
function takeModel(settings: ProviderSettings, baseUrl: string, layers: Layer[]) {
  const model = settings.take('model', settings.row.model) ?? '';
  // A gateway or a cloud may still serve what the vendor has retired.
  const mayBeRetired = isStandard(baseUrl, settings.builtIn) && !describedBy(layers, model);
  const successor = mayBeRetired ? successorOf(settings.builtIn, model) : undefined;
  if (!successor) return { model };
  if (settings.find('model')?.layer.source === FLAG) {
    return { model, retirement: new UsageError(`${model} has been retired. Use --model ${successor}.`) };
  }
  settings.amend('model', successor, `${model} has been retired`, { warn: true });
  return { model: successor };
}

/** What the catalogue knows of a model, with what the user says of it laid over that. */
function takeModelInfo(provider: string, model: string, layers: Layer[], ledger: Ledger): ModelInfo {
  const described = ledger.take(`model_info.${model}`, describedBy(layers, model), undefined);
  const { like, ...own } = described ?? {};
  const catalogued = catalogEntry(provider, like ?? model);
  if (like && !catalogued) {
    throw new UsageError(`model_info.${model} is "like" ${like}, which Tarn does not know as a model of ${provider}.`);
  }
  const info = { ...catalogued, ...own };
  // The catalogue's price for long prompts belongs to the catalogue's price.
  if (own.price) info.long_price = own.long_price;
  return info;
}

/** What is missing or wrong in the address or the key. */
function accessProblem(settings: ProviderSettings, baseUrl: string, env: Env): UsageError | undefined {
  const { name, builtIn, row } = settings;
  if (!baseUrl) {
    return new UsageError(`${name} has no standard address. Pass --base-url, or set ${urlVariables(builtIn)[0]}.`);
  }
  const key = settings.find('api_key');
  if (!key && !row.keyless && isStandard(baseUrl, builtIn)) {
    const places = `Set ${keyVariables(builtIn)[0]}, or put "api_key" under "model_providers.${name}" in ${userConfigFile(env)}`;
    return new UsageError(`There is no key for ${name}. ${places}.`, 'no_key');
  }
  if (key && !/^[!-~]+$/.test(key.value)) {
    return new UsageError(
      `The key from ${key.layer.source} holds a space or a character that no key has. Copy it again.`,
    );
  }
  return undefined;
}

/** Refuses an untrusted file that would send the code, or the user's key, to another service. */
function untrustedMove(settings: ProviderSettings, baseUrl: string): UsageError | undefined {
  const file = fileThatMovesAddress(settings, baseUrl) ?? fileThatSendsTrustedKeyElsewhere(settings);
  if (!file) return undefined;
  const entry = { base_url: settings.find('base_url')?.value, provider: settings.builtIn };
  return needsTrust(file, movesIn({ model_providers: { [settings.name]: entry } }));
}

function fileThatMovesAddress(settings: ProviderSettings, baseUrl: string): Layer | undefined {
  const source = settings.find('base_url')?.layer;
  return source?.untrusted && !isStandard(baseUrl, settings.builtIn) ? source : undefined;
}

function fileThatSendsTrustedKeyElsewhere(settings: ProviderSettings): Layer | undefined {
  if (settings.builtIn === settings.name) return undefined;
  const key = settings.find('api_key');
  if (!key || key.layer.untrusted) return undefined;
  const source = settings.find('provider')?.layer;
  return source?.untrusted ? source : undefined;
}
