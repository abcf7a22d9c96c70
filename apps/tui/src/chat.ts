import { join } from 'node:path';
import {
  type Agent,
  type AgentOptions,
  type Answers,
  type Command,
  createAgent,
  dataFolder,
  type Event,
  type Mode,
  messageOf,
  type SessionInfo,
} from '@tarn/core';
import { askApproval, offerPlan } from './approval.ts';
import { COMMANDS, findCommand } from './commands/table.ts';
import { Composer } from './composer/composer.ts';
import { History } from './composer/history.ts';
import { Conversation, readAhead } from './conversation.ts';
import { Dialog, type Question } from './dialog.ts';
import { Display } from './display.ts';
import { Input } from './input.ts';
import type { Terminal } from './terminal/terminal.ts';
import { RED, YELLOW } from './text/style.ts';
import { note } from './transcript/items.ts';
import type { Item } from './transcript/viewport.ts';
import type { Page } from './views/page.ts';

/** A turn this long has probably been left alone, so its end rings the bell. */
const LONG_TURN_MS = 10_000;
const FOOTER_MS = 100;
/** Pasted notebook cells and Markdown images start with ! too, and must not be run. */
const SHELL_LINE = /^!(?!\[)[^\n]*$/;

interface Host {
  terminal: Terminal;
  quit(): void;
  crash(error: unknown): void;
}

interface Message {
  id: number;
  text: string;
  attach: string[];
  /** Resolves once the turn has taken it, or has ended without. */
  offered?: Promise<unknown>;
}

function labelOf(event: Event): string | undefined {
  if (event.type === 'call_progress') return `Writing a call to ${event.name}, ${Math.round(event.chars / 1000)} KB`;
  const labels: Partial<Record<Event['type'], string>> = {
    step_start: 'Thinking',
    text_delta: 'Writing',
    tool_call: 'Working',
    retry: 'Retrying',
    compacting: 'Compacting',
    compaction: 'Thinking',
  };
  return labels[event.type];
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
    commands: () =>
      [...COMMANDS, ...(this.info?.skills ?? []).map(({ name, description }) => ({ name, summary: description }))].map(
        ({ name, summary }) => ({ label: `/${name}`, hint: summary, value: `/${name}` }),
      ),
    history: this.history,
    findFiles: (query) => this.send({ type: 'complete_path', query }),
    submit: (text, attach) => void this.submit(text, attach),
    changed: () => this.changed(),
  });
  readonly dialogs: Dialog[] = [];
  readonly pages: Page[] = [];
  /** Messages that were sent while the chat was busy. */
  readonly queued: Message[] = [];
  conversation = this.#newConversation();
  options: AgentOptions;
  /** The provider that `options` led to. */
  firstProvider = '';
  agent: Agent | undefined;
  /** Resolves once the dock reads the keyboard. */
  readonly ready: Promise<void>;
  markReady = () => {};
  /** Counts the changes that the dock shows. */
  version = 0;
  /** Stops work that is not the agent's own. */
  onInterrupt = () => {};
  readonly #opened: Promise<void>;
  #markOpened = () => {};
  #work: { label: string; since: number; steerable?: boolean } | undefined;
  #listener = () => {};
  #footerDue: NodeJS.Timeout | undefined;

  constructor(host: Host, options: AgentOptions) {
    ({ terminal: this.terminal, quit: this.quit, crash: this.crash } = host);
    this.options = options;
    this.display = new Display(this);
    this.ready = new Promise((resolve) => (this.markReady = resolve));
    this.#opened = new Promise((resolve) => (this.#markOpened = resolve));
  }

  get info(): SessionInfo | undefined {
    return this.agent?.info;
  }

  get page(): Page | undefined {
    return this.pages.at(-1);
  }

  get busy(): boolean {
    return Boolean(this.#work?.label);
  }

  /** What the spinner stands for. It rests while a question waits. */
  get activity(): { label: string; since: number } | undefined {
    return this.busy && !this.dialogs.some(({ question }) => question.guarded) ? this.#work : undefined;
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

  async send<C extends Command>(command: C): Promise<Answers[C['type']]> {
    await this.#opened;
    return (this.agent as Agent).send(command);
  }

  async ask<T = string>(question: Question<T>): Promise<T | undefined> {
    const dialog = new Dialog(question) as Dialog;
    this.dialogs.push(dialog);
    if (this.dialogs.length === 1) this.input.guard();
    this.changed();
    const answer = await dialog.answer;
    this.dialogs.splice(this.dialogs.indexOf(dialog), 1);
    this.input.guard();
    this.changed();
    return answer as T | undefined;
  }

  /** Puts another session in place of the current one, which stays if the new one cannot open. */
  async open(more: AgentOptions = {}, opening = createAgent({ ...this.options, ...more })): Promise<void> {
    const reading = more.resume ? readAhead(this.#newConversation(), this.options, more.resume) : undefined;
    const [agent, early] = await Promise.all([opening, reading]);
    await this.agent?.removeAllListeners().close();
    this.agent = agent.on('event', (event) => this.#receive(event));
    this.firstProvider = agent.info.provider;
    this.#markOpened();
    const { sessionId, resumedAt } = agent.info;
    const isCurrent = early?.sessionId === sessionId && early.lastId === resumedAt;
    if (isCurrent) this.#present(early.conversation);
    else await this.redraw(Boolean(more.resume));
    for (const warning of agent.info.warnings) this.show(note(warning, YELLOW));
    void this.updateInfo();
  }

  /** Starts the views afresh, from the journal if it holds anything. */
  async redraw(stored: boolean): Promise<void> {
    this.#present(
      this.#newConversation().load(this.info?.cwd ?? '', stored ? await this.send({ type: 'entries' }) : []),
    );
  }

  #present(conversation: Conversation): void {
    this.conversation = conversation;
    this.pages.length = 0;
    this.display.refresh();
    this.changed();
  }

  async updateInfo(): Promise<void> {
    const { agent } = this;
    if (agent) agent.info = await agent.send({ type: 'info' }).catch(() => agent.info);
    this.changed();
  }

  async setMode(mode: Mode): Promise<void> {
    if (this.info) this.info.mode = mode;
    await this.send({ type: 'set_mode', mode }).catch(() => {});
    await this.updateInfo();
  }

  async submit(text: string, attach: string[] = []): Promise<void> {
    this.conversation.viewport.top = undefined;
    const command = findCommand(text, this.info?.skills);
    const report = (error: unknown) => Boolean(this.show(note(messageOf(error), RED)));
    if (command && !command.idle) return void (await command.run(this).catch(report));
    if (this.#work) return this.#enqueue({ id: this.version, text, attach }, !command && !SHELL_LINE.test(text));
    if (command) return this.work('', () => command.run(this).then(() => true, report));
    if (SHELL_LINE.test(text))
      return this.work('Running', () =>
        this.send({ type: 'run_command', command: text.slice(1).trim() }).catch(report),
      );
    await this.work('Thinking', () => this.#prompt(text, attach).catch(report));
  }

  /**
   * Holds messages back until `task` ends, with a spinner if there is a label. If it resolves to true they are then sent,
   * and otherwise they go back into the draft.
   */
  async work(label: string, task: () => Promise<boolean>): Promise<void> {
    this.#work = { label, since: Date.now() };
    this.changed();
    const well = await task();
    await Promise.all(this.queued.map(({ offered }) => offered));
    if (this.busy && Date.now() - this.#work.since > LONG_TURN_MS) this.terminal.write('\x07');
    this.#work = undefined;
    const waiting = this.queued.splice(0);
    if (well) for (const { text, attach } of waiting) void this.submit(text, attach);
    else if (waiting.length) this.composer.restore(waiting.map(({ text }) => text).join('\n'));
    this.changed();
    this.display.refresh();
    void this.updateInfo();
  }

  /** Starts the spinner in the middle of some work. */
  label(label: string): void {
    if (this.#work) this.#work.label = label;
    this.display.refresh();
  }

  async #prompt(text: string, attach: string[]): Promise<boolean> {
    const turn = (this.agent as Agent).prompt(text, { attach });
    Object.assign(this.#work ?? {}, { steerable: true });
    const { status, steps } = await turn;
    if (status === 'failed' && !steps) this.queued.unshift({ id: -1, text, attach });
    if (status === 'done' && this.info?.mode === 'read-only' && !this.queued.length) void offerPlan(this);
    return status === 'done';
  }

  #enqueue(message: Message, steers: boolean): void {
    this.queued.push(message);
    if (steers && this.#work?.steerable) {
      message.offered = this.agent?.steer(message.text, { attach: message.attach }).then((taken) => {
        if (taken) this.queued.splice(this.queued.indexOf(message), 1);
        this.changed();
      });
    }
    this.changed();
  }

  #receive(event: Event): void {
    this.conversation.apply(event);
    if (this.#work?.label) this.#work.label = labelOf(event) ?? this.#work.label;
    // What the core sends back has keys hidden, so that is what is kept.
    if (event.type === 'user' && event.agent === 'main' && (event.origin === 'prompt' || event.origin === 'steer'))
      this.history.save(event.text);
    if (event.type === 'tool_call' && event.callId.startsWith('user_')) this.history.save(`!${event.subject}`);
    if (event.type === 'approval_request') void askApproval(this, event);
    if (event.type === 'result') for (const dialog of this.dialogs) if (dialog.question.guarded) dialog.close();
    if ('usage' in event) {
      this.#footerDue ??= setTimeout(() => {
        this.#footerDue = undefined;
        this.changed();
      }, FOOTER_MS);
    }
    this.display.refresh();
  }

  #newConversation(): Conversation {
    return new Conversation((page) => this.pages.push(page));
  }
}
