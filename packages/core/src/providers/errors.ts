import { clip } from '../base/wording.ts';
import { messageOf } from '../protocol/failure.ts';

export type FailureKind =
  /** Worth retrying. */
  | 'transient'
  /** Nothing answers at the address: worth a quick retry, but more likely a wrong address. */
  | 'unreachable'
  | 'auth'
  | 'model'
  | 'route'
  | 'overflow'
  /** The request itself was refused. */
  | 'invalid'
  | 'fatal';

export class ProviderError extends Error {
  kind: FailureKind;
  retryAfterMs?: number;
  /** The HTTP status, if there was one. */
  status?: number;

  constructor(kind: FailureKind, message: string, retryAfterMs?: number, status?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
    this.status = status;
  }

  /** Whether the request itself is at fault, so that sending it again will not help. */
  get refused(): boolean {
    return this.kind === 'invalid' || this.kind === 'overflow';
  }
}

const QUOTA = /insufficient_quota|spend_limit|usage_limit_exceeded|credit_balance|credit balance|billing_error/i;
const RATE_LIMIT = /rate.?limit|too many requests|per minute|slow_down/i;
const OVERFLOW =
  /prompt is too long|request_too_large|context.length.exceeded|exceeds? the (available )?context|maximum context length|longer than the (model's )?context length|greater than the context length|reduce the length of the messages|range of input length|input token count.*exceeds the maximum|exceed max message tokens|exceed_context_size/i;
const NO_MODEL =
  /model_not_found|model_decommissioned|DeploymentNotFound|"model: |not a valid model|(unknown|invalid) model|model\b.{0,80}(not found|not exist|decommissioned)|no endpoints found/i;
const TLS = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL|ERR_TLS|EPROTO/;

function kindOf(status: number | undefined, text: string): FailureKind {
  if (QUOTA.test(text) || status === 402) return 'fatal';
  if (status === 401 || status === 403 || /authentication_error|invalid_api_key|API_KEY_INVALID/.test(text))
    return 'auth';
  // A 413 for a per-minute limit means that this one request exceeds it, so waiting does not help.
  if (status === 429 || RATE_LIMIT.test(text)) return status === 413 ? 'fatal' : 'transient';
  if (OVERFLOW.test(text) || status === 413) return 'overflow';
  if (NO_MODEL.test(text)) return 'model';
  if (status === 404 || status === 405) return 'route';
  // llama.cpp answers 500 to images when the model has no vision.
  if (/image input is not supported/.test(text)) return 'invalid';
  if (status === undefined) return /invalid_request|invalid_prompt/.test(text) ? 'invalid' : 'transient';
  if (status === 408 || status === 409 || (status >= 500 && status !== 501)) return 'transient';
  return status === 400 || status === 422 ? 'invalid' : 'fatal';
}

/** Services nest their error in `error`, in an array, or not at all. */
function innermost(body: unknown): { message: string; code?: unknown } {
  if (typeof body !== 'object' || body === null) return { message: String(body) };
  const { 0: first, error, message, detail, code, metadata } = body as Record<string, unknown>;
  if (typeof message !== 'string') return innermost(first ?? error ?? detail ?? JSON.stringify(body));
  const upstream = (metadata as { raw?: unknown } | undefined)?.raw;
  return { message: typeof upstream === 'string' ? `${message}: ${upstream}` : message, code };
}

/** An error that the service reported, with an HTTP error status or inside a successful response. */
export function reportedError(body: unknown, httpStatus?: number, retryAfterMs?: number): ProviderError {
  const { message, code } = innermost(body);
  const status = httpStatus ?? (typeof code === 'number' && code >= 400 && code < 600 ? code : undefined);
  const text = clip(message.replace(/\s+/g, ' ').trim(), 600) || 'no details given';
  const kind = kindOf(status, JSON.stringify(body) ?? '');
  return new ProviderError(kind, status ? `HTTP ${status}: ${text}` : text, retryAfterMs, status);
}

export function connectionError(error: NodeJS.ErrnoException, host: string): ProviderError {
  const cause = error.code && !error.message.includes(error.code) ? `${error.message} ${error.code}` : error.message;
  const message = `The connection to ${host} failed: ${cause.trim()}.`;
  if (TLS.test(error.code ?? '')) {
    return new ProviderError('fatal', `${message} For a private CA, set NODE_EXTRA_CA_CERTS to its certificate file.`);
  }
  return new ProviderError(
    error.code === 'ECONNREFUSED' || error.code === 'ENOTFOUND' ? 'unreachable' : 'transient',
    message,
  );
}

/** Whatever an SDK threw while reading a stream. Both put an `error` event's payload in `error`. */
export function streamError(error: unknown): ProviderError {
  if (error instanceof ProviderError) return error;
  const payload = (error as { error?: unknown }).error;
  return payload
    ? reportedError(payload)
    : new ProviderError('transient', `The reply broke off: ${messageOf(error).replace(/\.$/, '')}.`);
}
