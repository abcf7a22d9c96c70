export const HIDDEN_KEY = '[key hidden by Tarn]';
/** Real keys are longer. Shorter ones are dummies for local servers, often ordinary words such as "ollama". */
const SHORTEST_KEY = 12;

export type Redact = <T>(value: T) => T;

/** Gives a function that copies plain data with every string well-formed and free of the given keys. */
export function redactor(secrets: string[]): Redact {
  const keys = [...new Set(secrets)].filter((key) => key.length >= SHORTEST_KEY).sort((a, b) => b.length - a.length);
  const clean = (value: unknown): unknown => {
    if (typeof value === 'string')
      return keys.reduce((text, key) => text.replaceAll(key, HIDDEN_KEY), value.toWellFormed());
    if (Array.isArray(value)) return value.map(clean);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, clean(member)]));
  };
  return clean as Redact;
}
