import type { History } from '../journal/fold-history.ts';
import { messageOf } from '../protocol/failure.ts';
import type { Block } from '../protocol/index.ts';
import { ProviderError } from '../providers/errors.ts';
import type { Model, OnDelta, Reply } from '../providers/model.ts';
import { findTool } from '../tools/profiles.ts';
import { withRetries } from './retry.ts';
import type { Turn } from './turn.ts';

const COMPACTIONS = 3;
const IMAGE_BYTES = 20 * 2 ** 20;
/** What every provider accepts. */
const VALID_ID = /^[\w-]{1,40}$/;

/** Gives each call a name and a session-wide id that any provider accepts, so that history can move between them. */
function normalized(blocks: Block[], { history, tools }: Turn): Block[] {
  return blocks.map((block) => {
    if (block.type !== 'call') return block;
    let { id } = block;
    for (let n = history.callIds.size + 1; !VALID_ID.test(id) || history.callIds.has(id); n++) {
      id = `call_${n}`;
    }
    history.callIds.add(id);
    const name = findTool(tools, block.name)?.name ?? (block.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed');
    return { ...block, id, name };
  });
}

/** The earlier content that a provider's refusal is about, if leaving it out could help. */
function offendingContent(
  { kind, message, refused }: ProviderError,
  { messages }: History,
): 'images' | 'reasoning' | undefined {
  if (!refused) return undefined;
  const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  const suspects = /image|media|HTTP 413/i.test(message) ? messages : kind === 'invalid' ? unanswered : [];
  if (suspects.some((m) => m.role !== 'assistant' && m.images?.length)) return 'images';
  const replaysReasoning = messages.some((m) => m.role === 'assistant' && m.blocks.some((block) => block.raw));
  const aboutReasoning = /different conversation|signature|encrypted.content|required following item/i.test(message);
  return replaysReasoning && aboutReasoning ? 'reasoning' : undefined;
}

const compact: typeof import('./compact.ts').compact = async (...args) =>
  (await import('./compact.ts')).compact(...args);

/** Every request carries all its images again, and providers refuse one of over about 30 MB. */
function dropOldImages({ history: { messages }, record }: Turn): void {
  const sizes = messages.map((m) =>
    m.role === 'assistant' ? 0 : (m.images?.reduce((sum, image) => sum + image.base64.length, 0) ?? 0),
  );
  const unanswered = messages.findLastIndex(({ role }) => role === 'assistant') + 1;
  if (sizes.reduce((sum, size) => sum + size, 0) > IMAGE_BYTES && sizes.slice(0, unanswered).some(Boolean))
    record({
      type: 'withdrawal',
      content: 'images',
      reason: 'Together they are over 20 MB.',
      keep: messages.length - unanswered,
    });
}

/** Near the limit, a compaction that fails is no reason to stop: the request may still fit. */
async function makeRoom(turn: Turn): Promise<void> {
  const { gauge, history, model, context } = turn;
  const chars = gauge.chars(history);
  if (chars <= Math.max(gauge.room(model), gauge.retryAt)) return;
  const done = await compact(turn, gauge.room(model)).catch((error) => {
    if (!context.signal.aborted)
      turn.emit({ type: 'notice', text: `The conversation could not be compacted. ${messageOf(error)}` });
  });
  gauge.retryAt = done || context.signal.aborted ? 0 : 1.1 * chars;
}

/** One reply. Undefined if the turn was interrupted before any of it arrived. */
export async function askModel(turn: Turn): Promise<(Reply & Pick<Model, 'provider' | 'model' | 'api'>) | undefined> {
  const { model, history, sessionId, context, gauge } = turn;
  const onDelta: OnDelta = (kind, text, chars = 0) =>
    turn.emit(kind === 'call' ? { type: 'call_progress', name: text, chars } : { type: `${kind}_delta`, text });
  dropOldImages(turn);
  await makeRoom(turn);
  for (let compactions = 0; !context.signal.aborted; ) {
    try {
      const { system, tools, messages } = history;
      const reply = await withRetries(turn, () =>
        model.ask({ sessionId, system, tools, messages }, onDelta, context.signal),
      );
      if (
        !reply ||
        (reply.stop === 'interrupted' && !reply.usage.input && !reply.blocks.some((b) => 'text' in b && b.text))
      )
        break;
      gauge.calibrate(history, reply.usage);
      return {
        provider: model.provider,
        model: model.model,
        api: model.api,
        ...reply,
        blocks: normalized(reply.blocks, turn),
      };
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      const content = offendingContent(error, history);
      if (content) {
        turn.record({ type: 'withdrawal', content, reason: error.message });
        continue;
      }
      if (error.kind !== 'overflow' || ++compactions > COMPACTIONS) throw error;
      gauge.learn(model, error.message);
      if (!(await compact(turn, Math.min(gauge.room(model), gauge.chars(history))))) throw error;
    }
  }
  return undefined;
}
