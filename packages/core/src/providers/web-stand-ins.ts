// The build gives these to the two model SDKs, and to nothing else, in place of the globals of the same names. Merely
// naming the real ones makes Node load its whole fetch implementation, which takes about 20 ms and 10 MB.

const VALID_NAME = /^[!#$%&'*+.^`|~\w-]+$/;
const INVALID_IN_VALUE = /[\0\r\n\u0100-\uffff]/;

function checkedName(name: string): string {
  if (!VALID_NAME.test(name)) throw new TypeError(`"${name}" is not a valid header name.`);
  return name.toLowerCase();
}

function checkedValue(name: string, value: unknown): string {
  const trimmed = String(value).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, '');
  // The value may be a key, so it is not quoted.
  if (INVALID_IN_VALUE.test(trimmed)) throw new TypeError(`The header "${name}" holds a character that no header may.`);
  return trimmed;
}

export class Headers {
  readonly #values = new Map<string, string[]>();

  constructor(init: Iterable<string[]> | object = []) {
    const pairs = Symbol.iterator in init ? init : Object.entries(init);
    for (const pair of pairs) {
      if (pair.length !== 2) throw new TypeError('A header needs exactly a name and a value.');
      this.append(pair[0] as string, pair[1]);
    }
  }

  append(name: string, value: unknown): void {
    const key = checkedName(name);
    this.#values.set(key, [...(this.#values.get(key) ?? []), checkedValue(name, value)]);
  }

  set(name: string, value: unknown): void {
    this.#values.set(checkedName(name), [checkedValue(name, value)]);
  }

  get(name: string): string | null {
    const key = checkedName(name);
    return this.#values.get(key)?.join(key === 'cookie' ? '; ' : ', ') ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#values.get('set-cookie') ?? [])];
  }

  has(name: string): boolean {
    return this.#values.has(checkedName(name));
  }

  delete(name: string): void {
    this.#values.delete(checkedName(name));
  }

  *entries(): IterableIterator<[string, string]> {
    for (const name of [...this.#values.keys()].sort()) {
      const values = name === 'set-cookie' ? this.getSetCookie() : [this.get(name) ?? ''];
      for (const value of values) yield [name, value];
    }
  }

  *keys(): IterableIterator<string> {
    for (const [name] of this) yield name;
  }

  *values(): IterableIterator<string> {
    for (const [, value] of this) yield value;
  }

  forEach(visit: (value: string, name: string, headers: Headers) => void): void {
    for (const [name, value] of this) visit(value, name, this);
  }

  [Symbol.iterator](): IterableIterator<[string, string]> {
    return this.entries();
  }
}

/** The SDKs only ask whether a body is a form, and Tarn sends none. */
export class FormData {
  constructor() {
    throw new TypeError('Tarn sends no forms to a model.');
  }
}
