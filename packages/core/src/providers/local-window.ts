import * as z from 'zod';
import type { Endpoint } from '../config/endpoint-type.ts';
import { getJson } from './list-models.ts';

/** A server that is too busy to answer at once must not hold up the start. */
const TIMEOUT_MS = 1000;

const size = z.number().positive().optional().catch(undefined);
const Listed = z.object({
  id: z.string().optional(),
  name: z.string().optional(),
  /** llama.cpp */
  meta: z.object({ n_ctx: size }).nullish(),
  /** vLLM and SGLang */
  max_model_len: size,
  /** LM Studio */
  loaded_context_length: size,
  /** Ollama */
  context_length: size,
});
const Answer = z.object({
  data: z.array(Listed).optional(),
  models: z.array(Listed).optional(),
  /** llama.cpp's `/props`, for builds that list no size. */
  default_generation_settings: z.object({ n_ctx: size }).optional(),
});

async function windowAt(url: string, endpoint: Endpoint): Promise<number | undefined> {
  const answer = Answer.safeParse(await getJson(endpoint, url, TIMEOUT_MS).catch(() => undefined)).data;
  const models = answer?.data ?? answer?.models ?? [];
  const names = [endpoint.model, `${endpoint.model}:latest`];
  const named = models.find(({ id, name }) => names.includes(id ?? name ?? ''));
  // llama.cpp answers to any name with the one model that it has.
  const llamaWindow = (named ?? (models.length === 1 ? models[0] : undefined))?.meta?.n_ctx;
  return (
    llamaWindow ??
    named?.max_model_len ??
    named?.loaded_context_length ??
    named?.context_length ??
    answer?.default_generation_settings?.n_ctx
  );
}

/** The context size that a local server runs its model with, which is often far less than the model allows. */
export async function localWindow(endpoint: Endpoint): Promise<number | undefined> {
  const { baseUrl, row } = endpoint;
  const root = baseUrl.replace(/\/v1$/, '');
  const paths = row.contextPath ? [row.contextPath, '/v1/models'] : [];
  const urls = paths.length ? paths.map((path) => root + path) : [`${baseUrl}/models`];
  const windows = await Promise.all(urls.map((url) => windowAt(url, endpoint)));
  return windows.find((window) => window !== undefined);
}
