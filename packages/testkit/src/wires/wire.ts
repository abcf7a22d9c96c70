import { createHash } from 'node:crypto';
import type { Json, Reply, ScriptCall } from '../script.ts';

export interface Exchange {
  body: Json;
  /** The provider whose rules apply. */
  service: string;
  /** Unique to this request. */
  serial: number;
  /** Reasoning that this server has produced, by the id of the call or item that it led to. */
  issued: Map<string, string>;
}

export interface Wire {
  /** Throws a `Refusal` for whatever the real API would refuse. */
  check(exchange: Exchange): void;
  /** The stream, split where a fault strikes. */
  events(reply: Reply, exchange: Exchange): { content: Json[]; closing: Json[] };
  frame(event: Json): string;
  ping: string;
  errorEvent: Json;
  /** The text of each tool result in a request. */
  toolResults(body: Json): string[];
}

export class Refusal extends Error {}

export function refuseIf(condition: unknown, message: string): void {
  if (condition) throw new Refusal(message);
}

export function refuseFields(object: Json, fields: string[]): void {
  for (const field of fields) refuseIf(field in object, `Unsupported parameter: '${field}'.`);
}

/** Gateways still serve older Claude models, which accept `temperature` and the like. */
export const refusesSampling = (model: string): boolean =>
  /^gpt-[5-9]/.test(model) || (/claude/.test(model) && !/claude-(3|(sonnet|opus)-4(-2025|$))/.test(model));

export function checkArguments(json: string): void {
  try {
    JSON.parse(json);
  } catch {
    throw new Refusal('Failed to parse tool call arguments as JSON.');
  }
}

export const sign = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('base64');
export const pieces = (text = ''): string[] => text.match(/[\s\S]{1,20}/gu) ?? [];
export const argumentsOf = (call: ScriptCall): string => call.arguments ?? JSON.stringify(call.input ?? {});
export const usageOf = ({ usage }: Reply) => ({ input: 100, output: 10, cacheRead: 0, cacheWrite: 0, ...usage });
export const namedFrame = (event: Json): string => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
export const textIn = (content: Json): string =>
  typeof content === 'string' ? content : content.map((part: Json) => part.text ?? '').join('');
