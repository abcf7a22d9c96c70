import { call, REPOSITORY, start } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const everything = {
  command: 'node',
  args: [`${REPOSITORY}node_modules/@modelcontextprotocol/server-everything/dist/index.js`],
};

test("a server's instructions reach the model, and its prompts are commands with arguments", async () => {
  const { agent, server } = await start(['ok'], { config: { mcp_servers: { all: everything } } });
  await agent.prompt('/mcp__all__args-prompt "San Remo" Liguria');
  const { system, messages } = server.requests[0].body;
  expect(system[0].text).toContain('The MCP server all says');
  expect(messages[0].content[0].text).toContain('San Remo, Liguria');
  expect(agent.info.skills).toContainEqual(expect.objectContaining({ argumentHint: 'city [state]' }));
});

const ONLY_2026 = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  const cache = { ttlMs: 0, cacheScope: 'private' };
  const result = {
    'server/discover': { ...cache, supportedVersions: ['2026-07-28'], capabilities: { tools: {} } },
    'tools/list': { ...cache, tools: [{ name: 'hi', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: 'hello' }] },
  }[method];
  const error = { code: -32022, message: 'Unsupported protocol version', data: { supported: ['2026-07-28'] } };
  const answer = result ? { result: { resultType: 'complete', ...result } } : { error };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});`;

test('a server that speaks only the protocol of 2026-07-28 connects', async () => {
  const config = { mcp_servers: { s: { command: 'node', args: ['-e', ONLY_2026] } } };
  const { agent, server } = await start([call('mcp__s__hi'), 'ok'], { config, options: { allow: ['tool(mcp__*)'] } });
  await agent.prompt('go');
  expect(server.toolResults).toEqual(['hello']);
});
