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

/** Serves the API and the web app on loopback; without `port`, on any that is free. */
export async function serve({ options, port = 0 }: { options: AgentOptions; port?: number }): Promise<Serving> {
  const info = async () => ({
    warnings: (await describeConfig(options)).warnings,
    cwd: realpathSync(resolve(options.launchDir ?? '.', options.cwd ?? '.')),
  });
  // A broken configuration stops the command. A missing key does not, since past sessions need none.
  await info();

  const token = randomBytes(24).toString('hex');
  const conversations = new Conversations(options);
  const server = createServer(getRequestListener(createApi({ token, options, conversations, info }).fetch));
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
