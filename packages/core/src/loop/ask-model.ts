import { clip } from '../base/wording.ts';
import type { History, Message } from '../journal/fold-history.ts';
import { messageOf } from '../protocol/failure.ts';
import type { Block } from '../protocol/index.ts';
import { ProviderError } from '../providers/errors.ts';
import type { Model, OnDelta, Reply } from '../providers/model.ts';
import { findTool } from '../tools/profiles.ts';
import { withRetries } from './retry.ts';
import type { Turn } from './turn.ts';

const COMPACTIONS = 3;
const IMAGE_BYTES = 20 * 2 ** 20;
const DISCARDED_CHARS = 1000;
/** An id goes into journals and onto screens, so an odd one is replaced. Some gateways pack base64 into theirs. */
const PLAIN_ID = /^(?!.*\.\.)\w[\w.:|+/=-]{0,8191}$/;
/** Kimi's ids, such as `functions.bash:0`, end in a count. It stops calling tools if it sees another form. */
const COUNTED_ID = /^(.{1,56}:)\d+$/;

/** The model's own id for a call, unless that is unfit or the session already has it. */
function uniqueId(given: string, taken: Set<string>): string {
  const isPlain = PLAIN_ID.test(given);
  if (isPlain && !taken.has(given)) return given;
  const prefix = (isPlain && COUNTED_ID.exec(given)?.[1]) || 'call_';
  let count = taken.size + 1;
  while (taken.has(prefix + count)) count++;
  return prefix + count;
}

/** Gives each call a session-wide id, and a name that any provider accepts. */
function normalized(blocks: Block[], { history, tools }: Turn): Block[] {
  return blocks.map((block) => {
    if (block.type !== 'call') return block;
    const id = uniqueId(block.id, history.callIds);
    history.callIds.add(id);
    const acceptable = block.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
    return { ...block, id, name: findTool(tools, block.name)?.name ?? acceptable };
  });
}

const imagesIn = (message: Message) => (message.role === 'assistant' ? [] : (message.images ?? []));
const hasImages = (messages: Message[]) => messages.some((message) => imagesIn(message).length > 0);
/** Where the messages start that the model has not seen yet. */
const firstUnanswered = (messages: Message[]) => messages.findLastIndex(({ role }) => role === 'assistant') + 1;

/** The earlier content that a provider's refusal is about, if leaving it out could help. */
function offendingContent({ kind, facts }: ProviderError, { messages }: History): 'images' | 'reasoning' | undefined {
  const { blames = [] } = facts;
  if (blames.includes('images') && hasImages(messages)) return 'images';
  // Whatever the service says, a new image is the likeliest reason why it refuses what it accepted before.
  if (kind === 'invalid' && hasImages(messages.slice(firstUnanswered(messages)))) return 'images';
  const replaysReasoning = messages.some(
    (message) => message.role === 'assistant' && message.blocks.some((block) => block.raw),
  );
  return blames.includes('reasoning') && replaysReasoning ? 'reasoning' : undefined;
}

const compact: typeof import('./compact.ts').compact = async (...args) =>
  (await import('./compact.ts')).compact(...args);

/** Every request carries all its images again, and providers refuse one of over about 30 MB. */
function dropOldImages({ history: { messages }, record }: Turn): void {
  if (!hasImages(messages)) return;
  const bytes = messages.flatMap(imagesIn).reduce((sum, image) => sum + image.base64.length, 0);
  const answered = firstUnanswered(messages);
  if (bytes <= IMAGE_BYTES || !hasImages(messages.slice(0, answered))) return;
  const keep = messages.length - answered;
  record({ type: 'withdrawal', content: 'images', reason: 'Together they are over 20 MB.', keep });
}

/** Near the limit, a compaction that fails is no reason to stop: the request may still fit. */
async function makeRoom(turn: Turn): Promise<void> {
  const { gauge, history, model, context } = turn;
  const chars = gauge.chars(history);
  const room = gauge.room(model);
  if (chars <= Math.max(room, gauge.retryAt)) return;
  let compacted = false;
  try {
    compacted = await compact(turn, room);
  } catch (error) {
    const text = `The conversation could not be compacted. ${messageOf(error)}`;
    if (!context.signal.aborted) turn.emit({ type: 'notice', text });
  }
  gauge.retryAt = compacted || context.signal.aborted ? 0 : 1.1 * chars;
}

function badCallCorrection({ message, facts }: ProviderError): string {
  const written = facts.discarded ? `\nYou wrote: ${clip(facts.discarded, DISCARDED_CHARS)}` : '';
  return `Your last reply held a tool call that was not valid, so nothing ran. ${message}${written}\nTry again, with one of your tools and arguments that fit its schema.`;
}

async function requestReply(turn: Turn): Promise<Reply | undefined> {
  const { model, history, sessionId, context } = turn;
  let isStreaming = true;
  const begun = new Set<Parameters<OnDelta>[0]>();
  const onDelta: OnDelta = (kind, text, chars = 0) => {
    if (kind === 'text' && !begun.has(kind)) turn.expectAnswer?.(() => isStreaming && !begun.has('call_start'));
    begun.add(kind);
    if (kind === 'call_start') turn.expectCall?.(text, () => isStreaming);
    else if (kind === 'call') turn.emit({ type: 'call_progress', name: text, chars });
    else turn.emit({ type: `${kind}_delta`, text });
  };
  const reply = withRetries(turn, (lastFailure) => {
    if (lastFailure?.kind === 'bad_call') {
      turn.record({ type: 'user', origin: 'tarn', text: badCallCorrection(lastFailure) });
    }
    const { system, tools, messages } = history;
    return model.ask({ sessionId, system, tools, messages }, onDelta, context.signal);
  });
  try {
    return await reply;
  } finally {
    isStreaming = false;
  }
}

const hasNotBegun = ({ stop, usage, blocks }: Reply) =>
  stop === 'interrupted' && !usage.input && !blocks.some((block) => block.type !== 'call' && block.text);

/** One reply. Undefined if the turn was interrupted before any of it arrived. */
export async function askModel(turn: Turn): Promise<(Reply & Pick<Model, 'provider' | 'model' | 'api'>) | undefined> {
  const { history, context, gauge } = turn;
  const { provider, model, api } = turn.model;
  dropOldImages(turn);
  await makeRoom(turn);
  let compactions = 0;
  while (!context.signal.aborted) {
    try {
      const reply = await requestReply(turn);
      if (!reply || hasNotBegun(reply)) return undefined;
      gauge.calibrate(history, reply.usage);
      return { provider, model, api, ...reply, blocks: normalized(reply.blocks, turn) };
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      const content = offendingContent(error, history);
      if (content) {
        turn.record({ type: 'withdrawal', content, reason: error.message });
        continue;
      }
      if (error.kind !== 'overflow' || compactions === COMPACTIONS) throw error;
      compactions++;
      const room = Math.min(gauge.room(turn.model), gauge.chars(history));
      if (!(await compact(turn, room))) throw error;
    }
  }
  return undefined;
}
