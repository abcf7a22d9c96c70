import { chmodSync, existsSync, mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { smallText } from '../../base/read-text.ts';
import { Scratch } from '../../platform/scratch.ts';
import { STAND_IN } from '../../workspace/secrets/names.ts';
import type { View } from './plan.ts';

/** Its files record when they were read, which a disk that is mounted with `noatime` does not. */
const IN_MEMORY = '/dev/shm';
/** The times of a stand-in that nothing has touched. The kernel notes a read only if the last is older than the content. */
const UNTOUCHED = { read: 0, written: 86_400 };

export interface Touched {
  read: string[];
  written: string[];
}

function reset(standIn: string, path: string): void {
  // A program would send the words for a token.
  writeFileSync(standIn, path.endsWith('/token') ? '' : STAND_IN);
  utimesSync(standIn, UNTOUCHED.read, UNTOUCHED.written);
  chmodSync(standIn, 0o444);
}

/** The files that commands meet in place of secret ones. Each has its own, so that its times show whether it was opened. */
export class StandIns {
  readonly #scratch: string;
  readonly #canMount: boolean;
  readonly #standIns = new Map<string, string>();
  readonly #copies = new Map<string, string>();
  #folder: Scratch | undefined;

  constructor(scratch: string, canMount: boolean) {
    this.#scratch = scratch;
    this.#canMount = canMount;
  }

  hide(path: string): View {
    if (statSync(path).isDirectory() || !this.#canMount) return { path, sight: 'closed' };
    this.#folder ??= new Scratch(IN_MEMORY);
    const standIn = this.#standIns.get(path) ?? `${this.#folder.path}/${this.#standIns.size}`;
    this.#standIns.set(path, standIn);
    // systemd empties that folder when the user logs out, which a session in tmux outlives.
    if (!existsSync(standIn)) {
      mkdirSync(this.#folder.path, { recursive: true, mode: 0o700 });
      reset(standIn, path);
    }
    return { path, sight: 'stand-in', source: standIn };
  }

  /** Shows the file as `censor` leaves it. Undefined if that changes nothing. */
  censored(path: string, censor: (text: string) => string): View | undefined {
    const text = smallText(path);
    const shown = censor(text);
    return shown === text ? undefined : this.replaced(path, shown);
  }

  replaced(path: string, text: string): View {
    let copy = this.#copies.get(text);
    if (!copy) {
      copy = `${this.#scratch}/copy-${this.#copies.size}`;
      writeFileSync(copy, text);
      this.#copies.set(text, copy);
    }
    return { path, sight: 'read-only', source: copy };
  }

  async remove(): Promise<void> {
    await this.#folder?.remove();
  }

  /** The hidden files that commands have opened since the last call. Root can write to a stand-in, which is put right. */
  takeTouched(): Touched {
    const touched: Touched = { read: [], written: [] };
    for (const [path, standIn] of this.#standIns) {
      const stats = statSync(standIn, { throwIfNoEntry: false });
      if (!stats) continue;
      const { atimeMs, mtimeMs } = stats;
      const wasWritten = mtimeMs !== UNTOUCHED.written * 1000;
      if (!wasWritten && atimeMs === UNTOUCHED.read) continue;
      touched[wasWritten ? 'written' : 'read'].push(path);
      chmodSync(standIn, 0o644);
      reset(standIn, path);
    }
    return touched;
  }
}
