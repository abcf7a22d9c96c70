import { catalogOf } from '../config/catalog.ts';
import { resolveEndpoint } from '../config/endpoint.ts';
import { Ledger } from '../config/ledger.ts';
import type { Settings } from '../config/settings.ts';
import type { ModelChoice } from '../protocol/index.ts';
import { listModels } from '../providers/list-models.ts';

/** The models of every provider that is set up, the one in use first. A server of the user's own is asked for its list. */
export async function modelChoices({ layers, env, endpoint: current }: Settings): Promise<ModelChoice[]> {
  const names = new Set([
    current.provider,
    ...layers.flatMap(({ config }) => Object.keys(config.model_providers ?? {})),
  ]);
  const choices = [...names].map(async (provider) => {
    const { endpoint, problem } = resolveEndpoint(provider, layers, env, new Ledger());
    if (problem) return [];
    const catalog = catalogOf(provider);
    const others = endpoint.row.keyless ? await listModels(endpoint).catch(() => []) : Object.keys(catalog).reverse();
    const models = [...new Set([endpoint.model, ...others])].filter(Boolean);
    return models.map((model) => ({ provider, model, price: catalog[model]?.price }));
  });
  return (await Promise.allSettled(choices)).flatMap((outcome) =>
    outcome.status === 'fulfilled' ? outcome.value : [],
  );
}
