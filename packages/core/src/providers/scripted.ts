import type { Block, ScriptedReply } from '../protocol/index.ts';
import { NO_TOTALS } from '../protocol/totals.ts';
import { ProviderError } from './errors.ts';
import type { Model } from './model.ts';

export const SCRIPT_API = 'script';

/** Plays fixed replies in order, whatever the tools return. */
export function scriptedModel(script: ScriptedReply[]): Model {
  const replies = script.values();
  return {
    provider: 'script',
    model: 'scripted',
    api: SCRIPT_API,
    maxRetries: 0,
    limits: () => ({}),
    async ask(_request, onDelta) {
      const { value } = replies.next();
      if (!value) throw new ProviderError('fatal', 'The scripted model has no more replies.');
      const { text = '', calls = [] } = value;
      if (text) onDelta('text', text);
      const blocks = calls.map(
        ({ name, input }): Block => ({ type: 'call', id: '', name, arguments: JSON.stringify(input) }),
      );
      return { blocks: [{ type: 'text', text }, ...blocks], stop: 'end', ...NO_TOTALS };
    },
  };
}
