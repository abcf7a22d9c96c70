// A shell's network: the way out of each sandbox, and the way in to each job's ports.
import { messageOf } from '../../protocol/failure.ts';
import type { JobPort } from '../../protocol/index.ts';
import type { Job } from '../shell/job.ts';
import type { Sandbox, Supervisor } from '../shell/supervisor.ts';
import { Gateway, type JobEndpoint } from './gateway.ts';
import type { ConnectionGuard } from './guard.ts';
import { JobPorts } from './job-ports.ts';
import { BYPASSED_PROXY, describePort, noProxy, portsOutOfReach, portsTaken } from './remarks.ts';
import { SocketTable } from './socket-table.ts';
import { proxyVariables } from './variables.ts';

/** Nothing reports a new listener, so it is looked for while a job runs. */
const QUICK_LOOK_MS = 250;
const QUICK_LOOKS_BETWEEN_FULL = 8;
/** A test suite in the background can open hundreds of ports. */
const ANNOUNCEMENTS_FOR_A_JOB = 6;

interface NetworkOptions {
  onPortsChanged(): void;
  /** Tells the user. */
  onNotice(text: string): void;
}

interface Watched {
  supervisor: Supervisor;
  ports: JobPorts;
  announcements: number;
}

export class Network {
  readonly #options: NetworkOptions;
  readonly #gateways = new Map<Supervisor, Gateway>();
  readonly #gatewayOf = new WeakMap<Job, Gateway>();
  readonly #watched = new Map<Job, Watched>();
  /** What the model has yet to hear. */
  readonly #news = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #looks = 0;
  #looking: Promise<void> = Promise.resolve();
  #hasToldOfBypass = false;

  constructor(options: NetworkOptions) {
    this.#options = options;
  }

