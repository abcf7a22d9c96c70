import { parseArguments } from '../protocol/blocks.ts';
import type { Call } from '../protocol/index.ts';

const checked = new WeakMap<Call, { input: object; json: string }>();

/** A past call's arguments. Servers refuse a history that holds broken ones, so those are replayed as `{}`. */
export function replayedArguments(call: Call): { input: object; json: string } {
  let known = checked.get(call);
  if (!known) {
    try {
      known = { input: parseArguments(call), json: call.arguments.trim() ? call.arguments : '{}' };
    } catch {
      known = { input: {}, json: '{}' };
    }
    checked.set(call, known);
  }
  return known;
}
