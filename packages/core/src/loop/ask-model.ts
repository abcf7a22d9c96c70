import type { History } from '../journal/fold-history.ts';
import type { Block } from '../protocol/index.ts';
import { ProviderError } from '../providers/errors.ts';
import type { Model, Reply } from '../providers/model.ts';
import { findTool } from '../tools/profiles.ts';
import { within } from '../within.ts';
import type { Turn } from './turn.ts';

const LONGEST_BACKOFF_MS = 30_000;
const LONGEST_WAIT_MS = 10 * 60_000;
const UNREACHABLE_RETRIES = 2;
/** What every provider accepts. */
const VALID_ID = /^[\w-]{1,40}$/;

/** Gives each call a name and a session-wide id that any provider accepts, so that history can move between them. */
function normalized(blocks: Block[], { history, tools }: Turn): Block[] {
  const fresh = new Set<string>();
  return blocks.map((block) => {
    if (block.type !== 'call') return block;
    let { id } = block;
    for (let n = history.callIds.size + 1; !VALID_ID.test(id) || history.callIds.has(id) || fresh.has(id); n++) {
      id = `call_${n}`;
    }
    fresh.add(id);
    const name = findTool(tools, block.name)?.name ?? (block.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed');
    return { ...block, id, name };
  });
}

/** The earlier content that a provider's refusal is about, if leaving it out could help. */
function offendingContent({ kind, message }: ProviderError, { messages }: History): 'images' | 'reasoning' | undefined {
  if (kind !== 'invalid' && kind !== 'overflow') return undefined;
  const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  const suspects = /image|media|HTTP 413/i.test(message) ? messages : unanswered;
  if (suspects.some((m) => m.role !== 'assistant' && m.images?.length)) return 'images';
  const replaysReasoning = messages.some((m) => m.role === 'assistant' && m.blocks.some((block) => block.raw));
  const aboutReasoning = /different conversation|signature|encrypted.content|required following item/i.test(message);
  return replaysReasoning && aboutReasoning ? 'reasoning' : undefined;
}

function delayBefore(attempt: number, maxRetries: number, error: ProviderError): number {
  if (attempt > maxRetries && attempt > 1) throw new Error(`Gave up after ${attempt} attempts. ${error.message}`);
  if (attempt > maxRetries) throw error;
  const backoff = Math.min(LONGEST_BACKOFF_MS, 500 * 2 ** (attempt - 1)) * (1 - Math.random() / 4);
  const delayMs = Math.ceil(error.retryAfterMs ?? backoff);
  if (delayMs <= LONGEST_WAIT_MS) return delayMs;
  throw new Error(`${error.message}\nThe provider asks for a wait of ${Math.round(delayMs / 60_000)} minutes.`);
}

/** One reply, retrying what can heal. Undefined if the turn was interrupted before any of it arrived. */
export async function askModel(turn: Turn): Promise<(Reply & Pick<Model, 'provider' | 'model' | 'api'>) | undefined> {
  const { model, history, sessionId, context } = turn;
  for (let attempt = 1; !context.signal.aborted; ) {
    try {
      const { system, tools, messages } = history;
      const reply = await model.ask(
        { sessionId, system, tools, messages },
        (kind, text) => turn.emit({ type: `${kind}_delta`, text }),
        context.signal,
      );
      const nothing =
        reply.stop === 'interrupted' && !reply.usage.input && !reply.blocks.some((b) => 'text' in b && b.text);
      const author = { provider: model.provider, model: model.model, api: model.api };
      return nothing ? undefined : { ...author, ...reply, blocks: normalized(reply.blocks, turn) };
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      const content = offendingContent(error, history);
      if (content) {
        turn.record({ type: 'withdrawal', content, reason: error.message });
        continue;
      }
      if (error.kind !== 'transient' && error.kind !== 'unreachable') throw error;
      const maxRetries = Math.min(model.maxRetries, error.kind === 'unreachable' ? UNREACHABLE_RETRIES : Infinity);
      const delayMs = delayBefore(attempt, maxRetries, error);
      turn.record({
        type: 'retry',
        attempt: attempt++,
        maxRetries,
        delayMs,
        reason: error.message.split('\n')[0] ?? '',
      });
      await within(delayMs, undefined, context.signal);
    }
  }
  return undefined;
}
