import type { ModelInfo } from '../config/catalog.ts';
import { nearestEffort } from '../config/effort.ts';
import type { Endpoint } from '../config/endpoint-type.ts';
import { REPLY_SHARE } from '../config/parameters.ts';
import { STRICT_CALL_ID } from '../config/services.ts';
import type { Effort } from '../protocol/names.ts';
import type { FailureFacts } from './errors.ts';
import { hasField, nameOf, withoutField } from './optional-fields.ts';

/** With less room than this, a reply is of no use. */
const LEAST_OUTPUT = 512;
const EFFORT_PATHS = [
  'reasoning',
  'reasoning.effort',
  'reasoning_effort',
  'extra_body.google.thinking_config.thinking_level',
  'output_config.effort',
];

/** The levels that nearly every model with efforts has. */
const COMMON_EFFORTS: Effort[] = ['low', 'medium', 'high'];

const lower = (a: number | undefined, b: number | undefined) => (a && b ? Math.min(a, b) : (a ?? b));

/** A request that was refused. */
export interface Attempt {
  endpoint: Endpoint;
  body: object;
  /** The paths of the fields that a request can do without. */
  optionalFields: string[];
}

/** The room that a refusal shows to be left for the reply, if it says how large the request was. 0 if too little. */
export function roomForReply({ tokenLimit, tokensRequested }: FailureFacts, { maxTokens = 0 }: Endpoint) {
  if (!tokenLimit || !tokensRequested) return undefined;
  const room = tokenLimit - (tokensRequested - maxTokens);
  return room >= LEAST_OUTPUT ? room : 0;
}

/** What a session has learned about one model from the service itself, above all from its refusals. */
export class Adaptations {
  /** Goes up whenever the same history may have to be sent in another form. */
  revision = 0;
  /** Facts that the service has reported or implied. They fill gaps in the configuration and the catalogue. */
  #reported: ModelInfo = {};
  #tokenLimit: number | undefined;
  #outputLimit: number | undefined;
  #efforts: Effort[] | undefined;
  #needsStrictIds = false;
  readonly #refusedPaths = new Set<string>();
  readonly #onChange: (() => void) | undefined;

  /** `onChange` is called when the model's context window or effort turns out to be another. */
  constructor(onChange?: () => void) {
    this.#onChange = onChange;
  }

  report(info: ModelInfo): void {
    const isNewWindow = info.context_window !== this.#reported.context_window;
    if (info.vision !== this.#reported.vision) this.revision++;
    this.#reported = info;
    if (isNewWindow) this.#onChange?.();
  }

  /** The endpoint as the service has shown it to be. */
  fitEndpoint(configured: Endpoint): Endpoint {
    const endpoint = { ...configured, info: { ...this.#reported, ...configured.info } };
    endpoint.info.context_window = lower(endpoint.info.context_window, this.#tokenLimit);
    endpoint.maxTokens = lower(endpoint.maxTokens, this.#outputLimit);
    if (this.#efforts) {
      endpoint.info.efforts = this.#efforts;
      endpoint.effort &&= nearestEffort(endpoint.effort, this.#efforts);
    }
    if (this.#needsStrictIds) endpoint.row = { ...endpoint.row, callIdPattern: STRICT_CALL_ID };
    if (this.#refusedPaths.has(endpoint.maxTokensField)) {
      endpoint.maxTokensField = endpoint.maxTokensField === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens';
    }
    return endpoint;
  }

  /** A request body without the fields that the service has refused. */
  fitBody<Body extends object>(body: Body): Body {
    return [...this.#refusedPaths].reduce<object>(withoutField, body) as Body;
  }

  /** Takes in a refusal. Says what has changed, if the next request will differ from the one that was refused. */
  learn(facts: FailureFacts, attempt: Attempt): string | undefined {
    if (facts.tokenLimit) return this.#learnTokenLimit(facts.tokenLimit, facts, attempt.endpoint);
    if (facts.blames?.includes('call_ids') && !this.#needsStrictIds) {
      this.#needsStrictIds = true;
      this.revision++;
      return 'sends plain ids for tool calls';
    }
    const change = facts.outputLimit && this.#learnOutputLimit(facts.outputLimit, attempt.endpoint);
    return change || this.#learnField(facts, attempt);
  }

  #learnTokenLimit(limit: number, facts: FailureFacts, endpoint: Endpoint): string | undefined {
    this.#tokenLimit = limit;
    this.#onChange?.();
    // With no limit in the request, only an allowance counts a reply that has not been written.
    if (!endpoint.maxTokens && !facts.overAllowance) return undefined;
    const change = this.#learnOutputLimit(Math.floor(REPLY_SHARE * limit), endpoint);
    return change && `${change}, and keeps the conversation within ${limit}`;
  }

  #learnOutputLimit(limit: number, { maxTokens = Number.POSITIVE_INFINITY }: Endpoint): string | undefined {
    if (limit >= maxTokens || limit < LEAST_OUTPUT) return undefined;
    this.#outputLimit = limit;
    return `asks for replies of at most ${limit} tokens`;
  }

  /** One other level is tried, if any is likely to work. After that, the model gets no effort at all. */
  #learnEfforts(named: Effort[] | undefined, effort: Effort): string {
    const likely = named ?? (COMMON_EFFORTS.includes(effort) ? [] : COMMON_EFFORTS);
    const others = this.#efforts ? [] : likely.filter((level) => level !== effort);
    const fitted = nearestEffort(effort, others);
    this.#efforts = fitted ? others : [];
    this.#onChange?.();
    return fitted ? `uses effort ${fitted}` : 'asks for no effort';
  }

  #learnField({ fields = [], efforts }: FailureFacts, { endpoint, body, optionalFields }: Attempt): string | undefined {
    const sent = optionalFields.filter((path) => hasField(body, path));
    const field = fields.find((name) => sent.some((path) => nameOf(path) === name));
    if (!field) return undefined;

    // Of two fields with one name, the second goes only if leaving out the first does not help.
    const path = sent.find((candidate) => nameOf(candidate) === field) ?? field;
    if (endpoint.effort && EFFORT_PATHS.includes(path)) return this.#learnEfforts(efforts, endpoint.effort);
    this.#refusedPaths.add(path);
    this.revision++;
    const { maxTokensField } = this.fitEndpoint(endpoint);
    if (maxTokensField !== endpoint.maxTokensField && !this.#refusedPaths.has(maxTokensField)) {
      return `sends ${maxTokensField} in its place`;
    }
    return `leaves out ${path.replaceAll('.*', '')}`;
  }
}
