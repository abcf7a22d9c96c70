import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';
import { type IPty, spawn } from 'node-pty';
import type { Project } from './project.ts';

export const KEYS = {
  enter: '\r',
  esc: '\x1b',
  tab: '\t',
  up: '\x1b[A',
  down: '\x1b[B',
  left: '\x1b[D',
  backspace: '\x7f',
  pageUp: '\x1b[5~',
  ctrlEnd: '\x1b[1;5F',
  shiftEnter: '\x1b[13;2u',
  shiftTab: '\x1b[Z',
};
export const ctrl = (letter: string): string => String.fromCharCode(letter.charCodeAt(0) - 96);

/** Ends once nothing that was typed waits in the terminal. Bash's `read -t 0` only looks, and takes nothing. */
const UNTIL_READ = 'while read -t 0; do sleep 0.01; done < "$0"';
/** A program that has not begun to read, or is stopped, gets its keys together later. */
const LONGEST_UNREAD_MS = 3000;

export interface TerminalOptions {
  columns?: number;
  rows?: number;
  env?: Record<string, string>;
  /** Run this in place of Tarn, such as a shell that starts it. */
  program?: string;
}

/** Tarn on a real pty, with a terminal emulator that shows what a person would see. */
export class TerminalApp {
  readonly pty: IPty;
  readonly emulator: xterm.Terminal;
  readonly exited: Promise<number>;
  /** Every byte so far. */
  output = '';
  #waiters = new Set<() => void>();
  #lastTyped = '';

  constructor(
    project: Project,
    args: string[] = [],
    { columns: cols = 80, rows = 24, env, program }: TerminalOptions = {},
  ) {
    this.emulator = new xterm.Terminal({ cols, rows, allowProposedApi: true });
    this.emulator.loadAddon(new Unicode11Addon());
    this.emulator.unicode.activeVersion = '11';
    const options = { name: 'xterm-256color', cols, rows, cwd: project.cwd, env: { ...project.env, ...env } };
    const [command, commandArgs] = program ? [program, args] : [project.node, [project.bin, ...args]];
    this.pty = spawn(command, commandArgs, { ...options, ...project.identity });
    this.pty.onData((data) => {
      this.output += data;
      this.emulator.write(data, () => {
        for (const check of this.#waiters) check();
      });
    });
    this.exited = new Promise((resolve) =>
      this.pty.onExit(({ exitCode }) => this.emulator.write('', () => resolve(exitCode))),
    );
  }

  get lines(): string[] {
    const { active } = this.emulator.buffer;
    return Array.from(
      { length: this.emulator.rows },
      (_, y) =>
        active
          .getLine(active.viewportY + y)
          ?.translateToString(true)
          .trimEnd() ?? '',
    );
  }

  get screen(): string {
    return this.lines.join('\n');
  }

  /** What was last put on the clipboard through the terminal. */
  get clipboard(): string {
    return Buffer.from([...this.output.matchAll(/\x1b\]52;c;(.*?)\x07/g)].at(-1)?.[1] ?? '', 'base64').toString();
  }

  until(condition: () => unknown, limitMs = 15_000): Promise<void> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#waiters.delete(check);
        reject(new Error(`Gave up waiting for ${condition}. The screen:\n${this.screen}`));
      }, limitMs);
      const check = () => {
        if (!condition()) return;
        clearTimeout(timer);
        this.#waiters.delete(check);
        resolve();
      };
      this.#waiters.add(check);
      check();
    });
  }

  see(text: string | RegExp, limitMs?: number): Promise<void> {
    const shown = () => (typeof text === 'string' ? this.screen.includes(text) : text.test(this.screen));
    return this.until(Object.assign(shown, { toString: () => String(text) }), limitMs);
  }

  /** Each part arrives by itself, as keys do. */
  async type(...parts: string[]): Promise<void> {
    for (const part of parts) {
      // Read together with what follows, Enter would be part of a paste.
      if (this.#lastTyped === KEYS.enter) await this.#untilRead();
      this.#lastTyped = part;
      this.pty.write(part);
      await sleep(15);
      // A program that has read Esc waits a moment, to see whether it begins another key.
      if (part === KEYS.esc) await this.#untilRead().then(() => sleep(100));
    }
  }

  send(message: string): Promise<void> {
    return this.type(message, KEYS.enter);
  }

  resize(columns: number, rows: number): void {
    this.emulator.resize(columns, rows);
    this.pty.resize(columns, rows);
  }

  async kill(): Promise<void> {
    this.pty.kill('SIGKILL');
    await this.exited;
  }

  #untilRead(): Promise<unknown> {
    const { ptsName } = this.pty as IPty & { ptsName: string };
    return new Promise((resolve) =>
      execFile('bash', ['--norc', '-c', UNTIL_READ, ptsName], { timeout: LONGEST_UNREAD_MS }, resolve),
    );
  }
}
