import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../base/env.ts';
import type { Redact } from '../../base/redact.ts';
import { withoutKeys } from '../../config/without-keys.ts';
import { Scratch } from '../../platform/scratch.ts';
import type { Job as JobReport } from '../../protocol/index.ts';
import type { Network } from '../network/network.ts';
import { Job } from './job.ts';
import { endNews, howItEnded, nameOf } from './job-news.ts';
import { Launcher } from './launcher.ts';
import { lendRipgrep } from './lend-ripgrep.ts';
import { Output } from './output.ts';
import { Profile } from './profile.ts';
import { carriedInside, commandScript, differs, discard, type ShellState, takeSavedState } from './state.ts';
import { NO_SANDBOX, type Sandbox, Supervisor } from './supervisor.ts';
import { onTerminal } from './terminal.ts';

/** Nobody is there to page, edit or type a password. */
const UNATTENDED = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  SSH_ASKPASS_REQUIRE: 'never',
  PYTHONUNBUFFERED: '1',
};

const FRESH: ShellState = { cwd: '/', exports: {}, variables: {}, functions: '' };

const definesFunction = (functions: string, name: string) => `\n${functions}`.includes(`\n${name} () `);

interface ShellOptions {
  /** Variables that hold a key which this would hide are left out. */
  redact?: Redact;
  /** Told of all jobs whenever one starts or ends, or its ports change. */
  onJobsChanged?(jobs: JobReport[]): void;
  /** Given what the user should know of a job's ports, or of its failure. */
  onNotice?(text: string): void;
}

export interface StartOptions {
  background?: boolean;
  tty?: boolean;
  /** Starts afresh in the root, and leaves the shell's state alone. */
  stateless?: boolean;
  sandbox?: Sandbox;
}

export interface Started {
  job: Job;
  /** Ends the call: takes over the state that the command left, and keeps the job if it runs on. Returns remarks. */
  conclude(): Promise<string[]>;
}

/** A session's shell: the one way to run foreground, background and terminal commands. */
export class Shell {
  /** Commands that outlived their call. Job n is at index n - 1. */
  readonly jobs: Job[] = [];
  readonly #root: string;
  readonly #env: Record<string, string>;
  readonly #scratch: Scratch;
  readonly #onJobsChanged: (jobs: JobReport[]) => void;
  readonly #onNotice: (text: string) => void;
  readonly #launchers = new Map<string, Launcher>();
  readonly #foreground = new Set<Job>();
  /** Variables and functions can make any command run anything, so those set in a sandbox never leave it. */
  #inside = FRESH;
  #outside = FRESH;
  #lastId = 0;
  /** Undefined until a command may connect, or becomes a job. */
  #network: Network | undefined;
  #profile: Profile | undefined;
  cwd: string;

  constructor(root: string, env: Env, options: ShellOptions = {}) {
    const { redact = (value) => value, onJobsChanged = () => {}, onNotice = () => {} } = options;
    this.#root = root;
    this.cwd = root;
    this.#onJobsChanged = onJobsChanged;
    this.#onNotice = onNotice;
    this.#env = { ...withoutKeys(env, redact), ...UNATTENDED };
    this.#scratch = new Scratch(env.TMPDIR || '/tmp');
  }

  /** Holds the commands' scripts, their long output and their temporary files. */
  get folder(): string {
    return this.#scratch.path;
  }

