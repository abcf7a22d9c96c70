import { clip } from '../base/wording.ts';
import { callsOf } from '../protocol/blocks.ts';
import type { Block, Call, Durable, EventOf, Image, Todo, ToolSchema } from '../protocol/index.ts';
import type { Mode, Profile } from '../protocol/names.ts';

export interface ToolMessage {
  role: 'tool';
  callId: string;
  text: string;
  isError?: boolean;
  images?: Image[];
}
export type Message =
  | { role: 'user'; text: string; images?: Image[] }
  | { role: 'assistant'; author: string; blocks: Block[] }
  | ToolMessage;

/** Whose private blocks these are: only the same model, reached the same way, takes them back. */
export const authorOf = (of: { provider: string; api: string; model: string }): string =>
  `${of.provider} ${of.api} ${of.model}`;

export const UNKNOWN_OUTCOME =
  'Tarn stopped before this call reported back, so its outcome is unknown. Check its effects before repeating it.';

const PLANNING =
  'You are in read-only mode, and can change nothing. If the request needs changes, investigate and end with a plan for them.';
const ACTING = 'Read-only mode is over: you can now make changes.';
const MASKED = '\n[Old output, removed to save space. Repeat the call if you need it.]';
const MASKED_CHARS = 60;
const CUT = '\n[Cut to fit the context window. Ask for less at a time.]';
const SUMMARY_FOLLOWS = 'The conversation so far has been replaced by this summary:';

/** Whether cutting a text to `length` would save more than the remark about it costs. */
const isWorthCutting = (text: string, length: number, remark: string) => text.length > length + remark.length + 1;

/** An old tool result keeps only its first words. */
function masked(message: Message): Message {
  if (message.role !== 'tool') return message;
  if (!message.images && !isWorthCutting(message.text, MASKED_CHARS, MASKED)) return message;
  return { ...message, images: undefined, text: clip(message.text, MASKED_CHARS) + MASKED };
}

function cutToFit(message: Message, limit: number): Message {
  if (message.role !== 'tool' || !isWorthCutting(message.text, limit, CUT)) return message;
  return { ...message, images: undefined, text: clip(message.text, limit) + CUT };
}

const isBlank = (block: Block) => block.type === 'text' && !block.text.trim();

/** Blocks that any model accepts. */
export const portable = (blocks: Block[]): Block[] =>
  blocks.flatMap(({ raw: _, ...block }) => (block.type === 'reasoning' || isBlank(block) ? [] : block));

export function withoutImages(message: Message, why: string): Message {
  if (message.role === 'assistant' || !message.images?.length) return message;
  return { ...message, images: undefined, text: `${message.text}\n[The image is not shown: ${why}.]` };
}

/**
 * The conversation as the model sees it, folded from journal entries. Whatever entries are missing or damaged, every
 * call has exactly one result, straight after its reply, and no message is blank.
 */
export class History {
  system = '';
  tools: ToolSchema[] = [];
  /** Nothing before the last reply may change in this list, since requests reuse its encoding. Replace the list instead. */
  messages: Message[] = [];
  profile: Profile | undefined;
  /** The mode that the model believes it is in. */
  mode: Mode = 'auto';
  /** The plan as the model last set it. */
  plan: Todo[] = [];
  readonly callIds: Set<string>;
  /** The latest prompt and what the user has added to it, which no compaction may reword. */
  #request: Message[] = [];
  /** Calls of the last reply that have no result yet, each with the message that stands in for it. */
  readonly #open = new Map<string, { call: Call; message: ToolMessage }>();

  /** The agents of one session share their `callIds`, so that no two calls have the same. */
  constructor(callIds = new Set<string>()) {
    this.callIds = callIds;
  }

