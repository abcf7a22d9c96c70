import type { KnownKeys } from '../base/redact.ts';
import { catalogOf } from '../config/catalog.ts';
import { effortsOf, nearestEffort } from '../config/effort.ts';
import { withModel } from '../config/endpoint.ts';
import { canonicalName } from '../config/services.ts';
import { loadSettings, type Settings } from '../config/settings.ts';
import { authorOf } from '../journal/fold-history.ts';
import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions, SessionInfo } from '../protocol/index.ts';
import type { Effort } from '../protocol/names.ts';
import { Adaptations } from '../providers/adaptations.ts';
import { connect } from '../providers/connect.ts';
import { discoverModel } from '../providers/list-models.ts';
import type { Model } from '../providers/model.ts';
import { SCRIPT_API, scriptedModel } from '../providers/scripted.ts';

/** A model, with the settings by which it is reached and what its service has taught Tarn. */
interface Connection {
  model: Model;
  settings: Settings;
  adaptations: Adaptations;
}

/** A server that has no default model is asked which one it has. */
async function withKnownModel(settings: Settings): Promise<Settings> {
  const { endpoint, layers, env } = settings;
  if (endpoint.model) return settings;
  const model = await discoverModel(endpoint);
  return { ...settings, endpoint: withModel(endpoint.provider, model, layers, env).endpoint };
}

function requirePrice({ maxCost, endpoint }: Settings): void {
  if (!maxCost || endpoint.info.price || endpoint.row.reportsCost) return;
  throw new UsageError(
    `--max-cost needs a price, and none is known for ${endpoint.model}. Give one under "model_info" in the configuration.`,
  );
}

/** The model that a session talks to, which the user can switch. */
export class CurrentModel {
  readonly #options: AgentOptions;
  readonly #keys: KnownKeys;
  readonly #notify: (text: string) => void;
  readonly #firstProvider: string;
  /** For each model that the session has used, so that no refusal has to be repeated. */
  readonly #adaptations = new Map<string, Adaptations>();
  #connection: Connection;
  #chosenEffort: Effort | undefined;
  #onLearned: (() => void) | undefined;

  /** `notify` tells the user when Tarn adapts to a service. */
  static async open(
    settings: Settings,
    options: AgentOptions,
    keys: KnownKeys,
    notify: (text: string) => void,
  ): Promise<CurrentModel> {
    const current = new CurrentModel(settings, options, keys, notify);
    if (!options.script) await current.#connect(settings);
    return current;
  }

  private constructor(settings: Settings, options: AgentOptions, keys: KnownKeys, notify: (text: string) => void) {
    this.#options = options;
    this.#keys = keys;
    this.#notify = notify;
    this.#firstProvider = settings.endpoint.provider;
    this.#chosenEffort = options.effort;
    // Without a script, `open` replaces this with the real model.
    this.#connection = { model: scriptedModel(options.script ?? []), settings, adaptations: new Adaptations() };
  }

  /** Calls `listener` when the service's answers change what `describe` gives. */
  whenLearned(listener: () => void): void {
    this.#onLearned = listener;
  }

  get model(): Model {
    return this.#connection.model;
  }

  /** The settings as they were when this model was chosen. */
  get settings(): Settings {
    return this.#connection.settings;
  }

  /** The effort that the user chose for this session. Each model gets the nearest level that it accepts. */
  get chosenEffort(): Effort | undefined {
    return this.#chosenEffort;
  }

  /** Set if the catalogue lists this provider's models, and this is not among them. */
  get spellingWarning(): string | undefined {
    const { provider, model, info, row } = this.settings.endpoint;
    const isListed = Boolean(info.context_window) || row.namesDeployments || !Object.keys(catalogOf(provider)).length;
    return isListed ? undefined : `Tarn's catalogue has no ${model} for ${provider}. Check the spelling.`;
  }

