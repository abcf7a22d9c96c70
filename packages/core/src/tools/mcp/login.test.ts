import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { DemoInMemoryAuthProvider } from '@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js';
import { InvalidGrantError, InvalidTokenError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { call, embed, modelServer, setup } from '@tarn/testkit/vitest';
import { expect, onTestFinished, test } from 'vitest';

/** The SDK's demonstration provider, with refresh tokens that are good for one use. */
class Provider extends DemoInMemoryAuthProvider {
  refreshTokens = new Set();
  refreshes = 0;

  async exchangeAuthorizationCode(...given) {
    return this.withRefreshToken(await super.exchangeAuthorizationCode(...given));
  }

  async exchangeRefreshToken({ client_id }, refreshToken) {
    if (!this.refreshTokens.delete(refreshToken)) throw new InvalidGrantError('unknown');
    this.refreshes++;
    const token = randomUUID();
    this.tokens.set(token, { token, clientId: client_id, scopes: [], expiresAt: Date.now() + 3_600_000 });
    return this.withRefreshToken({ access_token: token, token_type: 'bearer' });
  }

  verifyAccessToken(token) {
    return super.verifyAccessToken(token).catch(() => Promise.reject(new InvalidTokenError('expired')));
  }

  withRefreshToken(tokens) {
    const refresh_token = randomUUID();
    this.refreshTokens.add(refresh_token);
    return { ...tokens, refresh_token };
  }

  expireAll() {
    for (const token of this.tokens.values()) token.expiresAt = 1;
  }
}

async function protectedServer() {
  const provider = new Provider();
  const app = createMcpExpressApp();
  const listener = app.listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => void listener.close().closeAllConnections());
  const url = new URL(`http://127.0.0.1:${listener.address().port}/mcp`);
  app.use(mcpAuthRouter({ provider, issuerUrl: new URL(url.origin), resourceServerUrl: url }));
  app.post('/mcp', requireBearerAuth({ verifier: provider }), async (request, response) => {
    const server = new McpServer({ name: 's', version: '1' });
    server.registerTool('whoami', {}, ({ authInfo }) => ({
      content: [{ type: 'text', text: `You: ${authInfo.token}` }],
    }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  app.get('/mcp', (_, response) => response.sendStatus(405));
  return { provider, url: url.href };
}

async function loggedIn() {
  const { provider, url } = await protectedServer();
  const { project, server } = await setup((n) => (n % 2 ? 'ok' : call('mcp__s__whoami')));
  project.configure({ mcp_servers: { s: { url } }, permissions: { allow: ['tool(mcp__s__*)'] } });
  const login = project.start(['mcp', 'login', 's']);
  const [printed] = await once(login.stdout, 'data');
  const page = new URL(/http\S+/.exec(printed)[0]);
  const forged = await fetch(`${page.searchParams.get('redirect_uri')}?code=forged&state=wrong`);
  await fetch(page);
  expect([forged.status, (await login.done).code]).toEqual([400, 0]);
  return { provider, project, server };
}

test('a log-in is stored for its owner alone, and its token never reaches the model', async () => {
  const { provider, project, server } = await loggedIn();
  await project.run(['-p', 'go']);
  expect(server.toolResults[0]).toContain('You:');
  expect(server.toolResults[0]).not.toContain([...provider.tokens.keys()][0]);
  expect(project.sh('find ~/.local/share/tarn/mcp-logins -type f -perm 600 | wc -l').trim()).toBe('1');
});

test('a token that expires, between sessions or during one, is refreshed', async () => {
  const { provider, project, server } = await loggedIn();
  provider.expireAll();
  const { agent } = await embed(project);
  await agent.prompt('go');
  provider.expireAll();
  await agent.prompt('again');
  expect([provider.refreshes, server.toolResults]).toEqual([2, Array(2).fill(expect.stringContaining('You:'))]);
});

test('a log-in that cannot be refreshed names the command that renews it', async () => {
  const { provider, project } = await loggedIn();
  provider.expireAll();
  provider.refreshTokens.clear();
  expect((await project.run(['-p', 'go'])).stderr).toContain('tarn mcp login s');
});

test('a client that was registered beforehand logs in with its id, its secret and its port', async () => {
  const { provider, url } = await protectedServer();
  const spare = await modelServer([]);
  const callbackPort = Number(new URL(spare.url).port);
  spare.close();
  const redirect_uris = [`http://localhost:${callbackPort}/callback`];
  await provider.clientsStore.registerClient({ client_id: 'team', client_secret: 'made-up', redirect_uris });
  const { project, server } = await setup([call('mcp__s__whoami'), 'ok']);
  const oauth = { clientId: 'team', callbackPort };
  project.configure({ mcp_servers: { s: { url, oauth } }, permissions: { allow: ['tool(mcp__s__*)'] } });

  const login = project.start(['mcp', 'login', 's'], { env: { MCP_CLIENT_SECRET: 'made-up' } });
  const [printed] = await once(login.stdout, 'data');
  await fetch(/http\S+/.exec(printed)[0]);
  expect(await login.done).toMatchObject({ code: 0, stderr: '' });
  provider.expireAll();
  await project.run(['-p', 'go']);
  expect([...provider.tokens.values()].map(({ clientId }) => clientId)).toEqual(['team', 'team']);
  expect(server.toolResults[0]).toContain('You:');
});

test('logging out deletes the tokens', async () => {
  const { project } = await loggedIn();
  await project.run(['mcp', 'logout', 's']);
  expect(project.sh('ls ~/.local/share/tarn/mcp-logins')).toBe('');
});
