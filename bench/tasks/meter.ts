// Stands between an agent and the model server. It holds every agent to the same limits and counts in the same way.
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import * as z from 'zod';

export interface Limits {
  steps: number;
  /** For each reply. */
  outputTokens: number;
}

/** One request for a reply. Input tokens include those that the server had cached. */
export interface Step {
  request: object;
  response: string;
  inputTokens: number;
  outputTokens: number;
}

const Counted = z.object({ usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }) });

/** Reads the counts from a JSON reply, or from the last event of a stream that has them. */
function tokensOf(response: string): Pick<Step, 'inputTokens' | 'outputTokens'> {
  const events = response.startsWith('{') ? [response] : (response.match(/(?<=^data: ?)\{.*/gm) ?? []);
  const usage = events.map((event) => Counted.safeParse(JSON.parse(event)).data?.usage).findLast(Boolean);
  return { inputTokens: usage?.prompt_tokens ?? 0, outputTokens: usage?.completion_tokens ?? 0 };
}

function withLimits(body: Record<string, unknown>, limits: Limits): object {
  return {
    ...body,
    temperature: 0,
    max_tokens: limits.outputTokens,
    max_completion_tokens: undefined,
    stream_options: body.stream ? { include_usage: true } : undefined,
  };
}

export class Meter {
  readonly steps: Step[] = [];
  /** Set if the model server could not be reached, which says nothing about the agent. */
  failure: Error | undefined;
  readonly #stop = new AbortController();
  readonly #serverUrl: string;
  readonly #limits: Limits;
  readonly #listener = createServer((incoming, outgoing) => {
    this.#forward(incoming, outgoing).catch((error) => {
      this.failure = error;
      this.#stop.abort();
    });
  });

  constructor(serverUrl: string, limits: Limits) {
    this.#serverUrl = serverUrl;
    this.#limits = limits;
  }

  /** Aborts when the agent asks for a step beyond the limit, or the model server fails. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  async listen(socketPath: string): Promise<void> {
    await once(this.#listener.listen(socketPath), 'listening');
    chmodSync(socketPath, 0o666);
  }

  close(): void {
    this.#listener.close();
    this.#listener.closeAllConnections();
  }

  async #forward(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const isStep = incoming.method === 'POST' && incoming.url === '/v1/chat/completions';
    if (!isStep && incoming.method !== 'GET') return void outgoing.writeHead(404).end();
    if (isStep && this.steps.length >= this.#limits.steps) return this.#stop.abort();

    const body = isStep ? withLimits(JSON.parse(await text(incoming)), this.#limits) : undefined;
    const headers = { 'content-type': 'application/json' };
    const upstream = request(this.#serverUrl, { path: incoming.url, method: incoming.method, headers, agent: false });
    const [answer] = (await once(upstream.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
    // The whole reply is read first, so that it is counted even if the agent hangs up.
    const response = await text(answer);
    if (body) this.steps.push({ request: body, response, ...tokensOf(response) });
    outgoing.writeHead(answer.statusCode ?? 502, { 'content-type': answer.headers['content-type'] ?? 'text/plain' });
    outgoing.end(response);
  }
}