  get openCalls(): Call[] {
    return [...this.#open.values()].map(({ call }) => call);
  }

  apply(event: Durable): void {
    switch (event.type) {
      case 'context':
        this.system = event.system;
        this.tools = event.tools;
        this.profile = event.profile;
        return this.#withdraw('reasoning');
      case 'user':
        return this.#addUser(event);
      case 'reply':
        return this.#addReply(event);
      case 'tool_result':
        this.plan = event.todos ?? this.plan;
        return this.#addResult(event);
      case 'withdrawal':
        return this.#withdraw(event.content, event.keep);
      case 'mode':
        return this.#changeMode(event.mode);
      case 'compaction':
        this.messages = this.compacted(event);
        return this.#withdraw('reasoning');
    }
  }

  /** The messages as a compaction would leave them. */
  compacted({ keep, limit, summary }: Pick<EventOf<'compaction'>, 'keep' | 'limit' | 'summary'>): Message[] {
    let firstKept = Math.max(0, this.messages.length - keep);
    // A result is never parted from its call.
    while (this.messages[firstKept]?.role === 'tool') firstKept--;
    const kept = this.messages.slice(firstKept).map((message) => cutToFit(message, limit));
    if (summary === undefined) return [...this.messages.slice(0, firstKept).map(masked), ...kept];
    const paragraphs = [SUMMARY_FOLLOWS, summary, ...(this.mode === 'read-only' ? [PLANNING] : [])];
    const request = this.#request.filter((message) => !kept.includes(message));
    return [...request, { role: 'user', text: paragraphs.join('\n\n') }, ...kept];
  }

  #addResult({ callId, text, isError, images }: EventOf<'tool_result'>): void {
    const standIn = this.#open.get(callId)?.message;
    if (!standIn) return;
    standIn.text = text.trim() ? text : '(no output)';
    standIn.isError = isError;
    standIn.images = images;
    this.#open.delete(callId);
  }

  /** The model hears only of going into read-only mode and of leaving it. */
  #changeMode(mode: Mode): void {
    const wasPlanning = this.mode === 'read-only';
    const isPlanning = mode === 'read-only';
    if (isPlanning !== wasPlanning) this.messages.push({ role: 'user', text: isPlanning ? PLANNING : ACTING });
    this.mode = mode;
  }

  #addUser({ text: typed, origin, images, attachments = [] }: EventOf<'user'>): void {
    const text = [typed, ...attachments.map((file) => `Attached, ${file.path}:\n${file.text}`)].join('\n\n');
    const last = this.messages.at(-1);
    // A prompt that is sent again after a failure is still one prompt.
    if (last?.role === 'user' && last.text === text && !last.images) this.messages.pop();
    this.#open.clear();
    const message: Message = { role: 'user', text, images };
    this.messages.push(message);
    if (origin === 'prompt') this.#request = [];
    if (origin === 'prompt' || origin === 'steer') this.#request.push(message);
  }

  #addReply(reply: EventOf<'reply'>): void {
    // Reasoning is accepted only with the very item that followed it, and no blank item may be sent.
    const unlinked = reply.blocks.some((block) => block.raw && isBlank(block));
    // An attempt's private blocks belong to its own conversation.
    const blocks = unlinked || reply.attempt ? portable(reply.blocks) : reply.blocks.filter((block) => !isBlank(block));
    // Reasoning that led to nothing is unfinished, and APIs refuse it.
    while (blocks.at(-1)?.type === 'reasoning') blocks.pop();
    if (!blocks.length) return;
    this.#open.clear();
    this.messages.push({ role: 'assistant', author: authorOf(reply), blocks });
    for (const call of callsOf(blocks)) {
      const message: ToolMessage = { role: 'tool', callId: call.id, text: UNKNOWN_OUTCOME, isError: true };
      this.callIds.add(call.id);
      this.#open.set(call.id, { call, message });
      this.messages.push(message);
    }
  }

  /** Reasoning is bound to everything before it, so any other change to the past withdraws it too. */
  #withdraw(content: 'images' | 'reasoning', keep = 0): void {
    const why = keep ? 'it was dropped to save space' : 'the provider rejected it';
    const firstKept = this.messages.length - keep;
    this.messages = this.messages.map((message, at) => {
      if (message.role === 'assistant') return { ...message, blocks: portable(message.blocks) };
      // Changed in place, since the latest request and the open calls hold the same objects.
      if (content === 'images' && at < firstKept) Object.assign(message, withoutImages(message, why));
      return message;
    });
  }
}
