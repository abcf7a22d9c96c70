import * as z from 'zod';
import type { Endpoint } from '../config/endpoint-type.ts';
import { messageOf, UsageError } from '../protocol/failure.ts';
import { ProviderError } from './errors.ts';
import { httpRequest, readBody } from './http.ts';

const TIMEOUT_MS = 5000;

/** Asks the service for something, with the endpoint's credentials. */
export async function getJson({ api, apiKey, headers }: Endpoint, url: string, timeoutMs = TIMEOUT_MS) {
  const response = await httpRequest(url, {
    headers: {
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
      ...(api === 'anthropic' && { 'anthropic-version': '2026-10-21' }),
      ...headers,
    },
    signal: AbortSignal.timeout(timeoutMs),
  });
  return readBody(response);
}

/** The ids of the models that a service offers. This costs nothing, so it also serves to check a key. */
export async function listModels(endpoint: Endpoint, checkKey = false): Promise<string[]> {
  const { api, baseUrl, row } = endpoint;
  const root = api === 'anthropic' ? `${baseUrl}/v1` : baseUrl;
  if (checkKey && row.keyPath) await getJson(endpoint, root + row.keyPath);
  const Models = z.array(z.object({ id: z.string() }));
  const Listing = z.union([Models, z.object({ data: Models }).transform(({ data }) => data)]);
  const listing = Listing.safeParse(await getJson(endpoint, `${root}/models`));
  if (!listing.success) throw new ProviderError('route', `${baseUrl} does not answer with a list of models.`);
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
