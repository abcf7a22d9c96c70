import * as z from 'zod';
import type { Endpoint } from '../config/endpoint-type.ts';
import { messageOf, UsageError } from '../protocol/failure.ts';
import { ProviderError } from './errors.ts';
import { httpRequest, readBody } from './http.ts';

function get({ api, baseUrl, apiKey, headers }: Endpoint, path: string) {
  return httpRequest(`${baseUrl}${api === 'anthropic' ? '/v1' : ''}${path}`, {
    headers: {
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
      ...(api === 'anthropic' && { 'anthropic-version': '2026-10-21' }),
      ...headers,
    },
    signal: AbortSignal.timeout(5000),
  }).then(readBody);
}

/** The ids of the models that a service offers. This costs nothing, so it also serves to check a key. */
export async function listModels(endpoint: Endpoint, checkKey = false): Promise<string[]> {
  if (checkKey && endpoint.row.keyPath) await get(endpoint, endpoint.row.keyPath);
  const Models = z.array(z.object({ id: z.string() }));
  const Listing = z.union([Models, z.object({ data: Models }).transform(({ data }) => data)]);
  const listing = Listing.safeParse(await get(endpoint, '/models'));
  if (!listing.success) throw new ProviderError('route', `${endpoint.baseUrl} does not answer with a list of models.`);
  return listing.data.map(({ id }) => id.replace(/^models\//, ''));
}

/** For a server that has no default model: the one it has loaded. */
export async function discoverModel(endpoint: Endpoint): Promise<string> {
  const models = await listModels(endpoint).catch((error) => {
    throw new Error(
      `${messageOf(error)}\nCheck that a server is running at ${endpoint.baseUrl}, or name a model with --model.`,
    );
  });
  const model = models.find((id) => !/embed/i.test(id));
  if (!model) throw new UsageError(`${endpoint.baseUrl} has no model loaded. Load one, or name one with --model.`);
  return model;
}
