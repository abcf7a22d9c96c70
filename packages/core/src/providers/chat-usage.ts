import type { Usage } from '../protocol/index.ts';
import { splitUsage } from './openai-wire.ts';

export interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  /** DeepSeek's name for the cached part of the prompt. */
  prompt_cache_hit_tokens?: number;
  /** Moonshot's name for it. */
  cached_tokens?: number;
  cost?: unknown;
  /** Set by OpenRouter if the service behind it was paid with the user's own key. */
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
}

export function tokensOf(usage: ChatUsage): Usage {
  const details = usage.prompt_tokens_details;
  return splitUsage({
    prompt: usage.prompt_tokens,
    output: usage.completion_tokens,
    total: usage.total_tokens,
    cacheRead: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens,
    cacheWrite: details?.cache_write_tokens,
  });
}

/** The service's own figure, if it gives one. */
export function reportedCost({ cost, is_byok, cost_details }: ChatUsage): number | undefined {
  if (typeof cost !== 'number') return undefined;
  // With the user's own key, `cost` is only the gateway's fee.
  return is_byok ? cost + (cost_details?.upstream_inference_cost ?? 0) : cost;
}
