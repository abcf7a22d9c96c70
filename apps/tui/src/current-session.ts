import {
  type Agent,
  type AgentOptions,
  type Answers,
  type Command,
  createAgent,
  type Event,
  SessionView,
} from '@tarn/core';
import { Conversation, readAhead, type Surroundings } from './conversation.ts';
import { YELLOW } from './text/style.ts';
import { note } from './transcript/items.tsx';
import type { Page } from './views/page.ts';

const FOOTER_MS = 100;
const PREPARE_EVERY_MS = 5000;

interface Listeners {
  /** Something that the dock shows has changed. */
  changed(): void;
  /** Something above the dock has changed. */
  repaint(): void;
  /** The view has taken this event. Without one, another view has taken its place. */
  viewChanged(event?: Event): void;
}

/** The session that the chat shows, with its agent. The user can switch to another. */
export class CurrentSession {
  agent: Agent | undefined;
  /** What has been opened on top of the conversation. */
  readonly pages: Page[] = [];
  readonly #surroundings: Surroundings = {
    pages: this.pages,
    // Without its diffs, as when they have been pruned, a call still shows which files it changed.
    fetchDiffs: (callId, paths) =>
      this.send({ type: 'diff', callId, paths })
        .catch(() => [])
        .finally(() => this.#listeners.repaint()),
  };
  conversation = new Conversation(new SessionView(), this.#surroundings);
  readonly #listeners: Listeners;
  readonly #opened: Promise<void>;
  #markOpened = () => {};
  #footerDue: NodeJS.Timeout | undefined;
  #preparedAt = 0;

  constructor(listeners: Listeners) {
    this.#listeners = listeners;
    this.#opened = new Promise((resolve) => {
      this.#markOpened = resolve;
    });
  }

  /** Waits for the first session to open. */
  async send<C extends Command>(command: C): Promise<Answers[C['type']]> {
    await this.#opened;
    return (this.agent as Agent).send(command);
  }

  /** Puts another session in place of the current one, which stays if the new one cannot open. */
  async open(options: AgentOptions, opening = createAgent(options)): Promise<void> {
    const { resume } = options;
    const reading = resume ? readAhead(options, resume, this.#surroundings) : undefined;
    const [agent, early] = await Promise.all([opening, reading]);
    const previous = this.agent;
    await previous?.removeAllListeners().close();
    this.agent = agent;
    if (previous) this.#preparedAt = 0;

    const { sessionId, resumedAt, cwd, warnings } = agent.info;
    if (early?.view.past.header?.sessionId === sessionId && early.view.lastId === resumedAt) {
      this.#present(early);
    } else {
      const entries = resume ? await agent.send({ type: 'entries' }) : [];
      this.#present(new Conversation(SessionView.of(entries), this.#surroundings, cwd));
    }
    agent.on('event', (event) => this.#receive(event));
    this.#markOpened();
    for (const warning of warnings) this.conversation.transcript.add(note(warning, YELLOW));
    void this.updateInfo();
  }

  /** Lets the core get ready for a prompt. It may be called at every key. */
  prepare(): void {
    if (Date.now() - this.#preparedAt < PREPARE_EVERY_MS) return;
    this.#preparedAt = Date.now();
    this.send({ type: 'prepare' }).catch(() => {});
  }

  /** Asks for what no event announces: the branch, and whether there is a sandbox. */
  async updateInfo(): Promise<void> {
    const { agent } = this;
    if (agent) agent.info = await agent.send({ type: 'info' }).catch(() => agent.info);
    this.#listeners.changed();
  }

  #present(conversation: Conversation): void {
    this.conversation = conversation;
    this.pages.length = 0;
    this.#listeners.viewChanged();
    this.#listeners.changed();
  }

  #receive(event: Event): void {
    const { view, remarks } = this.conversation;
    const step = view.apply(event);
    if (event.type === 'rewind')
      this.#present(new Conversation(view, this.#surroundings, this.agent?.info.cwd, remarks));
    else this.conversation.draw(event, step);
    for (const page of this.pages) page.followSession?.();
    if (event.type === 'info' || event.type === 'waiting' || event.type === 'jobs') this.#listeners.changed();
    if (event.type === 'reply' || event.type === 'side_call' || event.type === 'result') this.#updateFooterSoon();
    this.#listeners.viewChanged(event);
  }

  /** Ink is slow to draw, and steps can come by the hundred in a second. */
  #updateFooterSoon(): void {
    this.#footerDue ??= setTimeout(() => {
      this.#footerDue = undefined;
      this.#listeners.changed();
    }, FOOTER_MS);
  }
}
