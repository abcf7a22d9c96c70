// A path names a field of a request body, as in `reasoning.summary`. A `*` stands for every item of a list.

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('.') + 1);

function has(value: unknown, [step, ...rest]: string[]): boolean {
  if (step === undefined) return value !== undefined;
  if (Array.isArray(value)) return step === '*' && value.some((item) => has(item, rest));
  return isObject(value) && has(value[step], rest);
}

function without(value: unknown, [step, ...rest]: string[]): unknown {
  if (step === undefined) return undefined;
  if (Array.isArray(value)) return step === '*' ? value.map((item) => without(item, rest)) : value;
  if (!isObject(value) || value[step] === undefined) return value;
  const copy = { ...value, [step]: without(value[step], rest) };
  // An object that held nothing else goes too.
  return Object.values(copy).some((field) => field !== undefined) ? copy : undefined;
}

export const hasField = (body: object, path: string): boolean => has(body, path.split('.'));

/** A copy of `body` that lacks the field. */
export const withoutField = (body: object, path: string): object => without(body, path.split('.')) as object;
