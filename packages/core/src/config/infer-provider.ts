import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions } from '../protocol/index.ts';
import { catalogOf } from './catalog.ts';
import { type Layer, type Picked, realKey } from './layers.ts';
import { FLAG } from './ledger.ts';
import type { ProviderEntry } from './schema.ts';
import { PROVIDERS } from './services.ts';

const hasKey = (_name: string, entry: ProviderEntry) => Boolean(realKey(entry.api_key));
const hasOwnAddress = (name: string, { base_url }: ProviderEntry) =>
  Boolean(realKey(base_url)) && base_url !== PROVIDERS[name]?.baseUrl;

function providersThat(test: typeof hasKey, layers: Layer[]): Picked<string>[] {
  return layers.flatMap((layer) =>
    Object.entries(layer.config.model_providers ?? {})
      .filter(([name, entry]) => test(name, entry))
      .map(([name]) => ({ value: name, layer })),
  );
}

const byFlag = (provider: string): Picked<string> => ({ value: provider, layer: { source: FLAG, config: {} } });

/** With no provider named: one that has a key, or else one that has an address. */
export function inferProvider(layers: Layer[], { model, apiKey, baseUrl }: AgentOptions): Picked<string> | undefined {
  // A key given as a flag goes to its issuer or the model's vendor, never to whichever service happens to be set up.
  const issuer = Object.keys(PROVIDERS).find((name) => apiKey && PROVIDERS[name]?.keyPrefix?.test(apiKey));
  if (issuer) return byFlag(issuer);

  const servesModel = (name: string) => model !== undefined && Object.hasOwn(catalogOf(name), model);
  const setUp = [...providersThat(hasKey, layers), ...providersThat(hasOwnAddress, layers)];
  const setUpForModel = setUp.find(({ value }) => servesModel(value));
  if (setUpForModel) return setUpForModel;
  const vendor = Object.keys(PROVIDERS).find(servesModel);
  if (apiKey && vendor) return byFlag(vendor);

  const names = [...new Set(setUp.map(({ value }) => value))];
  if (names.length > 1 && (apiKey || baseUrl)) {
    throw new UsageError(
      `Several providers are set up (${names.join(', ')}). Say with --provider which one the key or address is for.`,
    );
  }
  if (setUp[0]) return setUp[0];
  if (baseUrl) return byFlag('openai_compatible');
  return vendor ? byFlag(vendor) : undefined;
}
