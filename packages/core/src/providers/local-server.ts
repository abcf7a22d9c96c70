// What a server of the user's own says about its model. It often runs with far less context than the model allows.
import * as z from 'zod';
import type { ModelInfo } from '../config/catalog.ts';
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
  // The rest is from llama.cpp's `/props`.
  default_generation_settings: z.object({ n_ctx: size }).optional(),
  chat_template_caps: z.object({ supports_tools: z.boolean().optional() }).optional(),
});
type Answer = z.infer<typeof Answer>;

async function answerAt(url: string, endpoint: Endpoint): Promise<Answer> {
  const json = await getJson(endpoint, url, TIMEOUT_MS).catch(() => undefined);
  return Answer.safeParse(json, { jitless: true }).data ?? {};
}

function windowIn(answer: Answer, model: string): number | undefined {
  const models = answer.data ?? answer.models ?? [];
  const named = models.find(({ id, name }) => [model, `${model}:latest`].includes(id ?? name ?? ''));
  // llama.cpp answers to any name with the one model that it has.
  const onlyModel = models.length === 1 ? models[0] : undefined;
  return (
    (named ?? onlyModel)?.meta?.n_ctx ??
    named?.max_model_len ??
    named?.loaded_context_length ??
    named?.context_length ??
    answer.default_generation_settings?.n_ctx
  );
}

export async function localModelInfo(endpoint: Endpoint): Promise<ModelInfo> {
  const { baseUrl, row, model } = endpoint;
  const [details, listing] = await Promise.all([
    row.contextPath ? answerAt(baseUrl.replace(/\/v1$/, '') + row.contextPath, endpoint) : ({} as Answer),
    answerAt(`${baseUrl}/models`, endpoint),
  ]);
  return {
    context_window: windowIn(details, model) ?? windowIn(listing, model),
    tools: details.chat_template_caps?.supports_tools,
  };
}