  /** Begins what `prepare` would wait for, for a command that is expected. A failure comes up again there. */
  prepareAhead(supervisor: Supervisor, guard: ConnectionGuard): void {
    if (this.#gateways.has(supervisor)) return;
    const gateway = this.#openGateway(supervisor, guard);
    gateway.updateMirrors().catch(() => {});
  }

  /** Begins to open a sandbox's way out. If that fails, the first command that needs it is told. */
  #openGateway(supervisor: Supervisor, guard: ConnectionGuard): Gateway {
    const parts = { jobEndpoints: () => this.#jobEndpoints(), tell: (remark: string) => this.#news.add(remark) };
    const gateway = new Gateway(supervisor, guard, parts);
    gateway.opened.catch(() => {});
    this.#gateways.set(supervisor, gateway);
    void supervisor.exited.then(() => this.#gateways.delete(supervisor));
    return gateway;
  }

  /** Gets a sandbox ready for a command. Gives the variables that the command needs. */
  async prepare(supervisor: Supervisor, { connections: guard, variables }: Sandbox): Promise<Record<string, string>> {
    if (!guard) return {};
    if (guard.mayConnect && !this.#gateways.has(supervisor)) this.#openGateway(supervisor, guard);
    const gateway = this.#gateways.get(supervisor);
    // A command that cannot connect does not wait for a gateway that is still opening.
    if (!gateway || !(guard.mayConnect || gateway.isOpen)) return {};
    try {
      const mirrored = guard.mayConnect && this.#lookAtPorts('full').then(() => gateway.updateMirrors());
      const [proxy] = await Promise.all([gateway.opened, mirrored]);
      return proxyVariables(proxy, { ...supervisor.env, ...variables });
    } catch (error) {
      if (!supervisor.failure) this.#news.add(noProxy(messageOf(error)));
      return {};
    }
  }

  /** The command has started. Its connections are judged from now on, until nothing of it runs. */
  admit(job: Job, supervisor: Supervisor): void {
    const gateway = this.#gateways.get(supervisor);
    if (!gateway) return;
    gateway.admit(job);
    this.#gatewayOf.set(job, gateway);
  }

  /** The call is about to end. A question that it has raised is answered first, even if the command has given up. */
  async conclude(job: Job): Promise<void> {
    await this.#gatewayOf.get(job)?.decided(job);
  }

  /** Nothing of the command runs any more. */
  forget(job: Job): void {
    this.#gatewayOf.get(job)?.forget(job);
    // A look that is under way may be opening one of its ports.
    this.#looking = this.#looking.then(() => {
      this.#watched.get(job)?.ports.close();
      this.#watched.delete(job);
    });
  }

  /** The command has become a job, whose ports are now followed. */
  watch(job: Job, supervisor: Supervisor): void {
    const ports = this.#portsOf(job);
    if (ports) this.#watched.set(job, { supervisor, ports, announcements: 0 });
    job.gone.addEventListener('abort', () => this.forget(job));
    this.#scheduleLook();
  }

  /** What the model should know as it reads this output of a command. */
  async explain(job: Job, output: string): Promise<string[]> {
    await this.#lookAtPorts(job.number ? 'full' : 'quick');
    const gateway = this.#gatewayOf.get(job);
    const remarks = this.takeNews();
    if (!gateway || !job.sandbox.connections?.mayConnect) return remarks;

    const { unroutable, refused } = gateway.takeFailures();
    const failed = Boolean(job.exitCode);
    // Many programs look up the machine's own name and do without, so success gets this remark only once.
    if (unroutable > 0 && (failed || !this.#hasToldOfBypass)) {
      remarks.push(BYPASSED_PROXY);
      this.#hasToldOfBypass = true;
    }
    const outOfReach = refused > 0 && portsOutOfReach(job.command, output, gateway.unmirroredPorts);
    if (outOfReach) remarks.push(outOfReach);
    const taken = portsTaken(job.command, output, gateway.mirroredPorts);
    if (taken) {
      remarks.push(taken);
      this.#options.onNotice(taken);
    }
    return remarks;
  }

  takeNews(): string[] {
    const news = [...this.#news];
    this.#news.clear();
    return news;
  }

  /** Undefined for a job whose ports are not for the user. */
  #portsOf(job: Job): JobPorts | undefined {
    const guard = job.sandbox.connections;
    if (!guard) return new JobPorts(job, new SocketTable());
    const gateway = this.#gatewayOf.get(job);
    return gateway?.table && !guard.keepsToItself ? new JobPorts(job, gateway.table, gateway.maker) : undefined;
  }

  #jobEndpoints(): JobEndpoint[] {
    return [...this.#watched].flatMap(([job, { ports, supervisor }]) => {
      const isConfined = job.sandbox.needs !== 'unsandboxed';
      return ports.endpoints.map(({ host, port }) => ({ host, port, supervisor, isConfined }));
    });
  }

  #scheduleLook(): void {
    if (this.#timer || !this.#watched.size) return;
    this.#timer = setTimeout(async () => {
      const isFull = ++this.#looks % QUICK_LOOKS_BETWEEN_FULL === 0;
      await this.#lookAtPorts(isFull ? 'full' : 'quick');
      // A job should also find a database that the user starts after it. A gateway that failed has been reported.
      const gateways = new Set([...this.#watched.keys()].map((job) => this.#gatewayOf.get(job)));
      if (isFull) await Promise.allSettled([...gateways].map((gateway) => gateway?.updateMirrors()));
      this.#timer = undefined;
      this.#scheduleLook();
    }, QUICK_LOOK_MS).unref();
  }

  #lookAtPorts(depth: 'quick' | 'full'): Promise<void> {
    this.#looking = this.#looking.then(async () => {
      for (const [job, watched] of this.#watched) {
        if (depth === 'quick' && !watched.ports.mayHaveChanged()) continue;
        await watched.ports.update();
        this.#announce(job, watched);
      }
    });
    return this.#looking;
  }

  #announce(job: Job, watched: Watched): void {
    const before = job.ports;
    job.ports = watched.ports.ports;
    const isNew = ({ port, state }: JobPort) => !before.some((known) => known.port === port && known.state === state);
    const added = job.ports.filter(isNew);
    if (added.length || before.length !== job.ports.length) this.#options.onPortsChanged();
    for (const port of added) {
      if (++watched.announcements > ANNOUNCEMENTS_FOR_A_JOB) return;
      const { forModel, forUser } = describePort(job.number ?? 0, port);
      this.#news.add(forModel);
      this.#options.onNotice(forUser);
    }
  }
}
