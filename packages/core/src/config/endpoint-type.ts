import type { Effort } from '../protocol/names.ts';
import type { ModelInfo } from './catalog.ts';
import type { Api, MaxTokensField, Provider } from './services.ts';

/** Everything needed to reach one model. */
export interface Endpoint {
  provider: string;
  row: Provider;
  api: Api;
  baseUrl: string;
  apiKey?: string;
  headers: Record<string, string>;
  model: string;
  info: ModelInfo;
  maxTokens?: number;
  /** What Chat Completions calls that limit here. */
  maxTokensField: MaxTokensField;
  maxRetries: number;
  /** The longest silence to sit through. */
  timeoutMs: number;
  /** Fitted to the model. Without one, the model does as it sees fit. */
  effort?: Effort;
  /** Request fields from the configuration, laid over the adapter's own. Null removes a field. */
  body: Record<string, unknown>;
}
