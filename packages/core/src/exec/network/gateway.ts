// The only ways out of a sandbox that has a network of its own: the proxy, and the mirrors of the user's ports.
import type { Socket } from 'node:net';
import { THIS_MACHINE } from '../../protocol/rules.ts';
import type { Job } from '../shell/job.ts';
import type { Supervisor } from '../shell/supervisor.ts';
import type { ConnectionGuard, Destination } from './guard.ts';
import { LOWEST_PORT, Mirrors } from './mirrors.ts';
import { portsOpenedByTarn } from './open-port.ts';
import type { HttpProxy } from './proxy.ts';
import { SocketMaker } from './socket-maker.ts';
import { type Endpoint, type Failures, keyOf, SocketTable } from './socket-table.ts';
import { listenOutside, serve } from './sockets.ts';

/** It lies above the ports that Linux hands out by itself. It is fixed, since a command may keep a copy of a variable. */
const PROXY_INSIDE: Endpoint = { host: THIS_MACHINE, port: 61080 };

/** Where a job of this session answers on the user's side. */
export interface JobEndpoint extends Endpoint {
  supervisor: Supervisor;
  /** A server outside the sandbox, such as a tunnel to a database, can do what commands may not. */
  isConfined: boolean;
}

interface GatewayParts {
  jobEndpoints(): JobEndpoint[];
  /** Tells the model. */
  tell(remark: string): void;
}

function onThisMachine({ host, port }: Endpoint): Destination {
  const name = host === '::1' ? THIS_MACHINE : host;
  return { name, port, privateAddress: name };
}

export class Gateway {
  readonly maker: SocketMaker;
  /** Resolves with the proxy's address inside the sandbox. */
  readonly opened: Promise<Endpoint>;
  /** The sandbox's sockets. Undefined until it is open, and on macOS, where a sandbox shares the user's loopback. */
  table: SocketTable | undefined;
  isOpen = false;
  readonly #supervisor: Supervisor;
  /** It answers for the rules, which all commands share. */
  readonly #guard: ConnectionGuard;
  readonly #parts: GatewayParts;
  readonly #mirrors: Mirrors;
  /** The commands of which something may still run, oldest first. */
  readonly #commands = new Set<Job>();
  readonly #origins = new WeakMap<Socket, Promise<Job | undefined>>();
  readonly #searches = new Set<Promise<unknown>>();
  /** On the user's machine, at the last look. */
  #portsOutside: number[] = [];
  #proxy: Promise<HttpProxy> | undefined;
  #failuresSeen: Failures = { unroutable: 0, refused: 0 };

  constructor(supervisor: Supervisor, guard: ConnectionGuard, parts: GatewayParts) {
    this.#supervisor = supervisor;
    this.#guard = guard;
    this.#parts = parts;
    this.maker = new SocketMaker(supervisor);
    this.#mirrors = new Mirrors(this.maker, (endpoint, client) => this.#judgeMirrored(endpoint, client));
    this.opened = this.#open();
  }

  get mirroredPorts(): number[] {
    return this.#mirrors.ports;
  }

  /** The user's ports that commands cannot reach. */
  get unmirroredPorts(): number[] {
    const mirrored = this.mirroredPorts;
    const ofJobs = this.#parts.jobEndpoints().map(({ port }) => port);
    return this.#portsOutside.filter((port) => !mirrored.includes(port) && !ofJobs.includes(port));
  }

