// `tarn acp`: the Agent Client Protocol on stdin and stdout.
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import {
  type AgentContext,
  agent,
  type McpServer,
  MessageTooLargeError,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { type AgentOptions, createAgent, messageOf, UsageError } from '@tarn/core';
import { version } from '../../../package.json' with { type: 'json' };
import { EditorSession } from './session.ts';

const INITIALIZED = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: 'tarn', title: 'Tarn', version },
  authMethods: [],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
};

/** The SDK would report any other error as just "Internal error", which is all that an editor shows. */
const explained =
  <Context, Answer>(handler: (context: Context) => Promise<Answer>) =>
  (context: Context) =>
    handler(context).catch((error) => {
      throw new RequestError(error instanceof UsageError ? -32602 : -32603, messageOf(error));
    });

const record = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

const serverEntry = (server: McpServer) =>
  'command' in server
    ? { command: server.command, args: server.args, env: record(server.env) }
    : { url: server.url, headers: record(server.headers) };

interface Opening {
  params: { cwd: string; mcpServers?: McpServer[] };
  client: AgentContext;
}

/** Resolves when the editor has closed stdin and every session has ended. */
export async function runAcp(options: AgentOptions): Promise<void> {
  const sessions = new Map<string, EditorSession>();

  const find = (id: string) => {
    const session = sessions.get(id);
    if (!session) throw new UsageError(`The session "${id}" is not open. Load it, or start a new one.`);
    return session;
  };
  const close = async (id: string) => {
    const session = sessions.get(id);
    sessions.delete(id);
    await session?.close();
  };
  const open = async ({ params: { cwd, mcpServers = [] }, client }: Opening, resume?: string) => {
    if (!isAbsolute(cwd)) throw new UsageError(`The folder "${cwd}" must be an absolute path.`);
    if (resume === '') throw new UsageError('The session id is empty.');
    // A session has one writer, and an editor may load one that it never closed.
    if (resume) await close(resume);
    const agentOptions = {
      ...options,
      cwd,
      launchDir: cwd,
      resume,
      fork: false,
      approvals: true,
      mcpServers: Object.fromEntries(mcpServers.map((server) => [server.name, serverEntry(server)])),
    };
    const session = new EditorSession(await createAgent(agentOptions), agentOptions, client);
    sessions.set(session.id, session);
    if (connection.signal.aborted) await close(session.id);
    return session;
  };

  const connection = agent({ name: 'tarn' })
    .onRequest('initialize', () => INITIALIZED)
    .onRequest(
      'session/new',
      explained(async (context) => {
        const session = await open(context);
        return { sessionId: session.id, ...session.introduce() };
      }),
    )
    .onRequest(
      'session/load',
      explained(async (context) => {
        const session = await open(context, context.params.sessionId);
        await session.load({ replay: true });
        return session.introduce();
      }),
    )
    .onRequest(
      'session/resume',
      explained(async (context) => {
        const session = await open(context, context.params.sessionId);
        await session.load({ replay: false });
        return session.introduce();
      }),
    )
    .onRequest(
      'session/list',
      explained(async ({ params: { cwd } }) => {
        const { listSessions } = await import('@tarn/core/sessions');
        const found = listSessions({ ...options, cwd: cwd ?? undefined }, !cwd);
        return {
          sessions: found.map(({ sessionId, cwd, title, time }) => ({
            sessionId,
            cwd,
            title,
            updatedAt: new Date(time).toISOString(),
          })),
        };
      }),
    )
    .onRequest('session/close', ({ params }) => close(params.sessionId))
    .onRequest(
      'session/set_mode',
      explained(async ({ params }) => find(params.sessionId).setMode(params.modeId)),
    )
    .onRequest(
      'session/prompt',
      explained(async ({ params, signal }) => ({
        stopReason: await find(params.sessionId).prompt(params.prompt, signal),
      })),
    )
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream));

  await connection.closed;
  await Promise.all([...sessions.keys()].map(close));
  const { reason } = connection.signal;
  if (reason instanceof MessageTooLargeError) throw reason;
}
