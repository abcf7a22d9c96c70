import { isLoopback } from '../base/addresses.ts';
import { catalogEntry, costOf, type ModelInfo } from '../config/catalog.ts';
import type { Endpoint } from '../config/endpoint-type.ts';
import type { Api } from '../config/services.ts';
import { portable } from '../journal/fold-history.ts';
import type { Usage } from '../protocol/index.ts';
import { promptTokens } from '../protocol/totals.ts';
import { Adaptations, roomForReply } from './adaptations.ts';
import { ProviderError } from './errors.ts';
import { IDLE_SOCKET_MS, openConnection } from './http.ts';
import type { Adapter, Draft, Model, ModelRequest, Reply } from './model.ts';
import { type Listener, readStream } from './read-stream.ts';
import { RequestWriter } from './request-writer.ts';

const ADAPTERS: Record<Api, () => Promise<Adapter>> = {
  anthropic: async () => (await import('./anthropic.ts')).anthropic as Adapter,
  responses: async () => (await import('./responses.ts')).responses as Adapter,
  chat: async () => (await import('./chat.ts')).chat as Adapter,
};
const SAMPLING_FIELDS = ['temperature', 'top_p', 'top_k', 'stop'];

export interface ConnectOptions {
  /** What has been learned about this model so far. It is added to. */
  adaptations?: Adaptations;
  /** Tells the user when Tarn adapts to the service. */
  notify?(text: string): void;
  /** If set, deltas come no more often than this. */
  frameMs?: number;
}

interface Connection extends ConnectOptions {
  adapter: Adapter;
  configured: Endpoint;
  adaptations: Adaptations;
  writer: RequestWriter;
}

export async function connect(configured: Endpoint, options: ConnectOptions = {}): Promise<Model> {
  const { provider, model, api, maxRetries } = configured;
  const { adaptations = new Adaptations(), frameMs } = options;
  const [adapter] = await Promise.all([ADAPTERS[api](), askLocalServer(configured, adaptations)]);
  const connection = { ...options, adapter, configured, adaptations, writer: new RequestWriter(adapter, adaptations) };
  let hasAnswered = false;
  let connectionUsedAt = 0;
  return {
    provider,
    model,
    api,
    maxRetries,
    limits() {
      const { info, maxTokens } = adaptations.fitEndpoint(configured);
      return { contextWindow: info.context_window, maxTokens };
    },
    prepare() {
      if (Date.now() - connectionUsedAt < IDLE_SOCKET_MS / 2) return;
      connectionUsedAt = Date.now();
      void openConnection(configured.baseUrl);
    },
    async ask(request, onDelta, signal) {
      const reply = await ask(connection, request, { onDelta, signal, frameMs });
      // An interruption closes the connection.
      connectionUsedAt = signal.aborted ? 0 : Date.now();
      // Ollama and LM Studio know the size only once a request has made them load the model.
      if (!hasAnswered && !signal.aborted && configured.row.contextPath) await askLocalServer(configured, adaptations);
      hasAnswered = true;
      return reply;
    },
  };
}

async function askLocalServer(configured: Endpoint, adaptations: Adaptations): Promise<void> {
  const { row, baseUrl, info } = adaptations.fitEndpoint(configured);
  const isOwnServer = row.keyless && (row.baseUrl !== undefined || isLoopback(baseUrl));
  if (!isOwnServer || info.context_window) return;
  const { localModelInfo } = await import('./local-server.ts');
  adaptations.report(await localModelInfo(configured));
}

const isCounted = (usage: Usage) => promptTokens(usage) + usage.output > 0;

/** A server that reports no usage has not worked for nothing, so its cost is unknown. */
function spentOn({ usage, costUsd }: Draft, info: ModelInfo): Pick<Reply, 'usage' | 'costUsd'> {
  return { usage, costUsd: costUsd ?? (isCounted(usage) ? costOf(info, usage) : null) };
}

function interruptedReply({ blocks, usage, costUsd }: Draft, info: ModelInfo): Reply {
  const spoken = portable(blocks).filter((block) => block.type === 'text');
  return { blocks: spoken, stop: 'interrupted', usage, costUsd: costUsd ?? costOf(info, usage) };
}

/** Sends the request, and sends it again each time that a refusal shows how to make it acceptable. */
async function ask(connection: Connection, request: ModelRequest, listener: Listener): Promise<Reply> {
  const { adapter, configured, adaptations, writer, notify } = connection;
  const optionalFields = [...adapter.optionalFields, ...SAMPLING_FIELDS];
  /** Set if this one request is so long that it leaves less than the usual room for a reply. */
  let squeezedTokens: number | undefined;
  for (;;) {
    const endpoint = adaptations.fitEndpoint(configured);
    endpoint.maxTokens = squeezedTokens ?? endpoint.maxTokens;
    const body = writer.write(endpoint, request);
    const { draft, failure, servedModel } = await readStream(adapter, endpoint, body, listener);
    if (servedModel) adaptations.report(catalogEntry('openai', servedModel) ?? {});
    const { info } = adaptations.fitEndpoint(configured);
    if (listener.signal.aborted) return interruptedReply(draft, info);
    if (draft.stop) return { ...draft, stop: draft.stop, ...spentOn(draft, info) };

    const error = failure ?? new ProviderError('transient', 'The reply ended before it was complete.');
    if (isCounted(draft.usage)) error.facts.spent = spentOn(draft, info);
    const sent = JSON.parse(Buffer.concat(body).toString());
    const change = adaptations.learn(error.facts, { endpoint, body: sent, optionalFields });
    const tell = (what: string) =>
      notify?.(`${configured.provider} refused a request, so Tarn ${what}. (${error.message})`);
    if (change) tell(`now ${change}`);

    const room = roomForReply(error.facts, endpoint);
    const { maxTokens: usualRoom = 0 } = adaptations.fitEndpoint(configured);
    if (room && room < usualRoom && !squeezedTokens) {
      squeezedTokens = room;
      tell(`leaves only ${room} tokens for this reply`);
    } else if (!change || room === 0) {
      const { advise } = await import('./advice.ts');
      throw await advise(endpoint, error);
    }
  }
}
