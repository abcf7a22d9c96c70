import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { type AgentOptions, messageOf, UsageError } from '@tarn/core';
import { describeConfig } from '@tarn/core/inspect';
import { createApi } from './api.ts';
import { Conversations } from './conversations.ts';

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

/** Serves the API and the web app on loopback. */
export async function serve({ options, port = 0, allowedOrigins = [] }: ServeOptions): Promise<Serving> {
  const info = async () => ({
    warnings: (await describeConfig(options)).warnings,
    cwd: realpathSync(resolve(options.launchDir ?? '.', options.cwd ?? '.')),
  });
  // A broken configuration stops the command. A missing key does not, since past sessions need none.
  await info();

  const token = takeToken();
  const conversations = new Conversations(options);
  const api = createApi({ token, allowedOrigins: allowedOrigins.map(originOf), options, conversations, info });
  const server = createServer(getRequestListener(api.fetch));
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    throw new UsageError(`Cannot use port ${port} (${messageOf(error)}). Choose another, or leave out --port.`);
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      server.close();
      await conversations.closeAll();
      server.closeAllConnections();
    },
  };
}
