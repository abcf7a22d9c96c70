import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const KEPT = 1000;
const LONGEST = 20_000;

/** What the user has sent, newest first. It is kept across launches, a JSON string to a line. */
export class History {
  readonly #path: string;
  #entries: string[] | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  get entries(): string[] {
    this.#entries ??= this.#load();
    return this.#entries;
  }

  /** For this launch only. */
  remember(text: string): void {
    this.#entries = [text, ...this.entries.filter((entry) => entry !== text)].slice(0, KEPT);
  }

  save(text: string): void {
    if (text.length > LONGEST) return;
    try {
      mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
      appendFileSync(this.#path, `${JSON.stringify(text)}\n`, { mode: 0o600 });
    } catch {
      // The journal is in the same place, and reports what is wrong with it.
    }
  }

  #load(): string[] {
    try {
      const lines = readFileSync(this.#path, 'utf8').split('\n');
      if (lines.length > 2 * KEPT) {
        writeFileSync(`${this.#path}.${process.pid}`, lines.slice(-KEPT).join('\n'), { mode: 0o600 });
        renameSync(`${this.#path}.${process.pid}`, this.#path);
      }
      return [...new Set(lines.reverse().flatMap(parse))];
    } catch {
      return [];
    }
  }
}

function parse(line: string): string[] {
  try {
    return [String(JSON.parse(line))];
  } catch {
    return [];
  }
}
