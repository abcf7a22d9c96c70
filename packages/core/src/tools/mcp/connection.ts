import {
  type CallToolResult,
  Client,
  SdkError,
  SdkErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Tool,
} from '@modelcontextprotocol/client';
import * as z from 'zod';
import { version } from '../../../package.json' with { type: 'json' };
import { within } from '../../base/within.ts';
import type { McpServer } from '../../config/schema.ts';
import { messageOf } from '../../protocol/failure.ts';
import { ProviderError } from '../../providers/errors.ts';
import type { ToolContext } from '../tool.ts';
import { fetchFor } from './fetch.ts';
import type { ServerProcess } from './process.ts';
import { stdioTransport } from './stdio.ts';

const DEFAULT_SECONDS = 120;
const LONGEST_SECONDS = 86_400;
const GOODBYE_MS = 500;

const statusOf = (error: unknown): number => (error instanceof ProviderError && error.facts.status) || 0;

const words = z.string().optional().catch(undefined);
const ToolPage = z.object({
  tools: z.array(
    z.looseObject({ name: z.string(), title: words, description: words, inputSchema: z.looseObject({}).catch({}) }),
  ),
  nextCursor: words,
});

/** One MCP session, through the official client. Once it has failed it stays failed. */
export class Connection {
  /** Why it can no longer be used. */
  failure: string | undefined;
  /** The server refused a request unread because it has forgotten the session, so a new one may repeat it. */
  expired = false;
  readonly #client = new Client({ name: 'tarn', version });
  readonly #config: McpServer;
  readonly #seconds: number;
  readonly #onFailure: () => void;

  constructor(config: McpServer, onFailure: () => void) {
    this.#config = config;
    this.#seconds = Math.min(config.timeout || DEFAULT_SECONDS, LONGEST_SECONDS);
    this.#onFailure = onFailure;
  }

  /** Greets the local server, or else the configured address, and gives its tools. */
  async open(local?: ServerProcess): Promise<Tool[]> {
    const limit = setTimeout(() => this.#fail(this.#silence), this.#seconds * 1000);
    const options = { timeout: LONGEST_SECONDS * 1000 };
    try {
      await (local ? this.#client.connect(stdioTransport(local, this.#fail), options) : this.#dial(options));
      return await this.#listTools(options);
    } catch (error) {
      this.#fail(this.#explain(error));
      throw new Error(this.failure);
    } finally {
      clearTimeout(limit);
    }
  }

  async call(name: string, input: Record<string, unknown>, { signal, progress }: ToolContext): Promise<CallToolResult> {
    try {
      // `callTool` would discard a result that differs from its declared schema, though the work has been done.
      return await this.#client.request(
        { method: 'tools/call', params: { name, arguments: input } },
        {
          signal,
          timeout: this.#seconds * 1000,
          resetTimeoutOnProgress: true,
          onprogress: ({ message, progress: done, total }) => progress(message ?? `${done}${total ? `/${total}` : ''}`),
        },
      );
    } catch (error) {
      // The protocol says 404, but the reference servers say 400.
      this.expired = Boolean(this.#client.transport?.sessionId) && [400, 404].includes(statusOf(error));
      if (error instanceof ProviderError) this.#fail(this.#explain(error));
      throw new Error(this.failure ?? this.#explain(error));
    }
  }

  async close(): Promise<void> {
    this.failure ??= 'it has been closed';
    const { transport } = this.#client;
    if (transport instanceof StreamableHTTPClientTransport) {
      const goodbye = transport.terminateSession().catch(() => {});
      await within(GOODBYE_MS, goodbye);
    }
    await this.#client.close();
  }

  /** The client's own `listTools` refuses all of a server's tools over one sloppy schema. */
  async #listTools(options: { timeout: number }): Promise<Tool[]> {
    const all: Tool[] = [];
    const cursors = new Set<string | undefined>();
    for (let cursor: string | undefined; this.#client.getServerCapabilities()?.tools && !cursors.has(cursor); ) {
      cursors.add(cursor);
      const page = await this.#client.request({ method: 'tools/list', params: { cursor } }, ToolPage, options);
      for (const { inputSchema, ...tool } of page.tools)
        all.push({ ...tool, inputSchema: { ...inputSchema, type: 'object' } });
      cursor = page.nextCursor || undefined;
    }
    return all.filter(({ execution }) => execution?.taskSupport !== 'required');
  }

  async #dial(options: { timeout: number }): Promise<void> {
    const { url, http_url: address = url ?? '', headers } = this.#config;
    if (!address) throw new Error('it has neither a "command" nor a "url"');
    if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) throw new Error('its "url" is no http(s) address');
    const http = { fetch: fetchFor(this.#fail), requestInit: { headers } };
    try {
      await this.#client.connect(new StreamableHTTPClientTransport(new URL(address), http), options);
    } catch (error) {
      // This is how a server of the older SSE transport answers.
      if (![404, 405].includes(statusOf(error))) throw error;
      await this.#client.close();
      await this.#client.connect(new SSEClientTransport(new URL(address), http), options).catch(() => {
        throw error;
      });
    }
  }

  get #silence(): string {
    return `it gave no answer in ${this.#seconds} s (its "timeout")`;
  }

  #explain(error: unknown): string {
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) return this.#silence;
    const hint = statusOf(error) === 401 ? ' (Tarn has no OAuth log-in: give a token in "headers")' : '';
    // An address often carries a token in its query or before its host.
    return messageOf(error).replace(/(https?:\/\/)(?:[^\s/@]*@)?([^\s?]*)\S*/g, '$1$2') + hint;
  }

  readonly #fail = (reason: string): void => {
    if (this.failure) return;
    this.failure = reason;
    this.#onFailure();
    this.#client.close().catch(() => {});
  };
}
