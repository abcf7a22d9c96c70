// A page follows a session over a WebSocket. A browser allows only six HTTP connections, which a few tabs would use up.
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import type { AgentOptions, Event } from '@tarn/core';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Conversation } from './conversation.ts';
import type { Conversations } from './conversations.ts';
import { HEARTBEAT_MS, type Update } from './feed.ts';
import { checked, Watch } from './requests.ts';
import { isHeldByOther, journalBytesOf, load } from './stored.ts';

const BATCH_MS = 15;
const LOOK_MS = 1000;

const sockets = new WebSocketServer({ noServer: true, maxPayload: 1024 });

/** Sends one page all that happens in a session, in lists of updates, until the socket closes. */
class Watcher {
  readonly #socket: WebSocket;
  readonly #options: AgentOptions;
  readonly #conversation: Conversation;
  /** The page has the entries up to this id. */
  #lastId: number;
  /** The size of the journal when it was last read. */
  #bytesRead: number;
  #unsent: Update[] = [];
  #isHeldByOther = false;

  constructor(
    socket: WebSocket,
    options: AgentOptions,
    conversation: Conversation,
    page: { after: number; journalBytes: number },
  ) {
    this.#socket = socket;
    this.#options = options;
    this.#conversation = conversation;
    this.#lastId = page.after;
    this.#bytesRead = page.journalBytes;
  }

  async start(): Promise<void> {
    this.#isHeldByOther = await isHeldByOther(this.#options, this.#conversation);
    if (this.#socket.readyState !== this.#socket.OPEN) return;
    const onEvent = (event: Event) => this.#sendEvent(event);
    const onChange = () => this.#send(this.#conversation.snapshot(this.#isHeldByOther));
    const onOpened = () => this.#sendUnread();
    this.#sendUnread();
    onChange();
    this.#conversation.on('event', onEvent).on('change', onChange).on('opened', onOpened);
    const looking = setInterval(() => this.#followOthers(), LOOK_MS);
    const beating = setInterval(() => this.#socket.send('[]'), HEARTBEAT_MS);
    this.#socket.on('close', () => {
      this.#conversation.off('event', onEvent).off('change', onChange).off('opened', onOpened);
      clearInterval(looking);
      clearInterval(beating);
    });
  }

  /** No event tells what another Tarn does with the session. */
  async #followOthers(): Promise<void> {
    const wasHeldByOther = this.#isHeldByOther;
    this.#isHeldByOther = await isHeldByOther(this.#options, this.#conversation);
    if (this.#conversation.state !== 'closed') return;
    this.#sendUnread();
    if (wasHeldByOther !== this.#isHeldByOther) this.#send(this.#conversation.snapshot(this.#isHeldByOther));
  }

  #sendEvent(event: Event): void {
    if ('id' in event) {
      // A new session's first record has no event, and reaches the file only with the second.
      if (event.id > this.#lastId + 1) this.#sendUnread();
      this.#lastId = Math.max(this.#lastId, event.id);
    }
    this.#send(event);
  }

  #sendUnread(): void {
    try {
      if (journalBytesOf(this.#options, this.#conversation) === this.#bytesRead) return;
      const loaded = load(this.#options, this.#conversation, this.#lastId, this.#isHeldByOther);
      this.#bytesRead = loaded.journalBytes;
      this.#lastId = loaded.entries.at(-1)?.id ?? this.#lastId;
      this.#send(loaded);
    } catch {
      // The page then loads the state again, and that request gives the reason.
      this.#socket.close();
    }
  }

  #send(update: Update): void {
    if (!this.#unsent.length) setTimeout(() => this.#flush(), BATCH_MS);
    this.#unsent.push(update);
  }

  #flush(): void {
    if (this.#unsent.length) this.#socket.send(JSON.stringify(this.#unsent));
    this.#unsent = [];
  }
}

/** Takes over a request for `/watch` that the guard has let through. */
export function watch(
  request: IncomingMessage,
  connection: Duplex,
  head: Buffer,
  { options, conversations, query }: { options: AgentOptions; conversations: Conversations; query: URLSearchParams },
): void {
  sockets.handleUpgrade(request, connection, head, async (socket) => {
    socket.on('error', () => socket.terminate());
    try {
      const { session, ...page } = checked(Watch, Object.fromEntries(query));
      await new Watcher(socket, options, conversations.get(session), page).start();
    } catch {
      socket.close();
    }
  });
}
