import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../config/folders.ts';
import { SECRET_VARIABLES } from '../providers/table.ts';
import { Job } from './job.ts';
import { Output } from './output.ts';
import { startPiped } from './piped.ts';
import { commandScript, type ShellState, takeSavedState } from './state.ts';
import { NO_SANDBOX, type Sandbox, Supervisor } from './supervisor.ts';
import { startOnTerminal } from './terminal.ts';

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

export interface StartOptions {
  background?: boolean;
  tty?: boolean;
  sandbox?: Sandbox;
}

export interface Started {
  job: Job;
  /** Ends the call: takes over the state that the command left, and keeps the job if it runs on. Returns remarks. */
  conclude(): Promise<string[]>;
}

/** A session's shell: the one launcher of foreground, background and terminal commands. */
export class Shell {
  /** Commands that outlived their call. Job n is at index n - 1. */
  readonly jobs: Job[] = [];
  readonly #initial: ShellState;
  readonly #supervisors = new Map<string, Supervisor>();
  readonly #foreground = new Set<Job>();
  #state: ShellState;
  #lastId = 0;

  constructor(root: string, env: Env) {
    const passed = Object.entries(env).filter(
      ([name, value]) => value !== undefined && !SECRET_VARIABLES.includes(name),
    );
    this.#initial = { cwd: root, env: { ...Object.fromEntries(passed), ...UNATTENDED }, functions: '' };
    this.#state = this.#initial;
  }

  async start(command: string, { background, tty, sandbox = NO_SANDBOX }: StartOptions = {}): Promise<Started> {
    if (command.includes('\0')) throw new Error('A command cannot hold a NUL character.');
    const remarks: string[] = [];
    if (!existsSync(this.#state.cwd)) {
      remarks.push(`${this.#state.cwd} no longer exists, so this ran in ${this.#initial.cwd}.`);
      this.#state = { ...this.#state, cwd: this.#initial.cwd };
    }
    const supervisor = this.#supervisorFor(sandbox);
    const id = ++this.#lastId;
    const path = (ending: string) => join(supervisor.folder, `${id}.${ending}`);
    const saveTo = background ? undefined : path('state');
    writeFileSync(path('sh'), commandScript(command, this.#state, supervisor.env, saveTo));
    const output = new Output(path('log'));
    const launch = { supervisor, id, input: Boolean(background), onData: (chunk: Buffer) => output.push(chunk) };
    const job = new Job(command, await (tty ? startOnTerminal : startPiped)(launch), output);
    this.#foreground.add(job);

    const conclude = async () => {
      this.#foreground.delete(job);
      if (job.exitCode !== undefined) {
        rmSync(path('sh'), { force: true });
        if (saveTo) remarks.push(...this.#adopt(takeSavedState(saveTo)));
      }
      if (await job.isRunning()) job.number = this.jobs.push(job);
      return remarks;
    };
    return { job, conclude };
  }

  /** Stops everything and forgets the state. */
  async restart(): Promise<void> {
    await Promise.all([...this.#foreground, ...this.jobs].map((job) => job.stop()));
    await Promise.all([...this.#supervisors.values()].map((supervisor) => supervisor.close()));
    this.#supervisors.clear();
    this.#state = this.#initial;
  }

  #adopt(saved: ShellState | undefined): string[] {
    if (!saved) return ["The shell was killed or replaced, so this command's changes of folder and exports are lost."];
    const moved = saved.cwd !== this.#state.cwd;
    this.#state = saved;
    return moved ? [`The shell is now in ${saved.cwd}.`] : [];
  }

  #supervisorFor(sandbox: Sandbox): Supervisor {
    let supervisor = this.#supervisors.get(sandbox.name);
    // A command may have killed it, or emptied the temporary folder.
    if (!supervisor || supervisor.failure || !existsSync(join(supervisor.folder, 'supervisor'))) {
      void supervisor?.close();
      supervisor = new Supervisor(sandbox, this.#initial.env);
      this.#supervisors.set(sandbox.name, supervisor);
    }
    return supervisor;
  }
}
