import type { ModelInfo } from './catalog.ts';
import type { Api, Provider } from './services.ts';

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
  maxRetries: number;
  /** The longest silence to sit through. */
  timeoutMs: number;
  effort?: string;
  /** Request fields from the configuration, laid over the adapter's own. Null removes a field. */
  body: Record<string, unknown>;
}