  get warnings(): string[] {
    const { endpoint, toolFormat } = this.settings;
    const { info } = this.#connection.adaptations.fitEndpoint(endpoint);
    if (info.tools !== false || toolFormat !== 'native') return [];
    return [`The server says that ${endpoint.model} cannot call tools. Use --tool-format react.`];
  }

  get #isScripted(): boolean {
    return this.model.api === SCRIPT_API;
  }

  describe(): Pick<SessionInfo, 'provider' | 'model' | 'contextWindow' | 'effort' | 'efforts'> {
    const { provider, model } = this.model;
    const { info, effort } = this.#connection.adaptations.fitEndpoint(this.settings.endpoint);
    const reasoning = this.#isScripted ? { efforts: [] } : { effort, efforts: effortsOf(info) };
    return { provider, model, contextWindow: info.context_window, ...reasoning };
  }

  /** The session's options, as they would be for another model. */
  optionsFor(provider: string, model: string | undefined): AgentOptions {
    // An address or key from a flag belongs to the provider that it was given for.
    const withoutFlags =
      canonicalName(provider) === this.#firstProvider ? {} : { baseUrl: undefined, apiKey: undefined };
    return { ...this.#options, ...withoutFlags, provider, model, effort: this.#chosenEffort };
  }

  async switchTo(provider: string, model: string | undefined): Promise<void> {
    const settings = await loadSettings(this.optionsFor(provider, model));
    this.#keys.add(settings.secrets);
    await this.#connect(settings);
  }

  /**
   * Another model of the provider in use, for a subagent. `wanted` is its name, or a family's such as `haiku`.
   * Undefined, with a notice, if the provider is not known to have it.
   */
  async otherModel(wanted: string, subagent: string): Promise<Model | undefined> {
    const { provider, model: current } = this.model;
    const isMeant = (id: string) => id === wanted || id.split(/[-/]/).includes(wanted.toLowerCase());
    if (this.#isScripted || isMeant(current)) return undefined;
    const { layers, env } = this.settings;
    const configured = layers.flatMap(({ config }) => Object.keys(config.model_info ?? {}));
    const byVersion = new Intl.Collator('en', { numeric: true }).compare;
    const newest = [...Object.keys(catalogOf(provider)), ...configured].filter(isMeant).sort(byVersion).at(-1);
    if (!newest) {
      this.#notify(
        `The subagent ${subagent} asks for ${wanted}, which ${provider} is not known to have. It uses ${current}.`,
      );
      return undefined;
    }
    const { model } = await this.#connectionTo({ ...this.settings, ...withModel(provider, newest, layers, env) });
    return model;
  }

  async setEffort(effort: Effort): Promise<void> {
    const { model, efforts } = this.describe();
    if (!efforts.length) throw new UsageError(`${model} has no effort to set.`);
    const { settings } = this;
    const fitted = nearestEffort(effort, efforts);
    await this.#connect({ ...settings, endpoint: { ...settings.endpoint, effort: fitted } });
    this.#chosenEffort = effort;
    if (fitted !== effort) this.#notify(`${model} has no effort "${effort}", so Tarn uses ${fitted}.`);
  }

  /** If this fails, the model in use stays. */
  async #connect(given: Settings): Promise<void> {
    this.#connection = await this.#connectionTo(given);
  }

  async #connectionTo(given: Settings): Promise<Connection> {
    if (given.problem) throw given.problem;
    const settings = await withKnownModel(given);
    requirePrice(settings);
    const { endpoint, toolFormat } = settings;
    const adaptations = this.#adaptations.get(authorOf(endpoint)) ?? new Adaptations(() => this.#onLearned?.());
    this.#adaptations.set(authorOf(endpoint), adaptations);
    const native = await connect(endpoint, { adaptations, notify: this.#notify, frameMs: this.#options.frameMs });
    const model = toolFormat === 'native' ? native : (await import('../providers/react.ts')).reactModel(native);
    return { model, settings, adaptations };
  }
}
