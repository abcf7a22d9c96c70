export const HIDDEN_KEY = '[key hidden by Tarn]';
/** Real keys are longer. Shorter ones are dummies for local servers, often ordinary words such as "ollama". */
const SHORTEST_KEY = 12;

export type Redact = <T>(value: T) => T;

/** Gives a function that copies plain data with every string well-formed and free of the keys then in `secrets`. */
export function redactor(secrets: string[]): Redact {
  const hide = (text: string, key: string) => (key.length < SHORTEST_KEY ? text : text.replaceAll(key, HIDDEN_KEY));
  const clean = (value: unknown): unknown => {
    if (typeof value === 'string') return secrets.reduce(hide, value.toWellFormed());
    if (Array.isArray(value)) return value.map(clean);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, clean(member)]));
  };
  return clean as Redact;
}
