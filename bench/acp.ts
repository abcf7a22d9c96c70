import { resolve } from 'node:path';
import { PassThrough, Readable, Writable } from 'node:stream';
import { client, type McpServer, ndJsonStream } from '@agentclientprotocol/sdk';
import { bash, call, type Project, type Script } from '@tarn/testkit';
import { gapsOf, mb, median, memoryOf, ms, newProject, type Suite, serve, warmMedians } from './measure.ts';

const STEPS = 200;
const EVERYTHING: McpServer = {
  name: 'all',
  command: process.execPath,
  args: [resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js')],
  env: [],
};

const CASES = [
  { name: '`acp`', servers: [], kind: 'shell', step: (n: number) => bash(`echo ${n}`) },
  {
    name: '`acp` with `server-everything`',
    servers: [EVERYTHING],
    kind: 'MCP',
    step: (n: number) => call('mcp__all__echo', { message: `${n}` }),
  },
];

/** One prompt, sent as soon as an editor could. */
async function timeTurn(project: Project, script: Script, mcpServers: McpServer[]) {
  const server = await serve(project, script);
  const started = performance.now();
  const child = project.start(['acp', '--max-steps', '100000', '--allow', 'tool(mcp__*)'], { stdin: null });
  const { agent } = client({ name: 'bench' })
    .onNotification('session/update', () => {})
    .connect(
      ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout.pipe(new PassThrough())) as ReadableStream),
    );
  await agent.request('initialize', { protocolVersion: 1 });
  const { sessionId } = await agent.request('session/new', { cwd: project.cwd, mcpServers });
  const open = performance.now() - started;
  await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: 'go' }] });
  const peak = memoryOf(child.pid, 'VmHWM');
  child.stdin.end();
  await child.done;
  server.close();
  const first = (server.requests[0]?.at ?? 0) - started;
  return { open, first, peak, steps: gapsOf(server), last: server.toolResults.at(-1) };
}

export const acp: Suite = async function* () {
  const project = newProject({ 'README.md': '# demo\n' });
  for (const { name, servers, kind, step } of CASES) {
    const typical = await warmMedians(7, () => timeTurn(project, () => 'ok', servers));
    const figures = [ms(typical('open')), ms(typical('first')), mb(typical('peak'))];
    yield [`${name}: session open, first request, peak memory`, ...figures];
    const { steps, last } = await timeTurn(project, (n) => (n < STEPS ? step(n) : 'ok'), servers);
    if (!last?.includes(`${STEPS - 1}`)) throw new Error(`The last step gave: ${last}`);
    yield [`${name}: one of ${STEPS} ${kind} steps`, ms(median(steps))];
  }
  project.remove();
};
