import type { Field } from './endpoint.ts';
import type { Endpoint } from './endpoint-type.ts';
import type { Ledger } from './ledger.ts';

/** Enough for a large file in one call. A model's whole limit would be reserved against credit and rate limits. */
const MAX_TOKENS = 32_000;
const UNUSED = {
  api_version: "Azure's v1 API has no versions",
  candidate_count: 'Tarn asks for one reply',
  supports_tool_calling: 'Tarn always offers tools',
  parallel_tool_calls: 'Tarn itself decides which calls run together',
} as const;

type Target = Pick<Endpoint, 'row' | 'api' | 'model' | 'info'> & { name: string };

function refusesSampling({ api, model, info }: Target): string | undefined {
  if (api === 'anthropic' || /claude/i.test(model)) return 'Claude models refuse sampling settings';
  const reasons = (api === 'responses' && info.reasoning) || /^(openai\/)?(gpt-[5-9]|o\d)/.test(model);
  return reasons ? "OpenAI's reasoning models refuse sampling settings" : undefined;
}

/** The request parameters from the configuration, less what today's APIs would refuse. */
export function fitParameters(target: Target, field: Field, ledger: Ledger): Pick<Endpoint, 'maxTokens' | 'body'> {
  const { name, row, api, info } = target;
  const take = <K extends string>(key: K, dropBecause?: string) => {
    const value = ledger.take(`${name}.${key}`, field(key), undefined);
    if (value === undefined || !dropBecause) return value;
    return void ledger.amend(`${name}.${key}`, undefined, dropBecause);
  };
  for (const [key, reason] of Object.entries(UNUSED)) take(key, reason);

  const limit = info.max_output;
  const usual =
    row.maxTokens ?? (limit && Math.min(limit, MAX_TOKENS, Math.floor((info.context_window ?? Infinity) / 4)));
  let maxTokens = ledger.take(`${name}.max_tokens`, field('max_completion_tokens') ?? field('max_tokens'), usual);
  if (limit && maxTokens && maxTokens > limit) {
    maxTokens = limit;
    ledger.amend(`${name}.max_tokens`, limit, `the most that ${target.model} can write`);
  }

  const refusal = refusesSampling(target);
  const chatOnly = api === 'chat' ? undefined : 'this API has no such setting';
  const sampling = {
    temperature: take('temperature', refusal),
    top_p: take('top_p', refusal),
    top_k: take(
      'top_k',
      refusal ?? chatOnly ?? (row.keyless && field('top_k')?.value ? undefined : 'few services accept it'),
    ),
    stop: take('stop_sequences', refusal ?? chatOnly),
  };
  const body = { ...sampling, ...(take('extra_body') as object | undefined) };
  return { maxTokens, body };
}
