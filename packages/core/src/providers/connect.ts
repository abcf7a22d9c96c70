import { costOf } from '../config/catalog.ts';
import type { Endpoint } from '../config/endpoint-type.ts';
import type { Api } from '../config/services.ts';
import { authorOf, type Message, portable, withoutImages } from '../journal/fold-history.ts';
import { NO_USAGE, promptTokens } from '../protocol/totals.ts';
import { advise } from './advice.ts';
import { ProviderError, streamError } from './errors.ts';
import { Exchange } from './exchange.ts';
import type { Adapter, Draft, Model, ModelRequest, OnDelta, Reply } from './model.ts';

const ADAPTERS: Record<Api, () => Promise<Adapter>> = {
  anthropic: async () => (await import('./anthropic.ts')).anthropic as Adapter,
  responses: async () => (await import('./responses.ts')).responses as Adapter,
  chat: async () => (await import('./chat.ts')).chat as Adapter,
};
/** How long a finished reply's stream may stay open. Reading it to the end brings the usage and keeps the socket. */
const CLOSING_MS = 2000;
const CALL_PROGRESS_CHARS = 500;

export async function connect(endpoint: Endpoint): Promise<Model> {
  const adapter = await ADAPTERS[endpoint.api]();
  const { provider, model, api, maxRetries, maxTokens, info } = endpoint;
  return {
    provider,
    model,
    api,
    maxRetries,
    maxTokens,
    contextWindow: info.context_window,
    ask: (...args) => ask(adapter, endpoint, ...args),
  };
}

/** Leaves out what this model would refuse: another model's reasoning, and images if it has no vision. */
function acceptable(endpoint: Endpoint, messages: Message[]): Message[] {
  const author = authorOf(endpoint);
  return messages.map((message) => {
    if (message.role === 'assistant') {
      return message.author === author ? message : { ...message, blocks: portable(message.blocks) };
    }
    return endpoint.info.vision === false ? withoutImages(message, 'this model reads only text') : message;
  });
}

async function ask(
  adapter: Adapter,
  endpoint: Endpoint,
  request: ModelRequest,
  onDelta: OnDelta,
  signal: AbortSignal,
): Promise<Reply> {
  const own = adapter.body(endpoint, { ...request, messages: acceptable(endpoint, request.messages) });
  const body = Object.fromEntries(Object.entries({ ...own, ...endpoint.body }).filter(([, value]) => value !== null));
  const draft: Draft = { blocks: [], usage: { ...NO_USAGE } };
  const failure = await stream(adapter, endpoint, body, draft, onDelta, signal);
  const costUsd = draft.costUsd ?? costOf(endpoint.info, draft.usage);
  if (signal.aborted) {
    const blocks = portable(draft.blocks).filter((block) => block.type === 'text');
    return { blocks, stop: 'interrupted', usage: draft.usage, costUsd };
  }
  // A server that reports no usage has not worked for nothing.
  const counted = draft.costUsd !== undefined || promptTokens(draft.usage) + draft.usage.output > 0;
  if (draft.stop) return { ...draft, stop: draft.stop, costUsd: counted ? costUsd : null };
  throw await advise(endpoint, failure ?? new ProviderError('transient', 'The reply ended before it was complete.'));
}

async function stream(
  adapter: Adapter,
  endpoint: Endpoint,
  body: object,
  draft: Draft,
  onDelta: OnDelta,
  signal: AbortSignal,
): Promise<ProviderError | undefined> {
  const exchange = new Exchange();
  const abort = () => exchange.abort();
  const silence = `The model sent nothing for ${endpoint.timeoutMs / 1000} s (the "timeout" setting).`;
  const watchdog = setTimeout(() => exchange.abort(new ProviderError('transient', silence)), endpoint.timeoutMs);
  let reported = 0;
  let closing: NodeJS.Timeout | undefined;
  signal.addEventListener('abort', abort);
  try {
    signal.throwIfAborted();
    const decode = adapter.decoder(draft, (kind, text) => text && onDelta(kind, text), endpoint);
    for await (const event of await adapter.send(endpoint, body, exchange)) {
      // The SDKs drop pings and comments, but pass this one on.
      if ((event as { type?: string }).type === 'keepalive') continue;
      watchdog.refresh();
      decode(event);
      const last = draft.blocks.at(-1);
      if (last?.type === 'call' && last.arguments.length >= reported + CALL_PROGRESS_CHARS) {
        reported = last.arguments.length;
        onDelta('call', last.name, reported);
      }
      if (draft.stop) closing ??= setTimeout(abort, CLOSING_MS);
    }
    if (endpoint.api === 'chat' && exchange.sawDone) draft.stop ??= 'end';
    return exchange.failure;
  } catch (error) {
    return exchange.failure ?? streamError(error);
  } finally {
    clearTimeout(watchdog);
    clearTimeout(closing);
    signal.removeEventListener('abort', abort);
  }
}
