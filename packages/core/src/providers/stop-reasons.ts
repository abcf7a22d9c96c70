import type { Stop } from '../protocol/index.ts';
import { ProviderError } from './errors.ts';

/** The words of every wire format, since gateways pass on those of the service behind them. */
const REASONS = {
  end: [
    'stop',
    'end',
    'end_turn',
    'stop_sequence',
    'eos',
    'eos_token',
    'completed',
    'tool_calls',
    'tool_use',
    'function_call',
  ],
  length: ['length', 'max_tokens', 'max_output_tokens'],
  pause: ['pause_turn'],
  refusal: [
    'refusal',
    'content_filter',
    'safety',
    'sensitive',
    'recitation',
    'prohibited_content',
    'blocklist',
    'spii',
  ],
} satisfies Partial<Record<Stop, string[]>>;

const WINDOW_FULL = ['model_context_window_exceeded', 'model_length'];
const SERVER_FAULTS = ['error', 'network_error', 'server_timeout', 'insufficient_system_resource'];

export const isBadCall = (reason: string): boolean => /malformed_function_call|unexpected_tool_call/i.test(reason);

/** What a service's reason for stopping means. Throws unless it is known to leave a usable reply. */
export function stopOf(reason: string): Stop {
  // Gemini adds details after a colon.
  const word = reason.replace(/:.*/s, '').trim().toLowerCase();
  for (const [stop, words] of Object.entries(REASONS)) {
    if (words.includes(word)) return stop as Stop;
  }
  if (WINDOW_FULL.includes(word)) throw new ProviderError('overflow', 'The context window filled up during the reply.');
  if (isBadCall(reason)) throw new ProviderError('bad_call', `The service could not read a tool call (${reason}).`);
  const kind = SERVER_FAULTS.includes(word) ? 'transient' : 'unfinished';
  throw new ProviderError(kind, `The reply stopped before it was complete (${reason || 'no reason given'}).`);
}