  /** Brings the mirrors in line with what listens on the user's machine now. */
  async updateMirrors(): Promise<void> {
    const wanted = this.#endpointsToMirror();
    await this.opened;
    const { table } = this;
    if (table && !this.#supervisor.failure) await this.#mirrors.update(wanted, () => table.listeners());
  }

  admit(job: Job): void {
    this.#commands.add(job);
  }

  /** Resolves once the connections that the command has made so far are decided on. */
  async decided(job: Job): Promise<void> {
    await Promise.all(this.#searches);
    await job.sandbox.connections?.answered();
  }

  forget(job: Job): void {
    this.#commands.delete(job);
  }

  /** What has failed in the sandbox's network since the last call. */
  takeFailures(): Failures {
    const before = this.#failuresSeen;
    this.#failuresSeen = this.table?.failures() ?? before;
    const { unroutable, refused } = this.#failuresSeen;
    return { unroutable: unroutable - before.unroutable, refused: refused - before.refused };
  }

  async #open(): Promise<Endpoint> {
    const supervisor = this.#supervisor;
    const hasOwnLoopback = process.platform === 'linux';
    const server = await (hasOwnLoopback
      ? this.maker.listen(PROXY_INSIDE)
      : listenOutside({ ...PROXY_INSIDE, port: 0 }));
    const closeProxy = serve(server, (client) => void this.#handToProxy(client));
    void supervisor.exited.then(() => {
      closeProxy();
      return this.#mirrors.update([], () => []);
    });
    if (hasOwnLoopback) this.table = SocketTable.ofProcess(supervisor.pid, supervisor.commandLine);
    this.isOpen = true;
    return { ...PROXY_INSIDE, port: (server.address() as { port: number }).port };
  }

  async #handToProxy(client: Socket): Promise<void> {
    this.#proxy ??= import('./proxy.ts').then(
      ({ HttpProxy }) => new HttpProxy({ judge: (...asked) => this.#judge(...asked), tell: this.#parts.tell }),
    );
    (await this.#proxy).accept(client);
  }

  #endpointsToMirror(): Endpoint[] {
    const outside = new SocketTable();
    const listeners = outside.listeners();
    this.#portsOutside = [...new Set(listeners.map(({ port }) => port))];
    const ofJobs = this.#parts.jobEndpoints();
    const ofAnySession = listeners.length ? portsOpenedByTarn(outside) : [];
    const isWanted = (endpoint: Endpoint) => {
      const ofJob = ofJobs.find((each) => keyOf(each) === keyOf(endpoint));
      if (ofJob) return ofJob.supervisor !== this.#supervisor;
      // A mirror takes up its port, so sessions that run side by side would get in each other's way.
      const onlyIfAllowed = this.#guard.keepsToItself || ofAnySession.includes(endpoint.port);
      return !onlyIfAllowed || this.#guard.allows(onThisMachine(endpoint));
    };
    return listeners.filter((endpoint) => endpoint.port >= LOWEST_PORT && isWanted(endpoint));
  }

  async #judgeMirrored(endpoint: Endpoint, client: Socket): Promise<string | undefined> {
    const isOwnServer = this.#parts.jobEndpoints().some((each) => each.isConfined && keyOf(each) === keyOf(endpoint));
    return isOwnServer ? undefined : this.#judge(onThisMachine(endpoint), client);
  }

  async #judge(destination: Destination, client: Socket): Promise<string | undefined> {
    if (this.#guard.allows(destination)) return undefined;
    const job = await this.#commandBehind(client);
    if (!job?.sandbox.connections || !this.#commands.has(job))
      return 'The command that made this connection has ended.';
    return job.sandbox.connections.judge(destination, job, this.#parts.tell);
  }

  #commandBehind(client: Socket): Promise<Job | undefined> {
    const search = this.#origins.get(client) ?? this.#findCommandBehind(client);
    this.#origins.set(client, search);
    this.#searches.add(search);
    return search.finally(() => this.#searches.delete(search));
  }

  /** A client that has closed its socket already cannot be traced. It was most likely the latest command's. */
  async #findCommandBehind(client: Socket): Promise<Job | undefined> {
    const latestFirst = [...this.#commands].reverse();
    const inode = latestFirst.length > 1 && this.table?.clientAt(client.remotePort);
    if (!inode) return latestFirst[0];
    for (const job of latestFirst) if ((await job.process.sockets()).includes(inode)) return job;
    return latestFirst[0];
  }
}
