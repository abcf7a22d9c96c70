// What the Responses and Chat Completions adapters share.
import { OpenAI } from 'openai/client';
import type { Endpoint } from '../config/endpoint-type.ts';
import type { Image, Usage } from '../protocol/index.ts';
import { postOptions, sdkOptions, type Transport } from './model.ts';

export const postTo =
  <StreamEvent>(path: string) =>
  (endpoint: Endpoint, transport: Transport): PromiseLike<AsyncIterable<StreamEvent>> =>
    new OpenAI(sdkOptions(endpoint, transport)).post(path, postOptions(transport));

export const dataUrl = ({ mediaType, base64 }: Image): string => `data:${mediaType};base64,${base64}`;

interface Counts {
  /** Includes the cached part. */
  prompt?: number;
  output?: number;
  total?: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** Any count may be null or missing. */
export function splitUsage(counts: Counts): Usage {
  const prompt = counts.prompt ?? 0;
  const cacheRead = counts.cacheRead ?? 0;
  const cacheWrite = counts.cacheWrite ?? 0;
  // Gemini and xAI charge for reasoning as output, but count it only in the total.
  const beyondPrompt = prompt ? (counts.total ?? 0) - prompt : 0;
  const output = Math.max(counts.output ?? 0, beyondPrompt);
  return { input: Math.max(0, prompt - cacheRead - cacheWrite), output, cacheRead, cacheWrite };
}
