import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';

/** It waits for its stdin to end, which happens however Tarn ends. A second try outlasts commands that are still dying. */
const JANITOR = 'read _; rm -rf -- "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf -- "$1"; }';

/** A private folder that does not outlive Tarn, even after `kill -9`. */
export class Scratch {
  readonly path: string;
  readonly #janitor;
  readonly #gone: Promise<unknown>;

  constructor(parent: string) {
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    this.path = realpathSync(mkdtempSync(`${parent}/tarn-`));
    const env = { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' };
    this.#janitor = spawn('/bin/sh', ['-c', JANITOR, 'sh', this.path], {
      cwd: '/',
      env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#gone = new Promise((resolve) => this.#janitor.on('exit', resolve).on('error', resolve));
  }

  async remove(): Promise<void> {
    this.#janitor.stdin.on('error', () => {}).end();
    await this.#gone;
  }
}
