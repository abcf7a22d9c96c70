import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { play, sendError } from './play.ts';
import type { Json, Script } from './script.ts';
import { type Account, accountError } from './wires/accounts.ts';
import { anthropic } from './wires/anthropic.ts';
import { chat } from './wires/chat.ts';
import { gemini } from './wires/gemini.ts';
import { responses } from './wires/responses.ts';
import { Refusal, refuseIf, type Wire } from './wires/wire.ts';

const WIRES: Record<string, Wire> = {
  '/v1/messages': anthropic,
  '/responses': responses,
  '/chat/completions': chat,
  ':streamGenerateContent': gemini,
};
/** How JSON.stringify writes half a surrogate pair. It writes whole pairs as they are. */
const LONE_SURROGATE = /(?<!\\)(\\\\)*\\ud[89a-f]/;

/** Hosted APIs keep an idle connection for minutes, where Node's default is five seconds. */
const SOCKETS = { noDelay: true, keepAliveTimeout: 300_000 };

let lastSerial = 0;

/** As schemas, among the input as Codex does, or in the system prompt as ReAct does. A request for JSON is no step. */
const offersTools = ({ tools, input, text, system, instructions, messages }: Json): boolean =>
  ((tools?.length > 0 || input?.some?.((item: Json) => item.tools)) && !text?.format?.schema) ||
  JSON.stringify(system ?? instructions ?? messages?.[0] ?? '').includes('\\nAction Input: ');

export interface ServerOptions extends Account {
  /** The provider whose quirks and rules to follow. */
  service?: string;
  /** What `/models` lists. If given, any other model gets a 404. */
  models?: string[];
  /** For benchmarks: checks nothing and keeps only the last body, so that the server's own time stays small. */
  unchecked?: boolean;
  /** The context window in tokens, at four bytes each. Replies then report usage by that count. */
  window?: number;
  /** What a GET of each path gives, as JSON. */
  pages?: Record<string, unknown>;
  tls?: { key: Buffer; cert: Buffer };
}

export interface Request {
  path: string;
  headers: IncomingHttpHeaders;
  body: Json;
  bytes: number;
  /** By `performance.now()`. */
  at: number;
  /** When the last of the reply was sent. */
  answeredAt?: number;
}

/** A scripted model on loopback that speaks each wire format, and refuses what the real APIs would. */
export class ModelServer {
  url = '';
  script: Script;
  /** Those that were accepted. */
  readonly requests: Request[] = [];
  /** Requests without tools, such as those for summaries, are kept apart and answered from `sideScript`. */
  readonly sideRequests: Request[] = [];
  sideScript: Script = () => '[]';
  /** Why each of the others got a 400. */
  readonly refusals: string[] = [];
  /** How many requests were too long for the window. */
  overflows = 0;
  /** How many were turned down because of the account. */
  turnedDown = 0;
  /** The headers of the requests for a path that it does not serve. */
  readonly strays: IncomingHttpHeaders[] = [];
  /** How many connections clients have opened. */
  connections = 0;
  readonly #options: ServerOptions;
  readonly #issued = new Map<string, string>();
  readonly #server;
  #wire = anthropic;

  constructor(script: Script, options: ServerOptions = {}) {
    this.script = script;
    this.#options = options;
    const handle = (request: IncomingMessage, response: ServerResponse) => {
      this.#answer(request, response).catch((error) => {
        if (request.readableAborted) return;
        this.refusals.push(error instanceof Refusal ? error.message : error.stack);
        sendError(response, { status: 400, error: { message: error.message } });
      });
    };
    const { tls } = options;
    this.#server = tls ? createSecureServer({ ...SOCKETS, ...tls }, handle) : createServer(SOCKETS, handle);
    this.#server.on('connection', () => this.connections++);
  }

  async listen(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `${this.#options.tls ? 'https' : 'http'}://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  /** What the model has been told by its tools, as of the last request. */
  get toolResults(): string[] {
    return this.#wire.toolResults(this.requests.at(-1)?.body);
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const at = performance.now();
    const { service = 'openai_compatible', models, pages } = this.#options;
    const path = request.url ?? '';
    const wire = Object.entries(WIRES).find(([ending]) => path.split('?')[0]?.endsWith(ending))?.[1];
    if (pages?.[path]) return sendError(response, { status: 200, body: pages[path] });
    if (path.endsWith('/models') && models)
      return sendError(response, { status: 200, body: { data: models.map((id) => ({ id })) } });
    if (!wire) {
      this.strays.push(request.headers);
      return sendError(response, { status: 404, error: { message: 'Not found' } });
    }

    const raw = Buffer.concat(await request.toArray());
    const text = raw.toString();
    const body = JSON.parse(text);
    if (models && !models.includes(body.model)) {
      return sendError(response, { status: 404, error: { code: 'model_not_found', message: `model: ${body.model}` } });
    }
    refuseIf(text.includes('\\ud') && LONE_SURROGATE.test(text), 'The request body is not valid JSON: lone surrogate.');
    const { window } = this.#options;
    const input = Math.ceil(raw.length / 4);
    const turnedDown = accountError(this.#options, body, input);
    if (turnedDown) {
      this.turnedDown++;
      return sendError(response, turnedDown);
    }
    if (window && input > window) {
      this.overflows++;
      const message =
        wire === anthropic
          ? `prompt is too long: ${input} tokens > ${window} maximum`
          : `Your input exceeds the context window of this model.`;
      return sendError(response, { status: 400, error: { message } });
    }
    const [requests, script] = offersTools(body) ? [this.requests, this.script] : [this.sideRequests, this.sideScript];
    const n = requests.length;
    const exchange = { body, service, serial: ++lastSerial, issued: this.#issued };
    const previous = requests.at(-1);
    if (!this.#options.unchecked) wire.check(exchange);
    else if (previous) previous.body = undefined;
    this.#wire = wire;
    const accepted: Request = { path, headers: request.headers, body, bytes: raw.length, at };
    requests.push(accepted);
    const reply = typeof script === 'function' ? await script(n, body) : script[n];
    if (reply === undefined) throw new Refusal(`The script has no reply for request ${n + 1}.`);
    await play(
      response,
      { usage: window ? { input, output: 10 } : undefined, ...(typeof reply === 'string' ? { text: reply } : reply) },
      wire,
      exchange,
    );
    accepted.answeredAt = performance.now();
  }
}
