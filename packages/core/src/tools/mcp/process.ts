import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { printable } from '../../base/printable.ts';
import { redactor } from '../../base/redact.ts';
import type { McpServer } from '../../config/schema.ts';
import type { Settings } from '../../config/settings.ts';
import { withoutKeys } from '../../config/without-keys.ts';
import type { Cleanup } from '../../platform/cleanup.ts';
import { scheduleEndOfGroup } from '../../platform/process-group.ts';

const STDERR_CHARS = 400;

/** A local server. The SDK's own launcher shares Tarn's terminal, and leaves the server behind after `kill -9`. */
export class ServerProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves when the server and all that it started have gone. */
  readonly gone: Promise<unknown>;
  /** Undefined if it could not be started. */
  readonly #endOfGroup: Cleanup | undefined;
  #stderr = '';
  #ending: string | undefined;

  constructor(command: string, { args = [], env, cwd = '.' }: McpServer, settings: Settings, root: string) {
    const folder = resolve(root, cwd);
    if (!existsSync(folder)) throw new Error(`its folder ${folder} does not exist`);
    const inherited = withoutKeys(settings.env, redactor(settings.secrets));
    // A session of its own keeps it from /dev/tty and from the user's Ctrl+C.
    const child = spawn(command, args, { cwd: folder, env: { ...inherited, ...env }, detached: true });
    this.child = child;
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text) => (this.#stderr = (this.#stderr + text).slice(-8000)));
    child.on('error', ({ code, message }: NodeJS.ErrnoException) => {
      const hint = /\s/.test(command) ? ' (arguments belong in "args")' : '';
      this.#ending = code === 'ENOENT' ? `the command "${command}" was not found${hint}` : message;
    });
    child.on('exit', (code, signal) => {
      this.#ending = signal ? `it was ended by ${signal}` : `it exited with code ${code}`;
      this.#endOfGroup?.begin();
    });
    this.#endOfGroup = child.pid ? scheduleEndOfGroup(child.pid) : undefined;
    this.gone = this.#endOfGroup?.done ?? Promise.resolve();
  }

  /** Why it no longer runs, if it does not. */
  get ending(): string | undefined {
    const lines = printable(this.#stderr).split('\n');
    // A stack trace would push out the line that names the cause.
    const said = lines.filter((line) => !/^\s+at /.test(line)).join(' ');
    const last = said.replace(/\s+/g, ' ').trim().slice(-STDERR_CHARS);
    return this.#ending && (last ? `${this.#ending}: ${last}` : this.#ending);
  }

  async stop(): Promise<void> {
    this.child.stdin.end();
    this.#endOfGroup?.begin();
    await this.gone;
  }
}
