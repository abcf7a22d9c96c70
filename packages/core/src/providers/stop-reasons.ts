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

const BAD_CALL = /malformed_function_call|unexpected_tool_call/i;

/** Undefined for a reason that Tarn does not know. */
function meaningOf(reason: string): Stop | ProviderError | undefined {
  // Gemini adds details after a colon.
  const word = reason.replace(/:.*/s, '').trim().toLowerCase();
  for (const [stop, words] of Object.entries(REASONS)) {
    if (words.includes(word)) return stop as Stop;
  }
  if (WINDOW_FULL.includes(word))
    return new ProviderError('overflow', 'The context window filled up during the reply.');
  if (BAD_CALL.test(reason))
    return new ProviderError('bad_call', `The service could not read a tool call (${reason}).`);
  return SERVER_FAULTS.includes(word) ? new ProviderError('transient', cutShort(reason)) : undefined;
}

const cutShort = (reason: string) => `The reply stopped before it was complete (${reason || 'no reason given'}).`;

/**
 * What a service's reason for stopping means. Throws unless it is known to leave a usable reply. A gateway may call a
 * reply finished although the service behind it gave `upstreamReason`, which then counts if it is known to be worse.
 */
export function stopOf(reason: string, upstreamReason = ''): Stop {
  const upstream = meaningOf(upstreamReason);
  const meaning = upstream && upstream !== 'end' ? upstream : meaningOf(reason);
  if (typeof meaning === 'string') return meaning;
  throw meaning ?? new ProviderError('unfinished', cutShort(reason));
}
