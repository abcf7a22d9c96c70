// The one place where a service's wording is read. Everything else branches on the kind and the facts found here.
import { clip } from '../base/wording.ts';
import { EFFORTS, type Effort } from '../protocol/names.ts';
import { type FailureFacts, type FailureKind, ProviderError } from './errors.ts';

const MESSAGE_CHARS = 600;

const NO_CREDIT = [
  /insufficient[_ ](quota|balance|credits)|exceeded_current_quota/i,
  /spend(ing)?[_ ]limit|usage_limit_exceeded|credit[_ ]balance|billing_error/i,
];
/** The plan has no quota for this model, or today's is used up. */
const NO_QUOTA = [/\blimit: 0\b/, /"quotaId":"\w*PerDay/, /free-models-per-day/];
const LARGER_THAN_RATE_LIMIT = /request too large.*per (min|day)/i;
const RATE_LIMIT = /rate.?limit|too many requests|per minute|slow_down|throttl/i;
const BAD_KEY = /authentication_error|invalid_api_key|API_KEY_INVALID|incorrect API key|pass a valid API key/i;
const BAD_CALL = /tool_use_failed|output_parse_failed|error parsing tool call|failed to parse (generated )?tool call:/i;
const OVERFLOW = [
  /(prompt|input) (is )?too long|prompt exceeds max|request_too_large|body exceeds \d+ bytes/i,
  /context.?(length|window|size).?exceed|exceed\w*.{0,30}context.(length|window|size|limit)/i,
  /maximum (context|prompt|allowed input|model) length|(longer|greater) than the (model's )?context length/i,
  /(input|prompt) token count.*exceeds|(input|prompt|messages) (tokens? )?(have|has|is|length).{0,40}(exceeds|context size)/i,
  /exceed\w* (model token limit|max message tokens)|token limit exceeded|too.many.(input.|prompt.)?tokens/i,
  /input tokens exceed|total length of all messages is too long/i,
  /reduce the length of the messages|range of input length|inputs`? tokens \+ `?max_new_tokens/i,
];
const NO_MODEL_CODE = /model_not_found|model_decommissioned|DeploymentNotFound/;
const NO_MODEL = [
  /"model: |not a valid model|(unknown|invalid) model|no endpoints found/i,
  /model\b.{0,80}(not found|not exist|decommissioned)/i,
];
const NO_VISION = /image input is not supported|support image input/i;
const NO_TOOLS =
  /(not|that) support tool|(tool|function).call(ing|s)? (is|are) not supported|--enable-auto-tool-choice/i;
const ABOUT_IMAGES = /image|\bmedia|multimodal/i;
const ABOUT_REASONING = /different conversation|signature|encrypted.content|required (following|'reasoning') item/i;
const ABOUT_CALL_IDS = /(tool.?(call|use)\S*.id|call_id)\b.{0,120}(pattern|too long|length|must be a-z)/i;
const ABOUT_A_FIELD = [
  /unsupported|(not|n't) support|not (permitted|allowed|available|enabled)|forbidden|deprecated|must be (verified|one of)/i,
  /unknown|unrecognized|unexpected|invalid (value|param|temperature|top_p)|cannot both|found both|does not match any/i,
];

/** Each captures a number of tokens. */
const TOKEN_LIMIT = [
  /tokens > ([\d,]+)/,
  /\d \+ \d+ > ([\d,]+)/,
  /([\d,]+) maximum context length/i,
  /(?:context (?:size|length|window)|(?:prompt|input|model) length|token limit|tokens allowed)(?: is| of|:)? \(?([\d,]{4,})\)?(?![\d,]*\)? (?:tokens )?exceeds)/i,
  /(?:limit (?:is|of)|max limit of|must be <=) ([\d,]{4,})/i,
  /input length should be \[1, ?(\d+)\]/i,
];
const OUTPUT_FIELD = /max_(completion_|output_|new_)?tokens|maxOutputTokens/i;
const OUTPUT_LIMIT = [
  /tokens: \d+ > ([\d,]+)/,
  /can only afford ([\d,]+)/i,
  /(?:at most|less than or equal to|<=|(?:not|cannot) exceed|maximum (?:value )?(?:is|of)) `?([\d,]{3,})/i,
  /\[1, ?(\d+)\]/,
];

/** Fields that services name in prose. */
const FIELDS_IN_PROSE: [RegExp, string][] = [
  [/reasoning summar/i, 'summary'],
  [/encrypted content is not supported/i, 'include'],
  [/\beffort\b|reasoningEffort/i, 'effort'],
  [/\btemperature\b/i, 'temperature'],
  [/thinking level/i, 'thinking_level'],
  [/\bthinking\b/i, 'thinking'],
  [/support (thinking|reasoning)|reasoningEffort/i, 'reasoning_effort'],
];

const matches = (patterns: RegExp[], text: string) => patterns.some((pattern) => pattern.test(text));

function numberIn(text: string, patterns: RegExp[]): number | undefined {
  for (const pattern of patterns) {
    const number = Number(pattern.exec(text)?.[1]?.replaceAll(',', ''));
    if (number > 0) return number;
  }
  return undefined;
}

interface Report {
  message: string;
  code?: unknown;
  param?: unknown;
  failed_generation?: unknown;
}

/** Services nest their error in `error`, in an array, in a validator's `detail`, or not at all. */
function innermost(body: unknown): Report {
  if (typeof body !== 'object' || body === null) return { message: String(body) };
  const { 0: first, error, message, detail, metadata, loc, msg } = body as Record<string, unknown>;
  if (Array.isArray(loc) && typeof msg === 'string') return { message: `${loc.join('.')}: ${msg}` };
  if (typeof message !== 'string') return innermost(first ?? error ?? detail ?? message ?? JSON.stringify(body));
  // OpenRouter passes on the words of the service behind it.
  const upstream = (metadata as { raw?: unknown } | undefined)?.raw;
  return { ...body, message: typeof upstream === 'string' ? `${message}: ${upstream}` : message };
}

/** `text` is the whole body, since the telling code can be anywhere in it. */
function kindOf(status: number | undefined, text: string): FailureKind {
  if (BAD_CALL.test(text)) return 'bad_call';
  if (status === 402 || matches(NO_CREDIT, text) || matches(NO_QUOTA, text)) return 'fatal';
  if (NO_MODEL_CODE.test(text)) return 'model';
  if (status === 401 || status === 403 || BAD_KEY.test(text)) return 'auth';
  if (status === 429 || RATE_LIMIT.test(text)) return status === 413 ? 'fatal' : 'transient';
  if (status === 413 || matches(OVERFLOW, text)) return 'overflow';
  // llama.cpp reports these with 500, and OpenRouter with 404.
  if (NO_VISION.test(text) || NO_TOOLS.test(text)) return 'invalid';
  if (matches(NO_MODEL, text)) return 'model';
  if (status === 404 || status === 405) return 'route';
  if (status === undefined) return /invalid_request|invalid_prompt/.test(text) ? 'invalid' : 'transient';
  if (status === 408 || status === 409 || (status >= 500 && status !== 501)) return 'transient';
  return status === 400 || status === 422 ? 'invalid' : 'fatal';
}

/** Gemini gives the wait in its details, and OpenAI and Groq in the message of an error inside a stream. */
function waitIn(text: string): number | undefined {
  const wait = /(?:"retryDelay":"|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?(?:ms|h|m|s))+)/i.exec(text)?.[1];
  if (!wait) return undefined;
  const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  let total = 0;
  for (const [, amount, unit = ''] of wait.toLowerCase().matchAll(/([\d.]+) ?(ms|h|m|s)/g)) {
    total += Number(amount) * (unitMs[unit] ?? 0);
  }
  return Number.isFinite(total) ? total : undefined;
}

/** A plain word counts as a field's name only if it is quoted, stands in a path or is set off by a colon. */
function fieldsIn({ message, param }: Report): string[] {
  const paths = typeof param === 'string' ? [param] : [];
  if (matches(ABOUT_A_FIELD, message)) {
    const written = /(?<=['"`])[\w.[\]]+(?=\\?['"`])|\w+(?:[._]\w+)+|^\w+(?=:)|(?<=: )\w+$/g;
    paths.push(...(message.match(written) ?? []));
    paths.push(...FIELDS_IN_PROSE.filter(([pattern]) => pattern.test(message)).map(([, field]) => field));
  }
  // In `reasoning.summary`, the summary is the likelier culprit.
  return paths.flatMap((path) => path.split(/\W+/).reverse());
}

function effortsIn(message: string): Effort[] | undefined {
  const list = /(?:supported (?:levels|values)|one of|should be)(.*)/i.exec(message)?.[1] ?? '';
  const words = list.split(/\W+/);
  const efforts = EFFORTS.filter((level) => words.includes(level));
  return efforts.length ? efforts : undefined;
}

function refusalFacts(report: Report, status: number | undefined): FailureFacts {
  const { message, param } = report;
  const blames: FailureFacts['blames'] = [];
  if (status === 413 || ABOUT_IMAGES.test(message)) blames.push('images');
  if (ABOUT_CALL_IDS.test(message)) blames.push('call_ids');
  if (NO_TOOLS.test(message)) blames.push('tools');
  // Reasoning that is refused for its content is no sign that the field which holds it is unknown.
  const aboutReasoning = ABOUT_REASONING.test(message) && !/is not supported|is unsupported/.test(message);
  if (aboutReasoning) blames.push('reasoning');
  return {
    blames,
    fields: aboutReasoning ? [] : fieldsIn({ message, param }),
    efforts: effortsIn(message),
  };
}

/** For a request that is by itself larger than a rate limit, so that no wait would let it through. */
function allowanceError(message: string, words: string, status: number | undefined): ProviderError {
  const facts = { status, overAllowance: true };
  const limit = numberIn(words, [/Limit:? ([\d,]+)/]);
  const limitsOnlyOutput = /on output tokens per/i.test(words);
  if (!limit || limitsOnlyOutput) return new ProviderError('fatal', message, { ...facts, outputLimit: limit });
  const tokensRequested = numberIn(words, [/Requested:? ~?([\d,]+)/]);
  return new ProviderError('overflow', message, { ...facts, tokenLimit: limit, tokensRequested });
}

/** An error that the service reported, with an HTTP error status or inside a successful response. */
export function reportedError(body: unknown, httpStatus?: number, retryAfterMs?: number): ProviderError {
  const report = innermost(body);
  const { code, failed_generation: discarded } = report;
  const isStatus = typeof code === 'number' && code >= 400 && code < 600;
  const status = httpStatus ?? (isStatus ? code : undefined);
  // The bound keeps the patterns quick on an error that quotes the whole request.
  const words = clip(report.message, 4000).replace(/\s+/g, ' ').trim();
  const text = (JSON.stringify(body) ?? '').slice(0, 20_000);
  const shown = clip(words, MESSAGE_CHARS) || 'no details given';
  const message = status ? `HTTP ${status}: ${shown}` : shown;

  if (LARGER_THAN_RATE_LIMIT.test(words)) return allowanceError(message, words, status);

  const kind = kindOf(status, text);
  const facts: FailureFacts = { status };
  if (kind === 'transient') {
    facts.retryAfterMs = retryAfterMs ?? waitIn(text);
    facts.rateLimited = status === 429 || RATE_LIMIT.test(text);
  }
  if (kind === 'fatal') facts.overAllowance = matches(NO_QUOTA, text);
  if (kind === 'bad_call' && typeof discarded === 'string') facts.discarded = discarded;
  if (kind === 'overflow') facts.tokenLimit = numberIn(words, TOKEN_LIMIT);
  if (kind === 'overflow' || kind === 'invalid')
    Object.assign(facts, refusalFacts({ ...report, message: words }, status));
  if (kind !== 'overflow' && OUTPUT_FIELD.test(text)) facts.outputLimit = numberIn(words, OUTPUT_LIMIT);
  return new ProviderError(kind, message, facts);
}
