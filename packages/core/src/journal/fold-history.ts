import { clip } from '../base/wording.ts';
import { callsOf } from '../protocol/blocks.ts';
import type { Block, Call, Durable, EventOf, Image, ToolSchema } from '../protocol/index.ts';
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
  messages: Message[] = [];
  profile: Profile | undefined;
  /** The mode that the model believes it is in. */
  mode: Mode = 'auto';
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
    if (event.type === 'context') {
      this.system = event.system;
      this.tools = event.tools;
      this.profile = event.profile;
      this.#withdraw('reasoning');
    } else if (event.type === 'user') {
      this.#addUser(event);
    } else if (event.type === 'reply') {
      this.#addReply(event);
    } else if (event.type === 'tool_result') {
      const { text, isError, images } = event;
      const open = this.#open.get(event.callId);
      if (open) Object.assign(open.message, { text: text.trim() ? text : '(no output)', isError, images });
      this.#open.delete(event.callId);
    } else if (event.type === 'withdrawal') {
      this.#withdraw(event.content, event.keep);
    } else if (event.type === 'mode') {
      if ((event.mode === 'read-only') !== (this.mode === 'read-only'))
        this.messages.push({ role: 'user', text: event.mode === 'read-only' ? PLANNING : ACTING });
      this.mode = event.mode;
    } else if (event.type === 'compaction') {
      this.messages = this.compacted(event);
      this.#withdraw('reasoning');
    }
  }

  /** The messages as a compaction would leave them. */
  compacted({ keep, limit, summary }: Pick<EventOf<'compaction'>, 'keep' | 'limit' | 'summary'>): Message[] {
    let cut = Math.max(0, this.messages.length - keep);
    while (this.messages[cut]?.role === 'tool') cut--;
    const shorten = (message: Message, length: number, remark: string): Message =>
      message.role !== 'tool' ||
      (message.text.length <= length + remark.length + 1 && !(message.images && remark === MASKED))
        ? message
        : { ...message, images: undefined, text: clip(message.text, length) + remark };
    const older = this.messages.slice(0, cut);
    const kept = this.messages
      .slice(cut)
      .map((message) => shorten(message, limit, '\n[Cut to fit the context window. Ask for less at a time.]'));
    if (summary === undefined) return [...older.map((message) => shorten(message, 60, MASKED)), ...kept];
    const text = `The conversation so far has been replaced by this summary:\n\n${summary}${this.mode === 'read-only' ? `\n\n${PLANNING}` : ''}`;
    return [...this.#request.filter((message) => !kept.includes(message)), { role: 'user', text }, ...kept];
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
    const blocks = unlinked ? portable(reply.blocks) : reply.blocks.filter((block) => !isBlank(block));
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
    this.messages = this.messages.map((message, at, { length }) => {
      if (message.role === 'assistant') return { ...message, blocks: portable(message.blocks) };
      return content === 'images' && at < length - keep ? Object.assign(message, withoutImages(message, why)) : message;
    });
  }
}
