import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { createServer, IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import type { Duplex } from 'node:stream';
import { getRequestListener } from '@hono/node-server';
import { type AgentOptions, messageOf, UsageError } from '@tarn/core';
import { describeConfig } from '@tarn/core/inspect';
import { createApi } from './api.ts';
import { Conversations } from './conversations.ts';
import type { ServerInfo } from './feed.ts';
import { refusalOf } from './guard.ts';

export interface Serving {
  /** The web app's address, with the token. */
  url: string;
  close(): Promise<void>;
}

interface ServeOptions {
  options: AgentOptions;
  /** Default: any that is free. */
  port?: number;
  /** Pages at these origins may call the API, if they have the token. */
  allowedOrigins?: string[];
}

const GOOD_TOKEN = /^[\w.~-]{16,}$/;

/** The variable is removed, so that no agent or command inherits it. */
function takeToken(): string {
  const given = process.env.TARN_SERVE_TOKEN?.trim();
  delete process.env.TARN_SERVE_TOKEN;
  if (!given) return randomBytes(24).toString('hex');
  if (GOOD_TOKEN.test(given)) return given;
  throw new UsageError('TARN_SERVE_TOKEN must be at least 16 letters, digits, dots, hyphens or underscores.');
}

function originOf(address: string): string {
  if (/^https?:\/\/[^*]+$/i.test(address) && URL.canParse(address)) return new URL(address).origin;
  throw new UsageError(`"${address}" is no origin. Give one such as http://localhost:3000.`);
}

async function describeServer(options: AgentOptions): Promise<ServerInfo> {
  const { settings, warnings } = await describeConfig(options);
  const setting = (wanted: string) => String(settings.find(({ name }) => name === wanted)?.value ?? '');
  return {
    cwd: realpathSync(resolve(options.launchDir ?? '.', options.cwd ?? '.')),
    mode: setting('mode'),
    model: setting(`${setting('default_provider')}.model`),
    warnings,
  };
}

/** Node hands every request with an Upgrade header to the listener for upgrades. Java's client sends one for HTTP/2. */
class UpgradingOnlyToWebSocket extends IncomingMessage {
  get upgrade(): boolean {
    return this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(_: boolean) {}
}

/** Serves the API and the web app on loopback. */
export async function serve({ options, port = 0, allowedOrigins = [] }: ServeOptions): Promise<Serving> {
  const info = () => describeServer(options);
  // A broken configuration stops the command. A missing key does not, since past sessions need none.
  await info();

  const admission = { token: takeToken(), allowedOrigins: allowedOrigins.map(originOf) };
  const conversations = new Conversations(options);
  const api = createApi({ admission, options, conversations, info });
  const server = createServer({ IncomingMessage: UpgradingOnlyToWebSocket }, getRequestListener(api.fetch));
  const upgraded = new Set<Duplex>();
  server.on('upgrade', async (request, connection, head) => {
    upgraded.add(connection);
    connection.on('error', () => connection.destroy()).on('close', () => upgraded.delete(connection));
    // A page cannot give a WebSocket a header, so here the token is in the address.
    const query = new URLSearchParams(request.url?.split('?')[1]);
    const { host, origin } = request.headers;
    const refusal = refusalOf({ host, origin, token: query.get('token') }, admission);
    if (refusal) return void connection.end(`HTTP/1.1 ${refusal.status} Refused\r\nConnection: close\r\n\r\n`);
    const { watch } = await import('./watch.ts');
    watch(request, connection, head, { options, conversations, query });
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    throw new UsageError(`Cannot use port ${port} (${messageOf(error)}). Choose another, or leave out --port.`);
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${admission.token}`,
    async close() {
      server.close();
      await conversations.closeAll();
      server.closeAllConnections();
      for (const connection of upgraded) connection.destroy();
    },
  };
}
