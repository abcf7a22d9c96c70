import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { type Cleanup, scheduleCleanup } from './cleanup.ts';

/** A second try outlasts commands that are still dying. */
const REMOVE = 'rm -rf -- "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf -- "$1"; }';

/** It goes on even if Tarn ends first. */
export const removeInBackground = (folder: string): void => scheduleCleanup(REMOVE, folder).begin();

/** A private folder that does not outlive Tarn, even after `kill -9`. */
export class Scratch {
  /** The real path: on macOS, the temporary folders are behind links. */
  readonly path: string;
  readonly #removal: Cleanup;

  constructor(parent: string) {
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    this.path = realpathSync(mkdtempSync(`${parent}/tarn-`));
    this.#removal = scheduleCleanup(REMOVE, this.path);
  }

  async remove(): Promise<void> {
    this.#removal.begin();
    await this.#removal.done;
  }
}
