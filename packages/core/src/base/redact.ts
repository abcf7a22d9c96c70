import { isPlaceholder } from './placeholder.ts';

export const HIDDEN_KEY = '[key hidden by Tarn]';
/** Real keys are longer. Shorter ones are dummies for local servers, often ordinary words such as "ollama". */
const SHORTEST_KEY = 12;
/** Where Tarn has cut a long line: at one of its ends, or as in `start[… 9 characters …]end`. */
const CUT_MARKS = [
  { opening: '…', closing: '…' },
  { opening: '[…', closing: '…]' },
];
/** Longer than the start that all of a vendor's keys share, such as "sk-ant-api03-". */
const TELLING_PART = 16;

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

export const asSecret = (token: string): Secret => ({ value: token, setting: token, isDistinctive: true });

/** Leaves out the dummies among them. */
export const keysAsSecrets = (keys: readonly string[]): Secret[] =>
  keys.filter((key) => key.length >= SHORTEST_KEY && !isPlaceholder(key)).map(asSecret);

/** Hides what is left of a key that a cut has gone through: half of it, or a telling part of a long one. */
function hideRemains(text: string, key: string): string {
  const shortest = Math.min(TELLING_PART, Math.ceil(key.length / 2));
  if (!text.includes(key.slice(0, shortest)) && !text.includes(key.slice(-shortest))) return text;
  let hidden = text;
  for (let length = key.length - 1; length >= shortest; length--) {
    for (const { opening, closing } of CUT_MARKS) {
      hidden = hidden.replaceAll(key.slice(0, length) + opening, HIDDEN_KEY + opening);
      hidden = hidden.replaceAll(closing + key.slice(-length), closing + HIDDEN_KEY);
    }
  }
  return hidden;
}

/** The keys that must never be shown. A session learns of more when it switches provider, and as it meets files. */
export class KnownKeys {
  /** From the text to hide, to what is shown for it. */
  readonly #replacements = new Map<string, string>();

  constructor(keys: readonly string[]) {
    this.add(keys);
  }

  add(keys: readonly string[]): void {
    this.addSecrets(keysAsSecrets(keys));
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
    if (typeof value === 'string') return this.#hideCutKeys(this.#hideKeys(value.toWellFormed()));
    if (Array.isArray(value)) return value.map((item) => this.#clean(item));
    if (typeof value !== 'object' || value === null) return value;
    const copy: Record<string, unknown> = { ...value };
    for (const name of Object.keys(copy)) copy[name] = this.#clean(copy[name]);
    return copy;
  }

  #hideKeys(text: string): string {
    const present: [key: string, shown: string][] = [];
    this.#replacements.forEach((shown, key) => {
      if (text.includes(key)) present.push([key, shown]);
    });
    if (!present.length) return text;
    // One key can be the start of another, whose end would show if the shorter went first.
    present.sort(([a], [b]) => b.length - a.length);
    return present.reduce((hidden, [key, shown]) => hidden.replaceAll(key, () => shown), text);
  }

  #hideCutKeys(text: string): string {
    if (!text.includes('…')) return text;
    const keys = [...this.#replacements].flatMap(([key, shown]) => (shown === HIDDEN_KEY ? key : []));
    return keys.reduce(hideRemains, text);
  }
}

export const redactor = (keys: readonly string[]): Redact => new KnownKeys(keys).redact;
