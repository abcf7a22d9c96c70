// What a service refuses because of the account or the gateway, although the request is valid.
import type { Json, Reply } from '../script.ts';

export interface Account {
  /** The allowance that a request and the room for its reply must fit in, as on Groq's free tier. */
  tokensPerMinute?: number;
  /** An OpenAI organisation that may not have reasoning summaries. */
  unverified?: boolean;
  /** Top-level fields that this server does not know. */
  unknownFields?: string[];
}

/** The error with which this account's request is turned down, if it is. */
export function accountError(account: Account, body: Json, promptTokens: number): Reply | undefined {
  const { tokensPerMinute, unverified, unknownFields = [] } = account;
  const requested = promptTokens + (body.max_completion_tokens ?? body.max_tokens ?? body.max_output_tokens ?? 0);
  if (tokensPerMinute && requested > tokensPerMinute) {
    const message = `Request too large on tokens per minute (TPM): Limit ${tokensPerMinute}, Requested ${requested}.`;
    return { status: 413, error: { type: 'tokens', code: 'rate_limit_exceeded', message } };
  }
  if (unverified && body.reasoning?.summary) {
    const message = 'Your organization must be verified to generate reasoning summaries.';
    return { status: 400, error: { code: 'unsupported_value', param: 'reasoning.summary', message } };
  }
  const unknown = unknownFields.find((field) => field in body);
  return unknown ? { status: 400, error: { message: `Unknown parameter: '${unknown}'.` } } : undefined;
}
