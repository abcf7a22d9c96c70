import type { History, Message } from '../journal/fold-history.ts';
import type { Usage } from '../protocol/index.ts';
import { promptTokens } from '../protocol/totals.ts';
import type { Model } from '../providers/model.ts';

const IMAGE_CHARS = 5000;
const FRAMING_CHARS = 40;

export function charsIn(messages: Message[]): number {
  let chars = 0;
  for (const message of messages) {
    if (message.role !== 'assistant')
      chars += FRAMING_CHARS + message.text.length + IMAGE_CHARS * (message.images?.length ?? 0);
    else
      for (const block of message.blocks)
        chars += FRAMING_CHARS + (block.type === 'call' ? block.arguments : block.text).length;
  }
  return chars;
}

/** How full the context window is. Tokens are estimated from characters, at the rate that the provider last reported. */
export class ContextGauge {
  tokensPerChar = 0.3;
  /** A compaction that failed is not tried again until the conversation has this many characters. */
  retryAt = 0;
  /** For each model, the window that its refusals have named. */
  readonly #learned = new Map<string, number>();
  #fixed = { of: undefined as unknown, chars: 0 };

  chars(history: History, messages = history.messages): number {
    if (this.#fixed.of !== history.tools)
      this.#fixed = { of: history.tools, chars: history.system.length + JSON.stringify(history.tools).length };
    return this.#fixed.chars + charsIn(messages);
  }

  calibrate(history: History, usage: Usage): void {
    if (promptTokens(usage))
      this.tokensPerChar = Math.min(1.5, Math.max(0.2, promptTokens(usage) / this.chars(history)));
  }

  learn({ model }: Model, refusal: string): void {
    const window = /(?:tokens > |context (?:size|length|window)\D{0,12})(\d{4,})/i.exec(refusal)?.[1];
    if (window) this.#learned.set(model, Number(window));
  }

  /** The characters that a request may have, leaving room for the reply. */
  room({ model, contextWindow, maxTokens = 4096 }: Model): number {
    const window = this.#learned.get(model) ?? contextWindow ?? Number.POSITIVE_INFINITY;
    return (0.9 * (window - Math.min(maxTokens, window / 4))) / this.tokensPerChar;
  }
}
