import type { Endpoint } from '../config/endpoint-type.ts';
import type { Api } from '../config/services.ts';
import { authorOf, type Message, portable, withoutImages } from '../journal/fold-history.ts';
import type { Block } from '../protocol/index.ts';

const WIDELY_ACCEPTED_ID = /^[\w-]{1,40}$/;
/** What a wire format demands even of the model's own ids, which a translating proxy may not have heeded. */
const ID_RULES: Partial<Record<Api, RegExp>> = { anthropic: /^[\w-]{1,64}$/, responses: /^.{1,64}$/ };

/** Nine letters and digits, which the strictest service demands. */
const plainId = (number: number) => `call${number.toString(36).padStart(5, '0')}`;

const withoutPhase = (block: Block): Block => (block.type === 'text' ? { type: 'text', text: block.text } : block);

/**
 * Leaves out or rewrites what this model would refuse: another model's reasoning and call ids, and images if it has no
 * vision. A model gets its own ids back as it wrote them, since Kimi stops calling tools otherwise. `rewritten` holds the
 * new id of each call so far, and is added to, so that a history can be fitted a stretch at a time.
 */
export function fitHistory(endpoint: Endpoint, messages: Message[], rewritten: Map<string, string>): Message[] {
  const author = authorOf(endpoint);
  const { callIdPattern } = endpoint.row;
  const ownPattern = callIdPattern ?? ID_RULES[endpoint.api];
  const foreignPattern = callIdPattern ?? WIDELY_ACCEPTED_ID;

  function withAcceptedId(block: Block, pattern: RegExp | undefined): Block {
    if (block.type !== 'call' || !pattern || pattern.test(block.id)) return block;
    const id = rewritten.get(block.id) ?? plainId(rewritten.size);
    rewritten.set(block.id, id);
    return { ...block, id };
  }

  return messages.map((message) => {
    if (message.role === 'assistant') {
      const isOwn = message.author === author;
      const pattern = isOwn ? ownPattern : foreignPattern;
      const blocks = isOwn ? message.blocks : portable(message.blocks).map(withoutPhase);
      return { ...message, blocks: blocks.map((block) => withAcceptedId(block, pattern)) };
    }
    const seen = endpoint.info.vision === false ? withoutImages(message, 'this model reads only text') : message;
    if (seen.role !== 'tool') return seen;
    const callId = rewritten.get(seen.callId);
    return callId ? { ...seen, callId } : seen;
  });
}
