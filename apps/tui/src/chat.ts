import { join } from 'node:path';
import {
  type Agent,
  type AgentOptions,
  createAgent,
  dataFolder,
  type Event,
  messageOf,
  type SessionInfo,
} from '@tarn/core';
import { askApproval } from './approval.ts';
import { COMMANDS, findCommand } from './commands/table.ts';
import { Composer, mentions } from './composer/composer.ts';
import { History } from './composer/history.ts';
import { Conversation } from './conversation.ts';
import { Dialog, type Question } from './dialog.ts';
import { Display } from './display.ts';
import { Input } from './input.ts';
import type { Terminal } from './terminal/terminal.ts';
import { RED, YELLOW } from './text/style.ts';
import { facts, note } from './transcript/items.ts';
import type { Item } from './transcript/viewport.ts';
import type { Page } from './views/page.ts';

/** A turn this long has probably been left alone, so its end rings the bell. */
const LONG_TURN_MS = 10_000;
const LABELS: Partial<Record<Event['type'], string>> = {
  step_start: 'Thinking',
  text_delta: 'Writing',
  tool_call: 'Working',
  retry: 'Retrying',
};

interface Host {
  terminal: Terminal;
  quit(): void;
  crash(error: unknown): void;
}

/** The state of the chat. It sends the agent commands, and hands its events to the views. */
export class Chat {
  readonly terminal: Terminal;
  readonly quit: Host['quit'];
  readonly crash: Host['crash'];
  readonly display: Display;
  readonly input = new Input(this);
  readonly history = new History(join(dataFolder(process.env), 'history.jsonl'));
  readonly composer = new Composer({
    commands: COMMANDS.map(({ name, summary }) => ({ label: `/${name}`, hint: summary, value: `/${name}` })),
    history: this.history,
    findFiles: async (query) => (await this.connected).send({ type: 'complete_path', query }),
    submit: (text) => void this.submit(text),
    changed: () => this.changed(),
  });
  readonly dialogs: Dialog[] = [];
  readonly pages: Page[] = [];
  /** Messages that wait for the next step. */
  readonly queued: { id: number; text: string }[] = [];
  conversation = this.#newConversation();
  options: AgentOptions;
  agent: Agent | undefined;
  connected: Promise<Agent>;
  /** Resolves once the dock reads the keyboard. */
  readonly ready: Promise<void>;
  markReady = () => {};
  /** Counts the changes that the dock shows. */
  version = 0;
  #turn: { label: string; since: number; ended: Promise<boolean> } | undefined;
  #connect = (_: Agent) => {};
  #listener = () => {};

