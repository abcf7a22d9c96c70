import { setImmediate } from 'node:timers/promises';
import type { CallToolResult, Tool as RemoteTool } from '@modelcontextprotocol/client';
import { printable } from '../../base/printable.ts';
import { within } from '../../base/within.ts';
import { oneLine } from '../../base/wording.ts';
import type { McpServer } from '../../config/schema.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { ToolContext } from '../tool.ts';
import type { Connection, Offer } from './connection.ts';
import type { Host } from './host.ts';
import { ServerProcess } from './process.ts';
import { argumentsFor, type RemotePrompt } from './prompts.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One configured server. It starts at once, and again at the next call if it has failed. */
export class Server {
  readonly name: string;
  state: 'starting' | 'ready' | 'closed' | 'failed' = 'starting';
  /** As it was when the server first started. */
  offer: Offer | undefined;
  /** Resolves when it is ready or has failed. */
  started: Promise<void>;
  readonly #config: McpServer;
  readonly #host: Host;
  #process: ServerProcess | undefined;
  #connection: Connection | undefined;
  #failure = '';

  constructor(name: string, config: McpServer, host: Host) {
    this.name = name;
    this.#config = config;
    this.#host = host;
    this.started = this.#start();
  }

  get tools(): RemoteTool[] | undefined {
    return this.offer?.tools;
  }

  /** The state in words. */
  get status(): string {
    return this.state === 'failed' ? `failed: ${this.#failure}` : this.state;
  }

  async call(
    tool: string,
    input: Record<string, unknown>,
    context: ToolContext,
    again = true,
  ): Promise<CallToolResult> {
    const connection = await this.#ready(context.signal);
    try {
      return await connection.call(tool, input, context);
    } catch (error) {
      if (connection.expired && again) return this.call(tool, input, context, false);
      const next = connection.failure ? '\nThe next call connects anew. This one may have had an effect.' : '';
      throw new Error(`The MCP server ${this.name} failed: ${messageOf(error)}${next}`);
    }
  }

  async prompt(prompt: RemotePrompt, typed: string, signal: AbortSignal): Promise<string> {
    const connection = await this.#ready(signal);
    return connection.prompt(prompt.name, argumentsFor(prompt, typed), signal);
  }

  async close(): Promise<void> {
    this.state = 'closed';
    await Promise.all([this.#connection?.close(), this.#process?.stop()]);
  }

  async #ready(signal: AbortSignal): Promise<Connection> {
    if (this.state === 'failed') this.started = this.#start();
    await within(LONGEST_TIMER_MS, this.started, signal);
    signal.throwIfAborted();
    if (!this.#connection || this.state !== 'ready') throw new Error(`The MCP server ${this.name} ${this.status}`);
    return this.#connection;
  }

  async #start(): Promise<void> {
    const { command } = this.#config;
    this.state = 'starting';
    try {
      this.#process = command
        ? new ServerProcess(command, this.#config, this.#host.settings, this.#host.root)
        : undefined;
      // The session opens, and the server boots, while the SDK loads.
      await setImmediate();
      const { Connection } = await import('./connection.ts');
      if (this.state !== 'starting') return;
      const connection: Connection = new Connection(this.name, this.#config, this.#host, () => this.#fail(connection));
      this.#connection = connection;
      const offer = await connection.open(this.#process);
      this.offer ??= offer;
      if (this.state === 'starting') this.state = 'ready';
    } catch (error) {
      if (this.state === 'starting') this.#fail({ failure: messageOf(error), expired: false });
    }
  }

  #fail({ failure = '', expired }: Pick<Connection, 'failure' | 'expired'>): void {
    if (this.state === 'closed') return;
    this.state = 'failed';
    this.#failure = oneLine(printable(failure), 600);
    this.#process?.stop();
    if (!expired) this.#host.notify(`The MCP server ${this.name} ${this.status}`);
  }
}
