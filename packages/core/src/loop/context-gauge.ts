import { REPLY_SHARE } from '../config/parameters.ts';
import type { History, Message } from '../journal/fold-history.ts';
import type { ToolSchema, Usage } from '../protocol/index.ts';
import { promptTokens } from '../protocol/totals.ts';
import type { Model } from '../providers/model.ts';

const IMAGE_CHARS = 5000;
const FRAMING_CHARS = 40;
/** What is set aside for a reply that has no limit of its own. */
const USUAL_REPLY_TOKENS = 4096;
/** The share of the room that is used, since the count of tokens is an estimate. */
const SAFE_SHARE = 0.9;

export function charsIn(messages: Message[]): number {
  let chars = 0;
  for (const message of messages) {
    if (message.role !== 'assistant') {
      chars += FRAMING_CHARS + message.text.length + IMAGE_CHARS * (message.images?.length ?? 0);
      continue;
    }
    for (const block of message.blocks) {
      chars += FRAMING_CHARS + (block.type === 'call' ? block.arguments : block.text).length;
    }
  }
  return chars;
}

/** How full the context window is. Tokens are estimated from characters, at the rate that the provider last reported. */
export class ContextGauge {
  tokensPerChar = 0.3;
  /** A compaction that failed is not tried again until the conversation has this many characters. */
  retryAt = 0;
  /** The size of the system prompt and these tools, which change together and seldom. */
  #prefix: { tools?: ToolSchema[]; chars: number } = { chars: 0 };

  chars({ system, tools, messages: current }: History, messages = current): number {
    if (this.#prefix.tools !== tools) this.#prefix = { tools, chars: system.length + JSON.stringify(tools).length };
    return this.#prefix.chars + charsIn(messages);
  }

  calibrate(history: History, usage: Usage): void {
    const tokens = promptTokens(usage);
    if (tokens) this.tokensPerChar = Math.min(1.5, Math.max(0.2, tokens / this.chars(history)));
  }

  /** The characters that a request may have, leaving room for the reply. */
  room(model: Model): number {
    const { contextWindow = Number.POSITIVE_INFINITY, maxTokens = USUAL_REPLY_TOKENS } = model.limits();
    const replyTokens = Math.min(maxTokens, REPLY_SHARE * contextWindow);
    return (SAFE_SHARE * (contextWindow - replyTokens)) / this.tokensPerChar;
  }
}
