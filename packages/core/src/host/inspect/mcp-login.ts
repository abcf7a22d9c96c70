// Logging in to a remote MCP server through the user's browser.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { auth, extractWWWAuthenticateParams } from '@modelcontextprotocol/client';
import { loadSettings } from '../../config/settings.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { AgentOptions } from '../../protocol/index.ts';
import { bufferedFetch } from '../../tools/mcp/fetch.ts';
import { Login, providerFor } from '../../tools/mcp/login.ts';

const WAIT_MINUTES = 10;

async function findServer(options: AgentOptions, name: string) {
  const { mcpServers, data, env } = await loadSettings(options);
  const server = Object.hasOwn(mcpServers, name) ? mcpServers[name] : undefined;
  if (!server) throw new UsageError(`There is no MCP server "${name}". A project's own need \`tarn trust\` first.`);
  const address = server.http_url ?? server.url;
  if (server.command || !address) throw new UsageError(`The MCP server ${name} has no "url", so it has no log-in.`);
  const { clientid: clientId, callbackport: port } = server.oauth ?? {};
  const client = clientId ? { client_id: clientId, client_secret: env.MCP_CLIENT_SECRET } : undefined;
  return { address, login: new Login(data, address), client, port };
}

/** The query with which the browser comes back. A request without the right `state` is somebody else's. */
function waitForBrowser(listener: Server, state: string): Promise<URLSearchParams> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(new Error(`Nobody logged in within ${WAIT_MINUTES} minutes.`));
    setTimeout(giveUp, WAIT_MINUTES * 60_000).unref();
    listener.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.split('?')[1]);
      const isOurs = query.get('state') === state;
      response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
      response.end(
        isOurs ? 'You can close this page and go back to Tarn.' : 'This is not the log-in that Tarn waits for.',
      );
      if (isOurs) resolve(query);
    });
  });
}

/** `showAddress` gets the page that the user must open. An earlier log-in stays until this one succeeds. */
export async function logIn(options: AgentOptions, name: string, showAddress: (url: string) => void): Promise<void> {
  const { address, login, client, port } = await findServer(options, name);
  const listener = createServer();
  await once(listener.listen(port ?? 0, '127.0.0.1'), 'listening');
  try {
    const state = randomUUID();
    // A fixed port is part of an address that was registered for Claude Code, which names the host so.
    const origin = port ? `localhost:${port}` : `127.0.0.1:${(listener.address() as AddressInfo).port}`;
    const stored = { redirectUrl: `http://${origin}/callback`, client, hasFixedClient: Boolean(client) };
    const provider = providerFor(stored, {
      state,
      onTokens: () => login.save(stored),
      onRedirect: (url) => showAddress(url.href),
    });
    // The server's refusal says where to log in, and with what scope.
    const refusal = await bufferedFetch(address, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
    });
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(refusal);
    const request = { serverUrl: address, resourceMetadataUrl, scope, fetchFn: bufferedFetch };
    await auth(provider, request);
    const query = await waitForBrowser(listener, state);
    const authorizationCode = query.get('code');
    if (!authorizationCode) throw new Error(`The log-in to ${name} was refused.`);
    await auth(provider, { ...request, authorizationCode, iss: query.get('iss') ?? undefined });
  } finally {
    listener.close();
  }
}

/** Deletes the stored tokens. False if there were none. */
export async function logOut(options: AgentOptions, name: string): Promise<boolean> {
  const { login } = await findServer(options, name);
  const existed = login.exists;
  login.forget();
  return existed;
}
