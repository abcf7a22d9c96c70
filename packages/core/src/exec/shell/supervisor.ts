import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Needs } from '../../protocol/names.ts';
import type { ConnectionGuard } from '../network/guard.ts';
import { BOOT } from './state.ts';
import script from './supervisor.sh?raw';

/** How to confine commands. Each sandbox gets a supervisor of its own. */
export interface Sandbox {
  /** Tells one specification from another. */
  name: string;
  /** The words to put before a command. The supervisor's `folder` must be writable inside, at the same path. */
  prefix(folder: string): string[];
  /** What it has been granted. */
  needs?: Needs;
  /** What it protects. If a running supervisor lacks one of these, it is replaced. */
  guards?: string[];
  /** What it only shows. A supervisor that lacks one of these is replaced too, but not while it has a job. */
  extras?: string[];
  /** Variables to leave out, and to add. */
  dropped?: string[];
  variables?: Record<string, string>;
  /** The words to put before a program that may see everything and change nothing. */
  lookingOnly?: string[];
  /** Whether a command can start in this folder. Some are hidden, and some exist only inside. */
  hasFolder?(folder: string): boolean;
  /** Decides on the command's connections. Set unless the command has the user's whole network. */
  connections?: ConnectionGuard;
  /** Tidies up after a command, and may have something to tell the model. */
  conclude?(output: string, failed: boolean): string | undefined;
}

export const NO_SANDBOX: Sandbox = { name: 'none', needs: 'unsandboxed', prefix: () => [] };

/** A bash starts before its command is known, and waits for a line on descriptor 97, which may then become its stdin. */
const GATE =
  'builtin read -ru97; case $REPLY in run) ;; listen) exec <&97 ;; *) exit ;; esac; exec 97<&-; unset REPLY; SECONDS=0';

/** The Node side of supervisor.sh. Its stdin closes when Tarn ends in any way, and it then ends all it started. */
export class Supervisor {
  readonly folder: string;
  readonly mark: string;
  readonly env: Record<string, string>;
  /** The arguments of its own process, without the sandbox's. */
  readonly commandLine: string[];
  readonly exited: Promise<void>;
  /** Why it is gone, once it is. */
  failure: string | undefined;
  readonly #setUpWith: Set<string>;
  readonly #child: ChildProcess;
  readonly #listeners = new Map<string, (words: string[] | undefined) => void>();
  readonly #freeFifos: string[] = [];
  #lastRequest = 0;

  constructor(sandbox: Sandbox, all: Record<string, string>, parent: string) {
    this.folder = mkdtempSync(join(parent, 'shell-'));
    this.mark = `TARN_JOB_${this.folder.slice(-6)}`;
    this.#setUpWith = new Set([...(sandbox.guards ?? []), ...(sandbox.extras ?? [])]);
    const env = Object.fromEntries(Object.entries(all).filter(([name]) => !sandbox.dropped?.includes(name)));
    this.env = env;
    const path = join(this.folder, 'supervisor');
    writeFileSync(path, script);
    // -p keeps the user's exported functions and BASH_ENV out of the supervisor. Being detached, it has no terminal.
    this.commandLine = ['bash', '--norc', '-p', path, this.folder, this.mark, `${GATE}; ${BOOT}`];
    const [program = '', ...args] = [...sandbox.prefix(this.folder), ...this.commandLine];
    this.#child = spawn(program, args, { cwd: '/', env, detached: true, stdio: ['pipe', 'pipe', 'pipe', 'ipc'] });

    let partial = '';
    let errors = '';
    this.#child.stdin?.on('error', () => {});
    this.#child.stderr?.on('data', (data) => (errors += data));
    this.#child.stdout?.setEncoding('utf8').on('data', (data: string) => {
      const lines = (partial + data).split('\n');
      partial = lines.pop() ?? '';
      for (const [request = '', ...words] of lines.map((line) => line.split(' ')))
        this.#listeners.get(request)?.(words);
    });
    this.exited = new Promise<string>((resolve) => {
      this.#child.on('error', (error) => resolve(`${program} could not be started (${error.message})`));
      this.#child.on('exit', () => resolve(errors.trim() || 'the shell was killed'));
    }).then((failure) => {
      this.failure = failure;
      for (const listener of this.#listeners.values()) listener(undefined);
    });
  }

  /** Of the outermost process, which is the sandbox's if there is one. */
  get pid(): number {
    return this.#child.pid ?? 0;
  }

  /** The sandbox may have more to guard by now, and a command may have killed this or emptied the temporary folder. */
  serves({ guards = [] }: Sandbox): boolean {
    const current = guards.every((guard) => this.#setUpWith.has(guard));
    return current && !this.failure && existsSync(join(this.folder, 'supervisor'));
  }

  hasExtras({ extras = [] }: Sandbox): boolean {
    return extras.every((extra) => this.#setUpWith.has(extra));
  }

  /** Resolves with the answer's words, or with undefined if the supervisor is gone. */
  ask(line: string, onStarted?: (pid: number) => void): Promise<string[] | undefined> {
    if (this.failure) return Promise.resolve(undefined);
    const request = String(++this.#lastRequest);
    this.#child.stdin?.write(`${request} ${line}\n`);
    return new Promise((resolve) => {
      this.#listeners.set(request, (words) => {
        if (words?.[0] === 'started') return onStarted?.(Number(words[1]));
        this.#listeners.delete(request);
        resolve(words);
      });
    });
  }

  /** Runs Node on this source, as the other end of `send` and `onMessage`. Resolves when it has ended. */
  async runOnChannel(source: string): Promise<void> {
    // As an argument, since commands could change a file. A request is one line.
    await this.ask(`channel ${process.execPath}\t${source.replaceAll('\n', ' ')}`);
  }

  /** A message to a supervisor that is gone is dropped. */
  send(message: object): void {
    this.#child.send(message, () => {});
  }

  onMessage(listener: (message: unknown, handle: unknown) => void): void {
    this.#child.on('message', listener);
  }

  /** The name of a FIFO in `folder` that nobody has open. Node cannot make one, so they are made here and reused. */
  async takeFifo(): Promise<string> {
    const free = this.#freeFifos.pop();
    if (free) return free;
    const name = `fifo-${this.#lastRequest}`;
    if ((await this.ask(`fifo ${name}`))?.[0] !== '0') {
      throw new Error(`The shell is not available: ${this.failure ?? `mkfifo failed in ${this.folder}`}.`);
    }
    return name;
  }

  returnFifo(name: string): void {
    this.#freeFifos.push(name);
  }

  close(): Promise<void> {
    this.#child.stdin?.end();
    return this.exited;
  }
}
