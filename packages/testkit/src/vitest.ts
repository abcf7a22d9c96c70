// Fixtures that clean up after the test that made them.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, unlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { type AddressInfo, connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import type { Agent, AgentOptions, Event } from '@tarn/core';
import { expect, onTestFinished } from 'vitest';
import { AgentProcess } from './agent-process.ts';
import { ModelServer, type ServerOptions } from './model-server.ts';
import { noteComplaints } from './programs/stand-ins.ts';
import { type Files, Project, providerEnv } from './project.ts';
import { bash, type Script } from './script.ts';
import { TerminalApp, type TerminalOptions } from './terminal.ts';
import type { User } from './user.ts';

export * from './attempts.ts';
export * from './index.ts';

export const REPOSITORY = fileURLToPath(new URL('../../..', import.meta.url));
/** One provider for each wire format. */
export const WIRES = ['anthropic', 'openai', 'deepseek'];

const SHARED_CODE_CACHE = `${REPOSITORY}node_modules/.cache/tarn-code`;

/** With an empty home folder, each test's Tarn would compile its code afresh and then write a cache for nobody. */
function shareCodeCache({ home }: Project): void {
  mkdirSync(SHARED_CODE_CACHE, { recursive: true });
  mkdirSync(`${home}/.cache/tarn`, { recursive: true });
  symlinkSync(SHARED_CODE_CACHE, `${home}/.cache/tarn/code`);
}

/** For a test that looks into the code cache, or damages it. */
export function useOwnCodeCache({ home }: Project): void {
  unlinkSync(`${home}/.cache/tarn/code`);
}

export function scratchProject(files?: Files, user?: User): Project {
  const project = new Project(`${REPOSITORY}bin/tarn.js`, files, user);
  onTestFinished(() => project.remove());
  // Tarn refuses another user's cache.
  if (!project.identity) shareCodeCache(project);
  return project;
}

/** The test fails if the server has had to refuse a request, unless the test takes that out of `refusals`. */
export async function modelServer(script: Script, options?: ServerOptions): Promise<ModelServer> {
  const server = await new ModelServer(script, options).listen();
  onTestFinished(() => {
    server.close();
    noteComplaints(server.requests);
    expect(server.refusals).toEqual([]);
  });
  return server;
}

