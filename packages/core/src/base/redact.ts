export const HIDDEN_KEY = '[key hidden by Tarn]';
/** Real keys are longer. Shorter ones are dummies for local servers, often ordinary words such as "ollama". */
const SHORTEST_KEY = 12;

/** Copies plain data, with every string well-formed and free of keys. */
export type Redact = <T>(value: T) => T;

/** The keys that must never be shown. A session learns of more when it switches provider. */
export class KnownKeys {
  readonly #keys = new Set<string>();

  constructor(keys: readonly string[]) {
    this.add(keys);
  }

  add(keys: readonly string[]): void {
    for (const key of keys) if (key.length >= SHORTEST_KEY) this.#keys.add(key);
  }

  readonly redact: Redact = (value) => this.#clean(value) as typeof value;

  #clean(value: unknown): unknown {
    if (typeof value === 'string') return this.#hideKeys(value.toWellFormed());
    if (Array.isArray(value)) return value.map((item) => this.#clean(item));
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, this.#clean(member)]));
  }

  #hideKeys(text: string): string {
    let hidden = text;
    for (const key of this.#keys) hidden = hidden.replaceAll(key, HIDDEN_KEY);
    return hidden;
  }
}

export const redactor = (keys: readonly string[]): Redact => new KnownKeys(keys).redact;
