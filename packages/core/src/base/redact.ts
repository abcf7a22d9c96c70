import { isPlaceholder } from './placeholder.ts';

export const HIDDEN_KEY = '[key hidden by Tarn]';
/** Real keys are longer. Shorter ones are dummies for local servers, often ordinary words such as "ollama". */
const SHORTEST_KEY = 12;

/** Copies plain data, with every string well-formed and free of keys. */
export type Redact = <T>(value: T) => T;

/** A password or token that was found in a file. */
export interface Secret {
  value: string;
  /** The text that held it, such as `password=VALUE`. */
  setting: string;
  /** Whether the value is unlikely to occur anywhere by chance. If not, it is hidden only within its setting. */
  isDistinctive: boolean;
}

/** The keys that must never be shown. A session learns of more when it switches provider, and as it meets files. */
export class KnownKeys {
  /** From the text to hide, to what is shown for it. */
  readonly #replacements = new Map<string, string>();

  constructor(keys: readonly string[]) {
    this.add(keys);
  }

  add(keys: readonly string[]): void {
    for (const key of keys) {
      if (key.length >= SHORTEST_KEY && !isPlaceholder(key)) this.#replacements.set(key, HIDDEN_KEY);
    }
  }

  readonly addSecrets = (secrets: readonly Secret[]): void => {
    for (const { value, setting, isDistinctive } of secrets) {
      const at = setting.lastIndexOf(value);
      if (isDistinctive) this.#replacements.set(value, HIDDEN_KEY);
      else this.#replacements.set(setting, setting.slice(0, at) + HIDDEN_KEY + setting.slice(at + value.length));
    }
  };

  readonly redact: Redact = (value) => this.#clean(value) as typeof value;

  #clean(value: unknown): unknown {
    if (typeof value === 'string') return this.#hideKeys(value.toWellFormed());
    if (Array.isArray(value)) return value.map((item) => this.#clean(item));
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, this.#clean(member)]));
  }

  #hideKeys(text: string): string {
    const present = [...this.#replacements].filter(([key]) => text.includes(key));
    // One key can be the start of another, whose end would show if the shorter went first.
    present.sort(([a], [b]) => b.length - a.length);
    return present.reduce((hidden, [key, shown]) => hidden.replaceAll(key, () => shown), text);
  }
}

export const redactor = (keys: readonly string[]): Redact => new KnownKeys(keys).redact;
