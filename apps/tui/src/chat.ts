import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import {
  type Agent,
  type AgentOptions,
  type Answers,
  type Command,
  createAgent,
  dataFolder,
  describeActivity,
  describeMissing,
  type Event,
  isFile,
  type Mode,
  mentionsIn,
  messageOf,
  type SessionInfo,
  SessionView,
} from '@tarn/core';
import { findCommand, type Invocation, type Option, type UserCommand } from '@tarn/core/commands';
import { Backlog, type Message } from './backlog.ts';
import { Composer } from './composer/composer.ts';
import { History } from './composer/history.ts';
import { Conversation, readAhead, type Surroundings } from './conversation.ts';
import type { Question } from './dialog.ts';
import { Dialogs } from './dialogs.ts';
import type { Terminal } from './terminal/terminal.ts';
import { RED, YELLOW } from './text/style.ts';
import { note } from './transcript/items.tsx';
import type { Item } from './transcript/viewport.ts';
import type { Page } from './views/page.ts';

/** A turn this long has probably been left alone, so its end rings the bell. */
const LONG_TURN_MS = 10_000;
const FOOTER_MS = 100;
/** Pasted notebook cells and Markdown images start with ! too, and must not be run. */
const SHELL_LINE = /^!(?!\[)[^\n]*$/;

/** Read-only mode is also plan mode. A user who types on is not held up by the offer. */
const PLAN_OFFER: Question<Mode | undefined> = {
  title: 'Carry out this plan?',
  options: [
    { label: 'Not yet: keep planning', value: undefined },
    { label: 'Yes, in auto mode', value: 'auto' },
    { label: 'Yes, asking before each change', value: 'ask' },
  ],
  guarded: true,
  optional: true,
};

export interface ChatCommand extends UserCommand<Chat> {
  /** Words that call it also without the slash, as in Trae. */
  bare?: string[];
}

export interface Host {
  terminal: Terminal;
  quit(): void;
  crash(error: unknown): void;
}

/** A turn, a command or the opening of a session: something that other messages must wait for. */
interface Work {
  /** What the spinner says. Without a label there is no spinner. */
  label: string;
  since: number;
  /** Whether a message that is sent now can steer it. */
  steerable: boolean;
}

interface ChatEvents {
  /** Something that the dock shows has changed. */
  change: [];
  /** Something above the dock has changed. */
  repaint: [];
  toast: [text: string];
  /** The view has taken an event from the agent, or another has taken its place. */
  view: [];
}

/** The state of the chat. It sends the agent commands, and tells the screen when to draw. */
export class Chat extends EventEmitter<ChatEvents> {
  readonly terminal: Terminal;
  readonly commands: ChatCommand[];
  readonly quit: Host['quit'];
  readonly crash: Host['crash'];
  readonly history = new History(join(dataFolder(process.env), 'history.jsonl'));
  readonly composer = new Composer({
    commands: () => this.#menuOptions(),
    history: this.history,
    findFiles: (query) => this.send({ type: 'complete_path', query }),
    isFile: (path) => isFile(path, this.#cwd),
    // What a large paste mentions is not attached.
    submit: (text, typed) => void this.submit(text, { mentionedIn: typed }),
    changed: () => this.changed(),
  });
  readonly dialogs = new Dialogs({
    hasDraft: () => Boolean(this.composer.draft.text),
    changed: () => this.changed(),
  });
  readonly pages: Page[] = [];
  readonly #surroundings: Surroundings = {
    pages: this.pages,
    // Without its diffs, as when they have been pruned, a call still shows which files it changed.
    fetchDiffs: (callId, paths) =>
      this.send({ type: 'diff', callId, paths })
        .catch(() => [])
        .finally(() => this.repaint()),
  };
  conversation = new Conversation(new SessionView(), this.#surroundings);
  options: AgentOptions;
  agent: Agent | undefined;
  /** Counts the changes that the dock shows. */
  version = 0;
  readonly #backlog = new Backlog();
  readonly #opened: Promise<void>;
  #markOpened = () => {};
  #work: Work | undefined;
  #messageCount = 0;
  #footerDue: NodeJS.Timeout | undefined;

  constructor(host: Host, options: AgentOptions, commands: ChatCommand[]) {
    super();
    this.terminal = host.terminal;
    this.commands = commands;
    this.quit = host.quit;
    this.crash = host.crash;
    this.options = options;
    this.#opened = new Promise((resolve) => {
      this.#markOpened = resolve;
    });
  }

  get view(): SessionView {
    return this.conversation.view;
  }

  get info(): SessionInfo | undefined {
    return this.agent?.info;
  }

  get #cwd(): string {
    return this.info?.cwd ?? this.options.cwd ?? process.cwd();
  }

  get page(): Page | undefined {
    return this.pages.at(-1);
  }

  get busy(): boolean {
    return Boolean(this.#work?.label);
  }

  /** What the spinner stands for. It rests while a question waits. */
  get spinner(): { label: string; since: number } | undefined {
    if (!this.#work?.label || this.dialogs.hasGuarded) return undefined;
    return { label: describeActivity(this.view.activity) ?? this.#work.label, since: this.#work.since };
  }

  /** What has been sent and not yet acted on: the messages that wait for the next step, then those that wait for idle. */
  get queued(): { key: string; text: string }[] {
    const steering = this.view.activity.waiting.map(({ id, text }) => ({ key: `steering ${id}`, text }));
    const held = this.#backlog.held.map(({ number, text }) => ({ key: `held ${number}`, text }));
    return [...steering, ...held];
  }

  changed(): void {
    this.version++;
    this.emit('change');
  }

  repaint(): void {
    this.emit('repaint');
  }

  toast(text: string): void {
    this.emit('toast', text);
  }

  show(item: Item): void {
    this.conversation.transcript.add(item);
    this.repaint();
  }

  /** Shows what a command has to say. */
  say(text: string): void {
    this.conversation.addRemark(note(text));
    this.repaint();
  }

  ask<T = string>(question: Question<T>, signal?: AbortSignal): Promise<T | undefined> {
    return this.dialogs.ask(question, signal);
  }

  async send<C extends Command>(command: C): Promise<Answers[C['type']]> {
    await this.#opened;
    return (this.agent as Agent).send(command);
  }

  interrupt(): void {
    void this.agent?.interrupt();
  }

  /** Puts another session in place of the current one, which stays if the new one cannot open. */
  async open(more: AgentOptions = {}, opening = createAgent({ ...this.options, ...more })): Promise<void> {
    const reading = more.resume ? readAhead(this.options, more.resume, this.#surroundings) : undefined;
    const [agent, early] = await Promise.all([opening, reading]);
    await this.agent?.removeAllListeners().close();
    this.agent = agent;

    const { sessionId, resumedAt, cwd, warnings } = agent.info;
    if (early?.view.past.header?.sessionId === sessionId && early.view.lastId === resumedAt) {
      this.#present(early);
    } else {
      const entries = more.resume ? await agent.send({ type: 'entries' }) : [];
      this.#present(new Conversation(SessionView.of(entries), this.#surroundings, cwd));
    }
    agent.on('event', (event) => this.#receive(event));
    this.#markOpened();
    for (const warning of warnings) this.show(note(warning, YELLOW));
    void this.#updateInfo();
  }

  async setMode(mode: Mode): Promise<void> {
    await this.send({ type: 'set_mode', mode }).catch((error) => this.#report(error));
  }

  /** The files that `mentionedIn` names with @ are attached. */
  async submit(text: string, { mentionedIn = text } = {}): Promise<void> {
    this.conversation.viewport.top = undefined;
    const message = { number: ++this.#messageCount, text, mentionedIn };
    const command = this.#findCommand(text);
    const isShellLine = SHELL_LINE.test(text);
    if (command && !command.waitsForIdle) return command.run(this).catch((error) => this.#report(error));
    if (this.#work) return this.#enqueue(message, this.#work.steerable && !command && !isShellLine);
    if (command) return this.work('', () => this.#falseOnError(this.#runCommand(command)));
    if (isShellLine) return this.work('Running', () => this.#falseOnError(this.#runShellLine(text)));
    return this.work('Thinking', () => this.#prompt(message));
  }

  /**
   * Holds messages back until `task` ends, with a spinner if there is a label. If it resolves to true they are then sent,
   * and otherwise they go back into the draft.
   */
  async work(label: string, task: () => Promise<boolean>): Promise<void> {
    const since = Date.now();
    this.#work = { label, since, steerable: false };
    this.changed();
    const goesOn = await task();
    if (this.busy && Date.now() - since > LONG_TURN_MS) this.terminal.write('\x07');
    this.#work = undefined;

    const held = this.#backlog.takeAll();
    if (goesOn) {
      for (const { text, mentionedIn } of held) void this.submit(text, { mentionedIn });
    } else if (held.length) {
      this.composer.restore(held.map(({ text }) => text).join('\n'));
    }
    this.changed();
    this.repaint();
    void this.#updateInfo();
  }

  /** Starts the spinner in the middle of some work. */
  showBusy(label: string): void {
    if (this.#work) this.#work.label = label;
    this.changed();
    this.repaint();
  }

  #menuOptions(): Option[] {
    const skills = (this.info?.skills ?? []).map(({ name, description, argumentHint }) => ({
      name,
      summary: argumentHint ? `${argumentHint}  ${description}` : description,
    }));
    const isShadowed = ({ name, yieldsToSkill }: ChatCommand) =>
      yieldsToSkill && skills.some((skill) => skill.name === name);
    return [...this.commands.filter((command) => !isShadowed(command)), ...skills].map(({ name, summary }) => ({
      label: `/${name}`,
      hint: summary,
      value: `/${name}`,
    }));
  }

  #findCommand(text: string): Invocation<Chat> | undefined {
    const word = text.trim().toLowerCase().replace(/^\//, '');
    const bare = this.commands.find((command) => command.bare?.includes(word));
    return findCommand(bare ? `/${bare.name}` : text, this.commands, this.info?.skills ?? []);
  }

  async #runCommand(command: Invocation<Chat>): Promise<boolean> {
    await command.run(this);
    return true;
  }

  #runShellLine(line: string): Promise<boolean> {
    return this.send({ type: 'run_command', command: line.slice(1).trim() });
  }

  async #prompt(message: Message): Promise<boolean> {
    const work = this.#work as Work;
    const turn = (this.agent as Agent).prompt(message.text, this.#attachmentsOf(message));
    work.steerable = true;
    const result = await turn.catch((error) => this.#report(error));
    work.steerable = false;
    await this.#backlog.offersAnswered();
    if (!result) return false;

    // A prompt that the model never answered goes back into the draft.
    if (result.status === 'failed' && !result.steps) this.#backlog.hold(message);
    if (result.status !== 'done') return false;
    if (this.info?.mode === 'read-only' && !this.#backlog.held.length) void this.#offerPlan();
    return true;
  }

  #attachmentsOf({ text, mentionedIn }: Message) {
    const { paths, missing } = mentionsIn(mentionedIn, this.#cwd);
    if (missing.length) this.toast(describeMissing(missing));
    return { attach: paths, images: this.composer.imagesIn(text) };
  }

  async #offerPlan(): Promise<void> {
    const mode = await this.ask(PLAN_OFFER);
    if (!mode) return;
    await this.setMode(mode);
    await this.submit('Carry out the plan.');
  }

  #enqueue(message: Message, steers: boolean): void {
    if (steers) this.#backlog.offer(message, (this.agent as Agent).steer(message.text, this.#attachmentsOf(message)));
    else this.#backlog.hold(message);
    this.changed();
  }

  /** Shows the error, if there is one. */
  async #falseOnError(task: Promise<boolean>): Promise<boolean> {
    const goesOn = await task.catch((error) => this.#report(error));
    return goesOn ?? false;
  }

  #report(error: unknown): undefined {
    this.show(note(messageOf(error), RED));
  }

  /** Asks for what no event announces: the branch, and whether there is a sandbox. */
  async #updateInfo(): Promise<void> {
    const { agent } = this;
    if (agent) agent.info = await agent.send({ type: 'info' }).catch(() => agent.info);
    this.changed();
  }

  #present(conversation: Conversation): void {
    this.conversation = conversation;
    this.pages.length = 0;
    this.emit('view');
    this.repaint();
    this.changed();
  }

  #receive(event: Event): void {
    const step = this.view.apply(event);
    if (event.type === 'rewind') {
      this.#present(new Conversation(this.view, this.#surroundings, this.info?.cwd, this.conversation.remarks));
    } else {
      this.conversation.draw(event, step);
    }
    for (const page of this.pages) page.followSession?.();
    this.#saveToHistory(event);
    if (event.type === 'info' || event.type === 'waiting' || event.type === 'jobs') this.changed();
    if (event.type === 'reply' || event.type === 'side_call' || event.type === 'result') this.#updateFooterSoon();
    this.emit('view');
    this.repaint();
  }

  /** What the core sends back has keys hidden, so that is what is kept. */
  #saveToHistory(event: Event): void {
    if (event.type === 'tool_call' && event.origin === 'user' && event.kind === 'run')
      this.history.save(`!${event.subject}`);
    if (event.type !== 'user' || event.agent !== 'main') return;
    if (event.origin === 'prompt' || event.origin === 'steer') this.history.save(event.text);
  }

  /** Ink is slow to draw, and steps can come by the hundred in a second. */
  #updateFooterSoon(): void {
    this.#footerDue ??= setTimeout(() => {
      this.#footerDue = undefined;
      this.changed();
    }, FOOTER_MS);
  }
}