  constructor(host: Host, options: AgentOptions) {
    ({ terminal: this.terminal, quit: this.quit, crash: this.crash } = host);
    this.options = options;
    this.display = new Display(this);
    this.ready = new Promise((resolve) => (this.markReady = resolve));
    this.connected = new Promise((resolve) => (this.#connect = resolve));
  }

  get info(): SessionInfo | undefined {
    return this.agent?.info;
  }

  get page(): Page | undefined {
    return this.pages.at(-1);
  }

  get busy(): boolean {
    return Boolean(this.#turn);
  }

  /** What the spinner stands for. It rests while a question waits. */
  get activity(): { label: string; since: number } | undefined {
    return this.dialogs[0]?.question.guarded ? undefined : this.#turn;
  }

  readonly subscribe = (listener: () => void) => {
    this.#listener = listener;
    return () => {};
  };

  changed(): void {
    this.version++;
    this.#listener();
  }

  show(item: Item): void {
    this.conversation.transcript.add(item);
    this.display.refresh();
  }

  async ask<T = string>(question: Question<T>, withdrawn?: Promise<unknown>): Promise<T | undefined> {
    const dialog = new Dialog(question);
    this.dialogs.push(dialog as Dialog);
    if (question.guarded) this.input.guard();
    this.changed();
    withdrawn?.then(() => dialog.close());
    const answer = await dialog.answer;
    this.dialogs.splice(this.dialogs.indexOf(dialog as Dialog), 1);
    if (this.dialogs[0]?.question.guarded) this.input.guard();
    this.changed();
    return answer;
  }

  /** Puts another session in place of the current one, which stays if the new one cannot open. */
  async open(more: AgentOptions = {}, opening = createAgent({ ...this.options, ...more })): Promise<void> {
    const agent = await opening;
    void this.agent?.removeAllListeners().close();
    this.agent = agent;
    this.conversation = this.#newConversation();
    this.pages.length = 0;
    const { cwd, warnings } = agent.info;
    this.show(
      facts('Tarn', [
        ['folder', cwd],
        ['help', '/help lists the commands and keys'],
      ]),
    );
    if (more.resume) await this.replay();
    for (const warning of warnings) this.show(note(warning, YELLOW));
    agent.on('event', (event) => this.#receive(event));
    this.#connect(agent);
    this.connected = Promise.resolve(agent);
    this.changed();
  }

  async replay(): Promise<void> {
    for (const entry of (await this.agent?.send({ type: 'entries' })) ?? []) this.conversation.apply(entry);
  }

  async submit(text: string): Promise<void> {
    this.conversation.viewport.top = undefined;
    const command = findCommand(text);
    try {
      if (command) return await command(this);
      const agent = await this.connected;
      if (this.#turn) return await this.#steer(agent, text, this.#turn.ended);
      if (text.startsWith('!'))
        return await this.work('Running', () => agent.send({ type: 'run_command', command: text.slice(1).trim() }));
      await this.work('Thinking', async () => {
        const { status, steps } = await agent.prompt(text, { attach: mentions(text) });
        if (status === 'failed' && !steps) this.composer.restore(text);
        return status === 'done';
      });
    } catch (error) {
      this.show(note(messageOf(error), RED));
      if (!command) this.composer.restore(text);
    } finally {
      this.changed();
    }
  }

  /** Shows the chat as busy until `task` ends. A task that resolves to false has not ended well. */
  async work(label: string, task: () => Promise<unknown>): Promise<void> {
    const [since, outcome] = [Date.now(), task()];
    const over = () => {
      this.#turn = undefined;
      if (Date.now() - since > LONG_TURN_MS) this.terminal.write('\x07');
      this.display.refresh();
    };
    this.#turn = {
      label,
      since,
      ended: outcome.finally(over).then(
        (well) => well !== false,
        () => false,
      ),
    };
    this.changed();
    await this.#turn.ended;
    await outcome;
    await this.agent?.send({ type: 'info' }).then(
      (info) => Object.assign(this.info ?? {}, info),
      () => {},
    );
  }

  async #steer(agent: Agent, text: string, ended: Promise<boolean>): Promise<void> {
    const waiting = { id: this.version, text };
    this.queued.push(waiting);
    this.changed();
    const taken = !text.startsWith('!') && (await agent.steer(text, { attach: mentions(text) }));
    const resend = !taken && (await ended);
    this.queued.splice(this.queued.indexOf(waiting), 1);
    if (resend) await this.submit(text);
    else if (!taken) this.composer.restore(text);
  }

  #receive(event: Event): void {
    this.conversation.apply(event);
    if (this.#turn) this.#turn.label = LABELS[event.type] ?? this.#turn.label;
    // What the core sends back has keys hidden, so that is what is kept.
    if (event.type === 'user' && (event.origin === 'prompt' || event.origin === 'steer')) this.history.save(event.text);
    if (event.type === 'tool_call' && event.callId.startsWith('user_')) this.history.save(`!${event.subject}`);
    if (event.type === 'approval_request') void askApproval(this, event, this.#turn?.ended);
    if ('usage' in event) this.#footerDue ??= setTimeout(this.#updateFooter, 100);
    this.display.refresh();
  }

  #footerDue: NodeJS.Timeout | undefined;
  readonly #updateFooter = () => {
    this.#footerDue = undefined;
    this.changed();
  };

  #newConversation(): Conversation {
    return new Conversation((page) => this.pages.push(page));
  }
}
