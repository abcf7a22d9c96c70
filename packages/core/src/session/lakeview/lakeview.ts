import { cheapestModel } from '../../config/catalog.ts';
import { withModel } from '../../config/endpoint.ts';
import type { Endpoint } from '../../config/endpoint-type.ts';
import { pick } from '../../config/layers.ts';
import { canonicalName } from '../../config/services.ts';
import type { Settings } from '../../config/settings.ts';
import { type Action, deriveSummary } from '../../journal/step-summary.ts';
import { textOf } from '../../protocol/blocks.ts';
import type { Durable, Entry, EventOf } from '../../protocol/index.ts';
import { connect } from '../../providers/connect.ts';
import { Refiner } from './refiner.ts';

/** The model that refines summaries, if there is to be one. */
function summaryEndpoint({ layers, env, endpoint: main, lakeview }: Settings): Endpoint | undefined {
  const named = pick(layers, (config) => config.lakeview_config)?.value;
  // A local server answers one request at a time, so these would hold up the agent.
  if (!lakeview || (!named && (main.row.keyless || !main.apiKey))) return undefined;
  const name = canonicalName(named?.model_provider ?? main.provider);
  const model = named?.model_name ?? cheapestModel(name);
  const { endpoint, problem } = withModel(name, model, layers, env, { max_tokens: 2000 });
  // Rewording needs no thought, so it gets the lowest effort that the model is known to accept.
  const effort = endpoint.info.efforts?.[0];
  return problem || !endpoint.model ? undefined : { ...endpoint, effort, timeoutMs: 60_000 };
}

/** Gives each step a summary at once, and has a model refine it if the host wants that. */
export class Lakeview {
  readonly #record: (event: Durable) => void;
  #refiner: Refiner | undefined;
  #goal = '';
  #fixed = false;

  constructor(record: (event: Durable) => void) {
    this.#record = record;
  }

  refineWith(settings: Settings): void {
    this.stop();
    const endpoint = summaryEndpoint(settings);
    this.#refiner = endpoint && new Refiner(() => connect(endpoint), this.#record);
  }

  beginTurn(goal: string): void {
    this.#goal = goal;
    this.#fixed = false;
  }

  summarize(reply: Entry & EventOf<'reply'>, actions: Action[]): void {
    const summary = deriveSummary(textOf(reply.blocks), actions, this.#fixed);
    this.#fixed ||= summary.tags.includes('WRITE_FIX');
    this.#record({ type: 'summary', replyId: reply.id, refined: false, ...summary });
    // A plain answer to a question is not worth paying to summarise.
    if (actions.length || reply.step > 1) this.#refiner?.add(reply.id, reply, summary.tags, this.#goal);
  }

  stop(): void {
    this.#refiner?.stop();
  }
}
