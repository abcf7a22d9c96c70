import { messageOf } from '../protocol/failure.ts';
import type { Usage } from '../protocol/index.ts';
import type { Effort } from '../protocol/names.ts';

export type FailureKind =
  /** Worth retrying. */
  | 'transient'
  /** Nothing answers at the address: worth a quick retry, but more likely a wrong address. */
  | 'unreachable'
  /** The reply stopped for a reason that Tarn does not know. Each retry costs a whole reply. */
  | 'unfinished'
  /** The service threw away a tool call that the model wrote badly. */
  | 'bad_call'
  | 'auth'
  | 'model'
  | 'route'
  | 'overflow'
  /** The request itself was refused. */
  | 'invalid'
  | 'fatal';

/** What a failure says beyond its kind. Only `read-error.ts` finds these in a service's words. */
export interface FailureFacts {
  /** The HTTP status, if there was one. */
  status?: number;
  retryAfterMs?: number;
  rateLimited?: boolean;
  /** Set if the account's limits rule the request out, however long Tarn waits. */
  overAllowance?: boolean;
  /** The parts of the request that a refusal seems to be about. */
  blames?: ('images' | 'reasoning' | 'tools' | 'call_ids')[];
  /** The names of the request fields that may have been refused, the likeliest first. */
  fields?: string[];
  /** The reasoning efforts that the model accepts. */
  efforts?: Effort[];
  /** The most tokens that a request and its reply may have together. */
  tokenLimit?: number;
  /** The tokens that this request and the room for its reply came to. */
  tokensRequested?: number;
  /** The most tokens that may be asked for in a reply. */
  outputLimit?: number;
  /** What the model wrote, if the service threw it away. */
  discarded?: string;
  /** What the failed request used, if the service said. */
  spent?: { usage: Usage; costUsd: number | null };
}

export class ProviderError extends Error {
  readonly kind: FailureKind;
  readonly facts: FailureFacts;

  constructor(kind: FailureKind, message: string, facts: FailureFacts = {}) {
    super(message);
    this.kind = kind;
    this.facts = facts;
  }

  /** Whether the request itself is at fault, so that sending it again will not help. */
  get refused(): boolean {
    return this.kind === 'invalid' || this.kind === 'overflow';
  }
}

const TLS_CODE = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL|ERR_TLS|EPROTO/;

export function connectionError(error: NodeJS.ErrnoException, host: string): ProviderError {
  const { code = '' } = error;
  const cause = error.message.includes(code) ? error.message : `${error.message} ${code}`;
  const message = `The connection to ${host} failed: ${cause.trim()}.`;
  if (TLS_CODE.test(code)) {
    return new ProviderError('fatal', `${message} For a private CA, set NODE_EXTRA_CA_CERTS to its certificate file.`);
  }
  const nobodyThere = code === 'ECONNREFUSED' || code === 'ENOTFOUND';
  return new ProviderError(nobodyThere ? 'unreachable' : 'transient', message);
}

export const brokenStream = (cause: unknown): ProviderError =>
  new ProviderError('transient', `The reply broke off: ${messageOf(cause).replace(/\.$/, '')}.`);

/** An error that a service sent inside a stream. It is held in `error`, as in what the SDKs throw. */
export class ErrorInStream extends Error {
  readonly error: unknown;

  constructor(error: unknown) {
    super('The service reported an error.');
    this.error = error;
  }
}
