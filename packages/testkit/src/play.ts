import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import type { Reply } from './script.ts';
import type { Exchange, Wire } from './wires/wire.ts';

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
};

export function sendError(response: ServerResponse, { status = 500, error, body, headers }: Reply): void {
  const standard = {
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? 'api_error', message: `scripted ${status}`, ...error },
  };
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body ?? standard));
}

/** Sends one reply, with its faults and its timing. */
export async function play(response: ServerResponse, reply: Reply, wire: Wire, exchange: Exchange): Promise<void> {
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
  if (reply.fault === 'reset') return void response.destroy();
  if (reply.status) return sendError(response, reply);
  const { content, closing } = reply.events ? { content: reply.events, closing: [] } : wire.events(reply, exchange);
  const { fault, overMs = 0, bytesPerWrite } = reply;
  const ending = fault === 'error' ? [wire.errorEvent] : !fault || fault === 'hold' ? closing : [];
  const frames = [...content, ...ending].map(wire.frame);
  const whole = reply.gzip ? gzipSync(frames.join('')) : Buffer.from(frames.join(''));
  const size = bytesPerWrite ?? whole.length;
  // A reply's last words leave together with the events that close their block and the stream.
  const lastWords = Math.max(0, content.length - 2);
  const writes = overMs
    ? [...frames.slice(0, lastWords), frames.slice(lastWords).join('')]
    : Array.from({ length: Math.ceil(whole.length / size) }, (_, i) => whole.subarray(i * size, (i + 1) * size));

  const encoding = reply.gzip && { 'content-encoding': 'gzip' };
  response.writeHead(200, { 'content-type': 'text/event-stream', ...encoding, ...reply.headers });
  const started = performance.now();
  for (const [index, data] of writes.entries()) {
    const wait = bytesPerWrite ? 1 : started + (index / writes.length) * overMs - performance.now();
    if (wait >= 1) await sleep(wait);
    if (response.destroyed) return;
    response.write(data);
  }
  while (fault === 'pings' && !response.destroyed) await sleep(50).then(() => response.write(wire.ping));
  if (fault === 'cut') response.write('', () => response.destroy());
  else if (fault !== 'stall' && fault !== 'hold') response.end();
}
