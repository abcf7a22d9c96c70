import type { Endpoint } from '../config/endpoint-type.ts';
import type { Message } from '../journal/fold-history.ts';
import type { Block, Stop, ToolSchema, Usage } from '../protocol/index.ts';
import { USER_AGENT } from './user-agent.ts';

export interface ModelRequest {
  sessionId: string;
  system: string;
  tools: ToolSchema[];
  messages: Message[];
}

export interface Reply {
  blocks: Block[];
  stop: Stop;
  finishReason?: string;
  usage: Usage;
  costUsd: number | null;
}

/** For a call, `text` is the tool's name and `chars` the length of its arguments so far. */
export type OnDelta = (kind: 'text' | 'reasoning' | 'call_start' | 'call', text: string, chars?: number) => void;

/** The `api` of a model that is driven through ReAct text. */
export const REACT_API = 'react';

export interface Model {
  provider: string;
  model: string;
  api: string;
  maxRetries: number;
  /** In tokens, as far as they are known by now. The service's answers can change them. */
  limits(): { contextWindow?: number; maxTokens?: number };
  /** Gets ready for a request that is likely to come soon. */
  prepare?(): void;
  /** One attempt. Rejects with a `ProviderError`; if aborted, resolves with what had been said. */
  ask(request: ModelRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply>;
}

/** A reply as it is being put together from a stream. */
export interface Draft {
  blocks: Block[];
  usage: Usage;
  /** Set when the provider has said why the reply ends. */
  stop?: Stop;
  finishReason?: string;
  /** Set if the provider reports it. */
  costUsd?: number;
}

/** One wire format. */
export interface Adapter<StreamEvent extends object = object> {
  /** A request's body, less the history. */
  body(endpoint: Endpoint, request: Omit<ModelRequest, 'messages'>): object;
  /** The list in the body that takes the history, after any items that `body` has put there. */
  historyField: string;
  /** The items for a stretch of the history. A stretch ends only before a reply, or where the history does. */
  encode(messages: Message[], endpoint: Endpoint): object[];
  /** The paths of the fields that a request can do without, if the service refuses them. */
  optionalFields: string[];
  send(endpoint: Endpoint, transport: Transport): PromiseLike<AsyncIterable<StreamEvent>>;
  /** Gives the function that folds one stream's events into `draft`. */
  decoder(draft: Draft, onDelta: OnDelta): (event: StreamEvent) => void;
}

/** Carries one request. Its `fetch` has the body, which an SDK would encode anew at every step. */
export interface Transport {
  fetch: typeof fetch;
  signal: AbortSignal;
}

/** The empty body makes an SDK send the headers for JSON. */
export const postOptions = ({ signal }: Transport) => ({ body: {}, stream: true, signal });

/** Retries and timeouts are Tarn's, where the user can see them. */
export const sdkOptions = (endpoint: Endpoint, transport: Transport) =>
  ({
    baseURL: endpoint.baseUrl,
    apiKey: endpoint.apiKey ?? 'none',
    defaultHeaders: { 'user-agent': USER_AGENT, ...endpoint.headers },
    fetch: transport.fetch,
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    logLevel: 'off',
  }) as const;
