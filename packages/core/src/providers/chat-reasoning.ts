// Chat Completions has one field for reasoning effort, and several services have others of their own.

import { thinkingBudget } from '../config/effort.ts';
import type { Endpoint } from '../config/endpoint-type.ts';

/** Gemini shows its thoughts only if asked here, and refuses this together with `reasoning_effort`. */
function geminiFields({ effort, info }: Endpoint): object {
  if (info.reasoning === false) return {};
  if (effort === 'none') return { reasoning_effort: effort };
  const takesBudget = info.reasoning === 'budget';
  const amount = effort && (takesBudget ? { thinking_budget: thinkingBudget(effort) } : { thinking_level: effort });
  return { extra_body: { google: { thinking_config: { include_thoughts: true, ...amount } } } };
}

/** The request fields that ask for the endpoint's effort. */
export function reasoningFields(endpoint: Endpoint): object {
  const { effort, info, row } = endpoint;
  if (row.reasoningStyle === 'gemini') return geminiFields(endpoint);
  if (!effort) return {};
  const reasons = effort !== 'none';
  const isOnlyOnOrOff = info.efforts?.filter((level) => level !== 'none').length === 1;
  const level = reasons && !isOnlyOnOrOff ? { reasoning_effort: effort } : {};
  switch (row.reasoningStyle) {
    case 'openrouter':
      return { reasoning: { effort } };
    case 'together':
      return { reasoning: { enabled: reasons }, ...level };
    case 'alibaba':
      return { enable_thinking: reasons, ...level };
    case 'thinking':
      return reasons ? level : { thinking: { type: 'disabled' } };
    case undefined:
      return { reasoning_effort: effort };
  }
}
