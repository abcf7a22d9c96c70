import type { Effort } from '../protocol/names.ts';
import { DEFAULT_EFFORT, effortsOf, nearestEffort } from './effort.ts';
import type { Endpoint } from './endpoint-type.ts';
import { FLAG } from './ledger.ts';
import type { ProviderSettings } from './provider-settings.ts';

/** Enough for a large file in one call. A model's whole limit would be reserved against credit and rate limits. */
const USUAL_MAX_TOKENS = 32_000;
/** The Messages API requires a limit, even for a model that Tarn does not know. */
const REQUIRED_MAX_TOKENS = 16_384;
/** The most of a context window that is set aside for the reply. */
export const REPLY_SHARE = 0.25;

const UNUSED_SETTINGS = {
  api_version: "Azure's v1 API has no versions",
  candidate_count: 'Tarn asks for one reply',
  supports_tool_calling: 'Tarn always offers tools',
  parallel_tool_calls: 'Tarn itself decides which calls run together',
};

type Target = Pick<Endpoint, 'api' | 'model' | 'info' | 'apiKey'>;

/** The request parameters from the configuration, fitted to what the model is known to accept. */
export function fitParameters(
  settings: ProviderSettings,
  target: Target,
): Pick<Endpoint, 'maxTokens' | 'effort' | 'body'> {
  for (const [key, reason] of Object.entries(UNUSED_SETTINGS)) takeUnless(settings, key, reason);
  return {
    effort: takeEffort(settings, target),
    maxTokens: takeMaxTokens(settings, target),
    body: { ...takeSampling(settings, target), ...settings.take('extra_body') },
  };
}

/** A setting's value, or nothing if there is a reason to drop it. */
function takeUnless(settings: ProviderSettings, key: string, reasonToDrop: string | undefined): unknown {
  const value = settings.take(key);
  if (value === undefined || !reasonToDrop) return value;
  settings.amend(key, undefined, reasonToDrop);
  return undefined;
}

function usualMaxTokens({ api, info }: Target): number | undefined {
  if (!info.max_output) return api === 'anthropic' ? REQUIRED_MAX_TOKENS : undefined;
  const share = Math.floor(REPLY_SHARE * (info.context_window ?? Number.POSITIVE_INFINITY));
  return Math.min(info.max_output, USUAL_MAX_TOKENS, share);
}

function takeMaxTokens(settings: ProviderSettings, target: Target): number | undefined {
  const given = settings.find('max_completion_tokens') ?? settings.find('max_tokens');
  const maxTokens = settings.note('max_tokens', given, usualMaxTokens(target));
  const limit = target.info.max_output;
  if (!limit || !maxTokens || maxTokens <= limit) return maxTokens;
  settings.amend('max_tokens', limit, `the most that ${target.model} can write`);
  return limit;
}

function reasonsByDefault({ row }: ProviderSettings, { api, info, apiKey }: Target): boolean {
  // A Messages server that needs no key is a proxy for other models, and some switch models when asked to think.
  if (api === 'anthropic' && !apiKey) return false;
  if (info.efforts) return true;
  // A Chat Completions server that reasons does so unasked, and each has its own words for the levels.
  if (api === 'chat') return false;
  return Boolean(info.reasoning ?? row.newModelsReason);
}

function takeEffort(settings: ProviderSettings, target: Target): Effort | undefined {
  const accepted = effortsOf(target.info);
  const usual = reasonsByDefault(settings, target) ? nearestEffort(DEFAULT_EFFORT, accepted) : undefined;
  const wanted = settings.take('reasoning_effort', usual);
  if (!wanted || accepted.includes(wanted)) return wanted;
  const fitted = nearestEffort(wanted, accepted);
  // A level in a file is meant for many models, so only one from a flag is worth a warning.
  const warn = settings.find('reasoning_effort')?.layer.source === FLAG;
  settings.amend('reasoning_effort', fitted, `${target.model} has no effort "${wanted}"`, { warn });
  return fitted;
}

function takeSampling(settings: ProviderSettings, { api, model, info }: Target): Record<string, unknown> {
  const refused = info.sampling === false ? `${model} refuses sampling settings` : undefined;
  const chatOnly = api === 'chat' ? undefined : 'this API has no such setting';
  const acceptsTopK = settings.row.keyless && settings.find('top_k')?.value;
  return {
    temperature: takeUnless(settings, 'temperature', refused),
    top_p: takeUnless(settings, 'top_p', refused),
    top_k: takeUnless(settings, 'top_k', refused ?? chatOnly ?? (acceptsTopK ? undefined : 'few services accept it')),
    stop: takeUnless(settings, 'stop_sequences', refused ?? chatOnly),
  };
}
