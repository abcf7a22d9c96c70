// A page follows a session over a WebSocket. A browser allows only six HTTP connections, which a few tabs would use up.
import { statSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type AgentOptions, type Event, messageOf } from '@tarn/core';
import { isLocked, journalOf } from '@tarn/core/sessions';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Conversation } from './conversation.ts';
import type { Conversations } from './conversations.ts';
import { HEARTBEAT_MS, type State, type Update } from './feed.ts';
import { checked, Watch } from './requests.ts';
import { entriesOf } from './stored.ts';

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
  #unsent: Update[] = [];
  /** The size of the journal when it was last read. */
  #bytesRead: number | undefined;
  #isLockedByOther = false;

  constructor(socket: WebSocket, options: AgentOptions, conversation: Conversation, after: number) {
    this.#socket = socket;
    this.#options = options;
    this.#conversation = conversation;
    this.#lastId = after;
  }

  async start(): Promise<void> {
    await this.#lookAtLock();
    if (this.#socket.readyState !== this.#socket.OPEN) return;
    this.#sendJournal();
    this.#flush();
    const onEvent = (event: Event) => this.#sendEvent(event);
    const onChange = () => this.#sendState([]);
    const onOpened = () => this.#sendJournalIfGrown();
    this.#conversation.on('event', onEvent).on('change', onChange).on('opened', onOpened);
    const looking = setInterval(() => this.#followOthers(), LOOK_MS);
    const beating = setInterval(() => this.#socket.send('[]'), HEARTBEAT_MS);
    this.#socket.on('close', () => {
      this.#conversation.off('event', onEvent).off('change', onChange).off('opened', onOpened);
      clearInterval(looking);
      clearInterval(beating);
    });
  }

  get #journal(): string | undefined {
    return journalOf(this.#options, this.#conversation.id);
  }

  get #journalBytes(): number | undefined {
    const journal = this.#journal;
    return journal ? statSync(journal, { throwIfNoEntry: false })?.size : undefined;
  }

  async #lookAtLock(): Promise<void> {
    const journal = this.#conversation.state === 'closed' ? this.#journal : undefined;
    this.#isLockedByOther = journal !== undefined && (await isLocked(journal));
  }

  /** No event tells what another Tarn does with the session. */
  async #followOthers(): Promise<void> {
    if (this.#conversation.state !== 'closed') return;
    const wasLocked = this.#isLockedByOther;
    await this.#lookAtLock();
    this.#sendJournalIfGrown();
    if (wasLocked !== this.#isLockedByOther) this.#sendState([]);
  }

  #sendJournalIfGrown(): void {
    if (this.#journalBytes !== this.#bytesRead) this.#sendJournal();
  }

  #sendEvent(event: Event): void {
    if ('id' in event) {
      // A new session's first record has no event, and reaches the file only with the second.
      if (event.id > this.#lastId + 1) this.#sendJournal();
      this.#lastId = Math.max(this.#lastId, event.id);
    }
    this.#send(event);
  }

  #sendJournal(): void {
    try {
      this.#bytesRead = this.#journalBytes;
      const entries = entriesOf(this.#options, this.#conversation).filter(({ id }) => id > this.#lastId);
      this.#lastId = entries.at(-1)?.id ?? this.#lastId;
      this.#sendState(entries);
    } catch (error) {
      refuse(this.#socket, error);
    }
  }

  #sendState(entries: State['entries']): void {
    const { snapshot } = this.#conversation;
    const holder = snapshot.holder === 'nobody' && this.#isLockedByOther ? 'other' : snapshot.holder;
    this.#send({ ...snapshot, holder, entries });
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

/** A page cannot read the status of a refused handshake, so the reason comes over the socket. */
function refuse(socket: WebSocket, error: unknown): void {
  socket.send(JSON.stringify([{ type: 'refusal', error: messageOf(error) } satisfies Update]));
  socket.close();
}

/** Takes over a request for `/watch?session=ID&after=N` that the guard has let through. */
export function watch(
  request: IncomingMessage,
  connection: Duplex,
  head: Buffer,
  { options, conversations, query }: { options: AgentOptions; conversations: Conversations; query: URLSearchParams },
): void {
  sockets.handleUpgrade(request, connection, head, async (socket) => {
    socket.on('error', () => socket.terminate());
    try {
      const { session, after } = checked(Watch, Object.fromEntries(query));
      await new Watcher(socket, options, conversations.get(session), after).start();
    } catch (error) {
      refuse(socket, error);
    }
  });
}
