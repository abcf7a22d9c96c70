// What the Responses and Chat Completions adapters share.
import { OpenAI } from 'openai/client';
import type { Endpoint } from '../config/endpoint-type.ts';
import type { Image, Usage } from '../protocol/index.ts';
import { sdkOptions, type Transport } from './model.ts';

export const postTo =
  <StreamEvent>(path: string) =>
  (endpoint: Endpoint, body: object, transport: Transport): PromiseLike<AsyncIterable<StreamEvent>> =>
    new OpenAI(sdkOptions(endpoint, transport)).post(path, { body, stream: true, signal: transport.signal });

export const dataUrl = ({ mediaType, base64 }: Image): string => `data:${mediaType};base64,${base64}`;

/** Here the prompt's count includes its cached part. */
export function splitUsage(
  prompt: number,
  output: number,
  details?: { cached_tokens?: number; cache_write_tokens?: number } | null,
): Usage {
  const cacheRead = details?.cached_tokens ?? 0;
  const cacheWrite = details?.cache_write_tokens ?? 0;
  return { input: Math.max(0, (prompt || 0) - cacheRead - cacheWrite), output: output || 0, cacheRead, cacheWrite };
}