/** A proxy that notes each tunnel asked of it. Whatever the host, the tunnel leads to that port on loopback. */
export async function tunnelProxy() {
  const tunnels: string[] = [];
  const credentials: (string | undefined)[] = [];
  const proxy = createServer().on('connect', ({ url = '', headers }, client) => {
    tunnels.push(url);
    credentials.push(headers['proxy-authorization']);
    const upstream = connect(Number(url.split(':')[1]), '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const socket of [client, upstream]) socket.on('error', () => {});
    client.pipe(upstream).pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return { address: `127.0.0.1:${(proxy.address() as AddressInfo).port}`, tunnels, credentials };
}

interface SetupOptions extends ServerOptions {
  provider?: string;
  files?: Files;
  /** The provider's entry in the user's configuration. */
  entry?: object;
  /** Who owns the project and runs Tarn: one of `USERS`. By default, whoever runs the tests. */
  user?: User;
}

/** A project whose environment points one provider at a scripted server. */
export async function setup(
  script: Script,
  { provider = 'anthropic', files, entry, user, ...options }: SetupOptions = {},
) {
  const server = await modelServer(script, { service: provider, ...options });
  const project = scratchProject(files, user);
  Object.assign(project.env, providerEnv(provider, server.url));
  if (entry) project.configure({ model_providers: { [provider]: entry } });
  return { server, project };
}

async function openInThread(options: AgentOptions): Promise<Agent> {
  const core: typeof import('@tarn/core') = createRequire(import.meta.url)(`${REPOSITORY}dist/core.cjs`);
  const agent = await core.createAgent(options);
  onTestFinished(() => agent.close());
  return agent;
}

async function openInProcess(project: Project, options: AgentOptions): Promise<Agent> {
  const agent = new AgentProcess(project);
  onTestFinished(() => agent.close());
  await agent.open(options);
  return agent as unknown as Agent;
}

/** An agent from the built core, with every event that it sends. */
export async function embed(project: Project, options?: AgentOptions): Promise<{ agent: Agent; events: Event[] }> {
  const allOptions = { cwd: project.cwd, env: project.env, ...options };
  const agent = await (project.identity ? openInProcess(project, allOptions) : openInThread(allOptions));
  const events: Event[] = [];
  agent.on('event', (event) => events.push(event));
  return { agent, events };
}

export function onTerminal(project: Project, args?: string[], options?: TerminalOptions): TerminalApp {
  const app = new TerminalApp(project, args, options);
  onTestFinished(() => app.kill());
  return app;
}

/** The chat, once it has a session. */
export async function chat(
  script: Script,
  { args, ...options }: SetupOptions & TerminalOptions & { args?: string[] } = {},
) {
  const parts = await setup(script, options);
  const app = onTerminal(parts.project, args, options);
  await app.see('cache');
  return { ...parts, app };
}

interface StartOptions extends SetupOptions {
  options?: AgentOptions;
  /** Runs in the project before the agent starts. */
  before?: string;
  config?: object;
  sandbox?: boolean;
}

/** An embedded agent in a scratch project. */
export async function start(script: Script, { options, before, config, sandbox = true, ...rest }: StartOptions = {}) {
  const { project, server } = await setup(script, rest);
  if (before) project.sh(before);
  if (config) project.configure(config);
  if (!sandbox) project.removeSandbox();
  return { project, server, ...(await embed(project, options)) };
}

/** A real Redis on a free loopback port. Gives its address. */
export async function startRedis(): Promise<string> {
  const probe = await new ModelServer([]).listen();
  const { port } = new URL(probe.url);
  probe.close();
  const redis = spawn('redis-server', ['--bind', '127.0.0.1', '--port', port, '--save', ''], {
    cwd: scratchProject().cwd,
  });
  onTestFinished(() => void redis.kill('SIGKILL'));
  await new Promise((resolve, reject) =>
    redis
      .on('error', reject)
      .on('exit', () => reject(new Error('Redis did not start.')))
      .stdout.on('data', (data) => String(data).includes('Ready') && resolve(true)),
  );
  return `redis://127.0.0.1:${port}`;
}

interface PromptOptions extends StartOptions {
  env?: Project['env'];
}

/** Runs one prompt through an embedded agent. `bodies` holds the requests that the server accepted. */
export async function promptOnce(script: Script, { options, config, env, ...rest }: PromptOptions = {}) {
  const { project, server } = await setup(script, rest);
  if (config) project.configure(config);
  Object.assign(project.env, env);
  const { agent, events } = await embed(project, options);
  const result = await agent.prompt('go');
  const bodies = server.requests.map(({ body }) => body);
  const retries = events.filter((event) => event.type === 'retry');
  const notices = events.flatMap((event) => (event.type === 'notice' ? event.text : []));
  return { project, server, agent, events, result, bodies, body: bodies[0], retries, notices };
}

interface CallsOptions extends StartOptions {
  env?: (project: Project) => Project['env'];
}

/**
 * Has an embedded agent make these calls, one a step. A string is a command, and a function is something that the user
 * does before the next call. `told` holds the results as the model got them.
 */
export async function makeCalls(
  steps: (string | ReturnType<typeof bash> | ((project: Project) => unknown))[],
  { options, before, config, sandbox = true, env, ...rest }: CallsOptions = {},
) {
  const { project, server } = await setup([], rest);
  if (before) project.sh(before);
  if (config) project.configure(config);
  if (!sandbox) project.removeSandbox();
  Object.assign(project.env, env?.(project));
  const left = [...steps];
  server.script = () => {
    let step = left.shift();
    for (; typeof step === 'function'; step = left.shift()) step(project);
    return typeof step === 'string' ? bash(step) : (step ?? 'ok');
  };
  const { agent, events } = await embed(project, options);
  const result = await agent.prompt('go');
  return { project, server, agent, events, result, told: server.toolResults };
}
