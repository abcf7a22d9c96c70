// The build substitutes these for the globals of the same names. Merely naming the real ones makes Node load its
// whole fetch implementation (about 20 ms and 10 MB), and the SDKs use no more of them than this.

export class Headers extends Map<string, string> {
  constructor(init: Iterable<[string, string]> | object = []) {
    super();
    for (const [name, value] of Symbol.iterator in init ? init : Object.entries(init)) this.append(name, String(value));
  }

  append(name: string, value: string): void {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
  }

  override get(name: string): string | undefined {
    return super.get(name.toLowerCase());
  }

  override has(name: string): boolean {
    return super.has(name.toLowerCase());
  }

  override set(name: string, value: string): this {
    return super.set(name.toLowerCase(), value);
  }

  override delete(name: string): boolean {
    return super.delete(name.toLowerCase());
  }
}

/** Only ever the right side of `instanceof`. */
export class FormData {}