  defines(name: string): boolean {
    return [this.#inside, this.#outside].some(({ functions }) => definesFunction(functions, name));
  }

  /**
   * Starts a sandbox, its way out and a bash, for a command that is expected. It only adds: a sandbox that is out of
   * date is replaced by the command itself, which can tell of the jobs that this stops.
   */
  async prepare(sandbox = NO_SANDBOX): Promise<void> {
    const network = sandbox.connections && (await this.#openNetwork());
    const launcher = this.#launchers.get(sandbox.name) ?? this.#addLauncher(sandbox);
    if (!launcher.supervisor.serves(sandbox)) return;
    if (sandbox.connections) network?.prepareAhead(launcher.supervisor, sandbox.connections);
    if (!this.#foreground.size) launcher.prepare();
  }

  async start(
    command: string,
    { background, tty, stateless, sandbox = NO_SANDBOX }: StartOptions = {},
  ): Promise<Started> {
    if (command.includes('\0')) throw new Error('A command cannot hold a NUL character.');
    const remarks: string[] = [];
    const launcher = await this.#launcherFor(sandbox, remarks);
    const { supervisor } = launcher;
    const confined = sandbox.needs !== 'unsandboxed';
    const own = stateless ? FRESH : confined ? this.#inside : this.#outside;
    if (!confined && differs(this.#outside, this.#inside))
      remarks.push('Variables and functions from inside the sandbox do not apply outside it.');
    if (!(sandbox.hasFolder ?? existsSync)(this.cwd)) {
      const why = existsSync(this.cwd) ? 'is hidden by the sandbox' : 'no longer exists';
      remarks.push(`${this.cwd} ${why}, so this ran in ${this.#root}.`);
      this.cwd = this.#root;
    }
    const network = sandbox.connections?.mayConnect ? await this.#openNetwork() : this.#network;
    const variables = { ...sandbox.variables, ...(await network?.prepare(supervisor, sandbox)) };
    const functions = await this.#withProfile(own.functions, command, sandbox, supervisor);
    const loan = await lendRipgrep(command, this.folder);
    const bash = await launcher.take();
    const path = (ending: string) => join(supervisor.folder, `${bash.id}.${ending}`);
    const saveTo = background || stateless ? undefined : path('state');
    // Commands can write in this folder, so no link that is already there is followed.
    const write = (ending: string, text: string) => writeFileSync(path(ending), text, { flag: 'wx' });
    const exports = { ...variables, ...own.exports };
    try {
      write(
        tty ? 'tty' : 'sh',
        commandScript(command, { ...own, cwd: stateless ? this.#root : this.cwd, exports, functions }, saveTo) + loan,
      );
      if (tty) write('sh', commandScript(onTerminal(path('tty')), FRESH));
    } catch (error) {
      await bash.dismiss();
      throw error;
    }
    const output = new Output(join(this.folder, `${++this.#lastId}.log`));
    const input = tty ? 'terminal' : background ? 'pipe' : undefined;
    const job = new Job(
      command,
      bash.begin(input, (chunk) => output.push(chunk)),
      output,
      sandbox,
    );
    this.#foreground.add(job);
    network?.admit(job, supervisor);

    const conclude = async () => {
      await network?.conclude(job);
      this.#foreground.delete(job);
      if (job.exitCode !== undefined) {
        discard(path('sh'));
        if (saveTo) remarks.push(...this.#adopt(takeSavedState(saveTo, { ...supervisor.env, ...variables }), confined));
      }
      if (await job.isRunning()) await this.#keepAsJob(job, supervisor);
      else network?.forget(job);
      setImmediate(() => this.#foreground.size || launcher.prepare());
      return remarks;
    };
    return { job, conclude };
  }

  /** What the model should know of the network as it reads this output of a command. */
  async explainNetwork(job: Job, output: string): Promise<string[]> {
    return (await this.#network?.explain(job, output)) ?? [];
  }

  /** What has happened to the jobs, their ports and their connections since the model last heard. */
  takeNews(): string[] {
    const ended = this.jobs.filter((job) => job.gone.aborted && !job.stopped && !job.endIsKnown);
    for (const job of ended) job.endIsKnown = true;
    return [...(this.#network?.takeNews() ?? []), ...ended.map(endNews)];
  }

  reportJobs(): Promise<JobReport[]> {
    return Promise.all(this.jobs.map((job) => job.report()));
  }

  /** Gives the function that puts the folder, variables and functions back as they are now. */
  remember(): () => void {
    const { cwd } = this;
    const inside = this.#inside;
    const outside = this.#outside;
    return () => {
      this.cwd = cwd;
      this.#inside = inside;
      this.#outside = outside;
    };
  }

  /** Stops everything and forgets the state. */
  async restart(): Promise<void> {
    await Promise.all([...this.#foreground, ...this.jobs].map((job) => job.stop()));
    await Promise.all([...this.#launchers.values()].map((launcher) => launcher.close()));
    this.#launchers.clear();
    this.cwd = this.#root;
    this.#inside = FRESH;
    this.#outside = FRESH;
  }

  async close(): Promise<void> {
    await this.restart();
    await this.#scratch.remove();
  }

  /** Puts the functions of the user's profile before these, if the command calls one of them. */
  async #withProfile(functions: string, command: string, sandbox: Sandbox, { env }: Supervisor): Promise<string> {
    this.#profile ??= new Profile(env);
    // The agent can have written a profile that lies in the workspace.
    if (sandbox.needs === 'unsandboxed' && this.#profile.liesIn(this.#root)) return functions;
    const isDefined = (name: string) => definesFunction(functions, name);
    return (await this.#profile.scriptFor(command, isDefined, sandbox.lookingOnly)) + functions;
  }

  async #openNetwork(): Promise<Network> {
    const { Network } = await import('../network/network.ts');
    this.#network ??= new Network({ onPortsChanged: () => void this.#announceJobs(), onNotice: this.#onNotice });
    return this.#network;
  }

  async #announceJobs(): Promise<void> {
    this.#onJobsChanged(await this.reportJobs());
  }

  async #keepAsJob(job: Job, supervisor: Supervisor): Promise<void> {
    this.jobs.push(job);
    job.number = this.jobs.length;
    job.ranOn = job.exitCode === undefined;
    await this.#announceJobs();
    const network = await this.#openNetwork();
    network.watch(job, supervisor);
    void job.ended().then(() => this.#announceEnd(job));
  }

  async #announceEnd(job: Job): Promise<void> {
    const { state } = await job.report();
    if (state === 'exited' && job.ranOn && job.exitCode) this.#onNotice(`${nameOf(job)} ${howItEnded(job)}.`);
    await this.#announceJobs();
  }

  #adopt(saved: ShellState | undefined, confined: boolean): string[] {
    if (!saved)
      return ["The shell was killed or replaced, so this command's changes of folder and variables are lost."];
    const moved = saved.cwd !== this.cwd;
    this.cwd = saved.cwd;
    if (confined) {
      this.#inside = saved;
    } else {
      this.#inside = carriedInside(this.#inside, this.#outside, saved);
      this.#outside = saved;
    }
    return moved ? [`The shell is now in ${saved.cwd}.`] : [];
  }

  async #launcherFor(sandbox: Sandbox, remarks: string[]): Promise<Launcher> {
    const old = this.#launchers.get(sandbox.name);
    const hasJob = this.jobs.some((job) => job.sandbox.name === sandbox.name && !job.gone.aborted);
    if (old?.supervisor.serves(sandbox) && (hasJob || old.supervisor.hasExtras(sandbox))) return old;
    for (const job of this.jobs.filter((each) => old && each.sandbox.name === sandbox.name)) {
      if (await job.isRunning())
        remarks.push(`Job ${job.number} was stopped, since the sandbox had to be set up afresh.`);
      await job.stop();
    }
    if (old) await old.close();
    return this.#addLauncher(sandbox);
  }

  #addLauncher(sandbox: Sandbox): Launcher {
    for (const name of ['tmp', 'shells']) mkdirSync(join(this.folder, name), { recursive: true, mode: 0o700 });
    const launcher = new Launcher(new Supervisor(sandbox, this.#env, join(this.folder, 'shells')));
    this.#launchers.set(sandbox.name, launcher);
    return launcher;
  }
}
