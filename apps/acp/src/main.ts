// `tarn acp`: the Agent Client Protocol on stdin and stdout.
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import {
  type AgentContext,
  type AuthMethod,
  agent,
  type ClientCapabilities,
  type McpServer,
  MessageTooLargeError,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { type Agent, type AgentOptions, createAgent, messageOf, UsageError } from '@tarn/core';
import { SESSION_ID } from '@tarn/core/protocol';
import { version } from '../../../package.json' with { type: 'json' };
import { configOptions, setConfigOption } from './config-options.ts';
import { EditorSession } from './session.ts';

const INITIALIZED = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: 'tarn', title: 'Tarn', version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, resume: {}, close: {}, additionalDirectories: {} },
  },
};

const SET_UP: AuthMethod = {
  type: 'terminal',
  id: 'setup',
  name: 'Set up a provider',
  description: 'Choose a provider and give its key, then leave the chat.',
  args: ['--login'],
};
const OWN_KEY: AuthMethod = {
  id: 'key',
  name: 'Use the configured key',
  description: 'Run `tarn` once in a terminal to set up a provider.',
};

function authMethodsFor(client: ClientCapabilities | undefined): AuthMethod[] {
  const hasTerminal = client?.auth?.terminal || client?._meta?.['terminal-auth'];
  return hasTerminal ? [SET_UP] : [OWN_KEY];
}

const AUTH_REQUIRED = -32000;
const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

function codeOf(error: unknown): number {
  if (!(error instanceof UsageError)) return INTERNAL_ERROR;
  return error.fault === 'no_key' ? AUTH_REQUIRED : INVALID_PARAMS;
}

/** An editor may load a session that had no prompt. Tarn stores none of those, so it starts again under the same id. */
async function openAgent(options: AgentOptions & { resume?: string }): Promise<Agent> {
  try {
    return await createAgent(options);
  } catch (error) {
    const isUnstored = error instanceof UsageError && error.fault === 'no_session';
    if (!isUnstored || !SESSION_ID.test(options.resume ?? '')) throw error;
    return createAgent({ ...options, resume: undefined, sessionId: options.resume });
  }
}

/** The SDK would report any other error as just "Internal error", which is all that an editor shows. */
const explained =
  <Context, Answer>(handler: (context: Context) => Promise<Answer>) =>
  (context: Context) =>
    handler(context).catch((error) => {
      throw new RequestError(codeOf(error), messageOf(error));
    });

const record = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

const serverEntry = (server: McpServer) =>
  'command' in server
    ? { command: server.command, args: server.args, env: record(server.env) }
    : { url: server.url, headers: record(server.headers) };

interface Opening {
  params: { cwd: string; mcpServers?: McpServer[]; additionalDirectories?: string[] };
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
  const open = async ({ params, client }: Opening, resume?: string) => {
    const { cwd, mcpServers = [], additionalDirectories = [] } = params;
    for (const folder of [cwd, ...additionalDirectories]) {
      if (!isAbsolute(folder)) throw new UsageError(`The folder "${folder}" must be an absolute path.`);
    }
    if (resume === '') throw new UsageError('The session id is empty.');
    // A session has one writer, and an editor may load one that it never closed.
    if (resume) await close(resume);
    const agentOptions = {
      ...options,
      cwd,
      launchDir: cwd,
      addDirs: [...(options.addDirs ?? []), ...additionalDirectories],
      resume,
      fork: false,
      approvals: true,
      mcpServers: Object.fromEntries(mcpServers.map((server) => [server.name, serverEntry(server)])),
    };
    const session = new EditorSession(await openAgent(agentOptions), client);
    sessions.set(session.id, session);
    if (connection.signal.aborted) await close(session.id);
    return session;
  };

  const connection = agent({ name: 'tarn' })
    .onRequest('initialize', ({ params }) => ({
      ...INITIALIZED,
      authMethods: authMethodsFor(params.clientCapabilities),
    }))
    .onRequest(
      'authenticate',
      // An agent opens only if there is a key.
      explained(async () => (await createAgent({ ...options, skipUntrusted: true })).close()),
    )
    .onRequest(
      'session/new',
      explained(async (context) => {
        const session = await open(context);
        return { sessionId: session.id, ...(await session.introduce()) };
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
      explained(async ({ params }) => setConfigOption(find(params.sessionId).agent, 'mode', params.modeId)),
    )
    .onRequest(
      'session/set_config_option',
      explained(async ({ params }) => {
        const session = find(params.sessionId);
        await setConfigOption(session.agent, params.configId, String(params.value));
        return { configOptions: await configOptions(session.agent) };
      }),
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
