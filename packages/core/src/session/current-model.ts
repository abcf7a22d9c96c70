import type { KnownKeys } from '../base/redact.ts';
import { catalogOf } from '../config/catalog.ts';
import { withModel } from '../config/endpoint.ts';
import { loadSettings, type Settings } from '../config/settings.ts';
import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions, SessionInfo } from '../protocol/index.ts';
import type { Effort } from '../protocol/names.ts';
import { connect } from '../providers/connect.ts';
import { discoverModel } from '../providers/list-models.ts';
import type { Model } from '../providers/model.ts';
import { scriptedModel } from '../providers/scripted.ts';

/** A model, with the settings by which it is reached. */
interface Connection {
  model: Model;
  settings: Settings;
}

/** A server that has no default model is asked which one it has. */
async function withKnownModel(settings: Settings): Promise<Settings> {
  const { endpoint, layers, env } = settings;
  if (endpoint.model) return settings;
  const model = await discoverModel(endpoint);
  return { ...settings, endpoint: withModel(endpoint.provider, model, layers, env).endpoint };
}

async function openConnection(given: Settings): Promise<Connection> {
  if (given.problem) throw given.problem;
  const settings = await withKnownModel(given);
  const { endpoint, maxCost, toolFormat } = settings;
  if (maxCost && !endpoint.info.price && !endpoint.row.reportsCost) {
    throw new UsageError(
      `--max-cost needs a price, and none is known for ${endpoint.model}. Give one under "model_info" in the configuration.`,
    );
  }
  const model = await connect(endpoint);
  if (toolFormat === 'native') return { model, settings };
  const { reactModel } = await import('../providers/react.ts');
  return { model: reactModel(model), settings };
}

/** The model that a session talks to, which the user can switch. */
export class CurrentModel {
  readonly #options: AgentOptions;
  readonly #keys: KnownKeys;
  readonly #firstProvider: string;
  #connection: Connection;

  static async open(settings: Settings, options: AgentOptions, keys: KnownKeys): Promise<CurrentModel> {
    const connection = options.script
      ? { model: scriptedModel(options.script), settings }
      : await openConnection(settings);
    return new CurrentModel(connection, options, keys);
  }

  private constructor(connection: Connection, options: AgentOptions, keys: KnownKeys) {
    this.#connection = connection;
    this.#options = options;
    this.#keys = keys;
    this.#firstProvider = connection.model.provider;
  }

  get model(): Model {
    return this.#connection.model;
  }

  /** The settings as they were when this model was chosen. */
  get settings(): Settings {
    return this.#connection.settings;
  }

  /** Set if the catalogue lists this provider's models, and this is not among them. */
  get spellingWarning(): string | undefined {
    const { provider, model, info } = this.settings.endpoint;
    const isListed = Boolean(info.context_window) || !Object.keys(catalogOf(provider)).length;
    return isListed ? undefined : `Tarn's catalogue has no ${model} for ${provider}. Check the spelling.`;
  }

  describe(): Pick<SessionInfo, 'provider' | 'model' | 'contextWindow' | 'effort' | 'efforts'> {
    const { provider, model } = this.model;
    const { info, effort } = this.settings.endpoint;
    return { provider, model, contextWindow: info.context_window, effort: effort as Effort | undefined, efforts: [] };
  }

  async switchTo(provider: string, model: string | undefined): Promise<void> {
    // An address or key from a flag belongs to the provider that it was given for.
    const withoutFlags = provider === this.#firstProvider ? {} : { baseUrl: undefined, apiKey: undefined };
    const settings = await loadSettings({ ...this.#options, ...withoutFlags, provider, model });
    this.#keys.add(settings.secrets);
    this.#connection = await openConnection(settings);
  }

  async setEffort(effort: Effort): Promise<void> {
    const { settings } = this;
    this.#connection = await openConnection({ ...settings, endpoint: { ...settings.endpoint, effort } });
  }
}
