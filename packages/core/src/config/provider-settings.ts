import { UsageError } from '../protocol/failure.ts';
import { type Layer, type Picked, pick, realKey } from './layers.ts';
import type { Ledger } from './ledger.ts';
import type { Config, ProviderEntry } from './schema.ts';
import { canonicalName, PROVIDERS, type Provider } from './services.ts';

type Key = keyof ProviderEntry & string;
type Value<K extends Key> = NonNullable<ProviderEntry[K]>;

/** The built-in provider that the entry `name` stands for. */
function builtInProviderFor(name: string, layers: Layer[]): string {
  const named = pick(layers, (config) => config.model_providers?.[name]?.provider);
  const provider = canonicalName(named?.value ?? name);
  if (Object.hasOwn(PROVIDERS, provider)) return provider;
  const hasAddress = pick(layers, (config) => config.model_providers?.[name]?.base_url);
  if (hasAddress && !named) return 'openai_compatible';
  throw new UsageError(`There is no provider "${provider}". Choose from: ${Object.keys(PROVIDERS).join(', ')}.`);
}

/** Reads one entry of `model_providers` from the layers, and notes in the ledger what is used. */
export class ProviderSettings {
  /** The entry's name, which may be one of the user's own. */
  readonly name: string;
  /** The built-in provider that it stands for. */
  readonly builtIn: string;
  readonly row: Provider;
  readonly #layers: Layer[];
  readonly #ledger: Ledger;

  constructor(name: string, layers: Layer[], ledger: Ledger) {
    this.name = name;
    this.builtIn = builtInProviderFor(name, layers);
    this.row = PROVIDERS[this.builtIn] as Provider;
    this.#layers = layers;
    this.#ledger = ledger;
  }

  /** A value with its source. */
  find<K extends Key>(key: K): Picked<Value<K>> | undefined {
    return pick(this.#layers, (config) => this.#read(config, key) as Value<K> | undefined);
  }

  /** The value to use. */
  take<K extends Key, Default = undefined>(key: K, fallback?: Default): Value<K> | Default {
    return this.note(key, this.find(key), fallback as Default);
  }

  /** Like `take`, for a value that was found under another key or is shown in another form. */
  note<T, Default>(key: Key, found: Picked<T> | undefined, fallback: Default): T | Default {
    return this.#ledger.take(`${this.name}.${key}`, found, fallback);
  }

  /** Notes that another value is used than the one that was taken, or none. */
  amend(key: Key, value: unknown, reason: string, options?: { warn: boolean }): void {
    this.#ledger.amend(`${this.name}.${key}`, value, reason, options);
  }

  #read({ model_providers: entries, effort }: Config, key: Key): unknown {
    // An entry with a name of its own inherits nothing from `openai_compatible`, which is another server.
    const inherited = this.row.baseUrl ? entries?.[this.builtIn] : undefined;
    const value = entries?.[this.name]?.[key] ?? inherited?.[key];
    if (key === 'api_key') return realKey(value as string | undefined);
    return key === 'reasoning_effort' ? (value ?? effort) : value;
  }
}
