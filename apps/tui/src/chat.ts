import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import {
  type Agent,
  type AgentOptions,
  type Answers,
  type Command,
  dataFolder,
  describeActivity,
  describeMissing,
  type Event,
  isFile,
  type Mode,
  mentionsIn,
  messageOf,
  type SessionInfo,
  type SessionView,
} from '@tarn/core';
import { findCommand, type Invocation, type Option, type UserCommand } from '@tarn/core/commands';
import type { Message } from './backlog.ts';
import { Composer } from './composer/composer.ts';
import { History } from './composer/history.ts';
import type { Conversation } from './conversation.ts';
import { CurrentSession } from './current-session.ts';
import type { Question } from './dialog.ts';
import { Dialogs } from './dialogs.ts';
import type { Terminal } from './terminal/terminal.ts';
import { RED } from './text/style.ts';
import { note } from './transcript/items.tsx';
import type { Item } from './transcript/viewport.ts';
import type { Page } from './views/page.ts';
import { WorkQueue } from './work-queue.ts';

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
  options: AgentOptions;
  /** Counts the changes that the dock shows. */
  version = 0;
  readonly #session = new CurrentSession({
    changed: () => this.changed(),
    repaint: () => this.repaint(),
    viewChanged: (event) => this.#followView(event),
  });
  readonly #queue = new WorkQueue({
    changed: () => this.changed(),
    ringBell: () => this.terminal.write('\x07'),
    ended: (held, goesOn) => this.#afterWork(held, goesOn),
  });
  #messageCount = 0;

  constructor(host: Host, options: AgentOptions, commands: ChatCommand[]) {
    super();
    this.terminal = host.terminal;
    this.commands = commands;
    this.quit = host.quit;
    this.crash = host.crash;
    this.options = options;
  }

  get agent(): Agent | undefined {
    return this.#session.agent;
  }

  get conversation(): Conversation {
    return this.#session.conversation;
  }

  get pages(): Page[] {
    return this.#session.pages;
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
    return Boolean(this.#queue.current?.label);
  }

  /** What the spinner stands for. It rests while a question waits. */
  get spinner(): { label: string; since: number } | undefined {
    const work = this.#queue.current;
    if (!work?.label || this.dialogs.hasGuarded) return undefined;
    return { label: describeActivity(this.view.activity) ?? work.label, since: work.since };
  }

  /** What has been sent and not yet acted on: the messages that wait for the next step, then those that wait for idle. */
  get queued(): { key: string; text: string }[] {
    const steering = this.view.activity.waiting.map(({ id, text }) => ({ key: `steering ${id}`, text }));
    const held = this.#queue.backlog.held.map(({ number, text }) => ({ key: `held ${number}`, text }));
    return [...steering, ...held];
  }

  get #isTypingPrompt(): boolean {
    const { text } = this.composer.draft;
    return Boolean(text) && !text.startsWith('/') && !this.busy;
  }

  changed(): void {
    this.version++;
    this.emit('change');
    if (this.#isTypingPrompt) this.#session.prepare();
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

  send<C extends Command>(command: C): Promise<Answers[C['type']]> {
    return this.#session.send(command);
  }

  interrupt(): void {
    void this.agent?.interrupt();
  }

  /** Puts another session in place of the current one, which stays if the new one cannot open. */
  open(more: AgentOptions = {}, opening?: Promise<Agent>): Promise<void> {
    return this.#session.open({ ...this.options, ...more }, opening);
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
    const work = this.#queue.current;
    if (work) return this.#enqueue(message, work.isSteerable && !command && !isShellLine);
    if (command) return this.work('', () => this.#falseOnError(this.#runCommand(command)));
    if (isShellLine) return this.work('Running', () => this.#falseOnError(this.#runShellLine(text)));
    return this.work('Thinking', () => this.#prompt(message));
  }

  /**
   * Holds messages back until `task` ends, with a spinner if there is a label. If it resolves to true they are then sent,
   * and otherwise they go back into the draft.
   */
  work(label: string, task: () => Promise<boolean>): Promise<void> {
    return this.#queue.run(label, task);
  }

  /** Starts the spinner in the middle of some work. */
  showBusy(label: string): void {
    this.#queue.relabel(label);
    this.changed();
    this.repaint();
  }

  #afterWork(held: Message[], goesOn: boolean): void {
    if (goesOn) {
      for (const { text, mentionedIn } of held) void this.submit(text, { mentionedIn });
    } else if (held.length) {
      this.composer.restore(held.map(({ text }) => text).join('\n'));
    }
    this.changed();
    this.repaint();
    void this.#session.updateInfo();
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
    const turn = (this.agent as Agent).prompt(message.text, this.#attachmentsOf(message));
    const result = await this.#queue.steerableDuring(turn).catch((error) => this.#report(error));
    if (!result) return false;

    // A prompt that the model never answered goes back into the draft.
    if (result.status === 'failed' && !result.steps) this.#queue.backlog.hold(message);
    if (result.status !== 'done') return false;
    if (this.info?.mode === 'read-only' && !this.#queue.backlog.held.length) void this.#offerPlan();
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
    if (steers)
      this.#queue.backlog.offer(message, (this.agent as Agent).steer(message.text, this.#attachmentsOf(message)));
    else this.#queue.backlog.hold(message);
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

  #followView(event?: Event): void {
    if (event) this.#saveToHistory(event);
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
}
