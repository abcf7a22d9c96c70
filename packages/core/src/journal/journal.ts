import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../protocol/failure.ts';
import type { Durable, Entry } from '../protocol/index.ts';

/** Appends to one session's JSONL file. Each entry is one write, so a killed process tears at most its last line. */
export class Journal {
  readonly #path: string;
  #fd: number | undefined;
  #lastId: number | null;
  #unwritten: string;

  /** `past` describes the file if it exists already. */
  constructor(path: string, past?: { lastId: number; torn: boolean }) {
    this.#path = path;
    this.#lastId = past?.lastId ?? null;
    this.#unwritten = past?.torn ? '\n' : '';
  }

  /** Gives the event its place. It reaches the file at the next `flush`. */
  add(event: Durable, agent: string, parent = this.#lastId): Entry {
    this.#lastId = (this.#lastId ?? 0) + 1;
    const entry = { ...event, id: this.#lastId, parent, agent, time: Date.now() };
    this.#unwritten += `${JSON.stringify(entry)}\n`;
    return entry;
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }

  flush(): void {
    try {
      if (this.#fd === undefined) {
        mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
        this.#fd = openSync(this.#path, 'a', 0o600);
      }
      appendFileSync(this.#fd, this.#unwritten);
      this.#unwritten = '';
    } catch (error) {
      // Part of it may have been written. The next try starts a fresh line, and readers skip repeated ids.
      this.#unwritten = `\n${this.#unwritten}`;
      throw new Error(`Cannot write the session (${messageOf(error)}). Free some space, or set XDG_DATA_HOME.`);
    }
  }
}
