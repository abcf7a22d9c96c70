import { gitBranch } from '../base/git.ts';
import { type KnownKeys, type Redact, redactor } from '../base/redact.ts';
import type { Settings } from '../config/settings.ts';
import { describeSandbox } from '../exec/sandbox/words.ts';
import type { Shell } from '../exec/shell/shell.ts';
import type { Recorder } from '../journal/recorder.ts';
import { ContextGauge } from '../loop/context-gauge.ts';
import type { Turn } from '../loop/turn.ts';
import type { AgentOptions, CommandOf, Durable, Entry, EventOf, SessionInfo } from '../protocol/index.ts';
import type { Effort, Mode } from '../protocol/names.ts';
import type { Tool } from '../tools/tool.ts';
import type { Copy } from '../workspace/copy/copy.ts';
import { SeenFiles } from '../workspace/seen-files.ts';
import { Workspace } from '../workspace/workspace.ts';
import type { Briefing } from './agent-files/briefing.ts';
import { placesFor } from './agent-files/present.ts';
import type { Skill } from './agent-files/types.ts';
import { Budget } from './budget.ts';
import type { CurrentModel } from './current-model.ts';
import { Lakeview } from './lakeview/lakeview.ts';
import { Questions } from './questions.ts';
import { notesOnAddedFolders } from './resume.ts';
import type { Safeguards } from './safeguards.ts';
import { Steering, type UserMessage } from './steering.ts';
import { Toolbox } from './toolbox.ts';
import { TurnQueue } from './turn-queue.ts';

/** What is settled when a session opens. */
export interface Opening {
  readonly options: AgentOptions;
  readonly settings: Settings;
  readonly facts: Pick<SessionInfo, 'sessionId' | 'cwd' | 'path' | 'resumedAt' | 'skills' | 'findings' | 'warnings'>;
  readonly skills: Skill[];
  /** Stands in for the plain `agent` tool, if there are named subagents. */
  readonly agentTool?: Tool;
  readonly home: string;
  /** The user's folder. It differs from `facts.cwd` if the session works in a copy. */
  readonly origin: string;
  readonly copy?: Copy;
  /** The id of the last entry that was stored before this process opened the session. */
  readonly lastStoredId: number;
  /** The effort that the journal says was last chosen. */
  readonly storedEffort?: Effort;
  /** For the model, before the first prompt. */
  readonly notes: readonly string[];
  readonly model: CurrentModel;
  readonly recorder: Recorder;
  readonly redact: Redact;
  readonly redactFromNowOn: KnownKeys['addSecrets'];
  unlock(): void;
}

/** One conversation: its parts, each of which owns its own state, and the queue in which its turns run. */
export class Session {
  readonly opening: Opening;
  readonly settings: Settings;
  readonly recorder: Recorder;
  readonly workspace: Workspace;
  readonly seen = new SeenFiles();
  readonly toolbox: Toolbox;
  readonly budget: Budget;
  readonly questions: Questions;
  readonly lakeview = new Lakeview((event) => this.record(event));
  readonly #steering: Steering;
  readonly #queue = new TurnQueue();
  readonly #gauge = new ContextGauge();
  #mode: Mode;
  #storedEffort: Effort | undefined;
  #notes: readonly string[];
  #sandbox: SessionInfo['sandbox'];
  #shell: Promise<Shell> | undefined;
  #loadedShell: Shell | undefined;
  #safeguards: Safeguards | undefined;
  #briefing: Promise<Briefing> | undefined;

  constructor(opening: Opening) {
    const { settings, options, recorder, facts, home, origin, redact } = opening;
    const truePath = (path: string) => this.#safeguards?.gate.truePath(path) ?? path;
    this.opening = opening;
    this.settings = settings;
    this.recorder = recorder;
    this.workspace = new Workspace({ root: facts.cwd, added: settings.addedFolders, home, origin, redact, truePath });
    this.toolbox = new Toolbox({
      settings,
      root: facts.cwd,
      options,
      agentTool: opening.agentTool,
      emit: recorder.emit,
      redactFromNowOn: opening.redactFromNowOn,
    });
    this.budget = new Budget(settings.maxCost);
    this.questions = new Questions(recorder.emit);
    this.#steering = new Steering(recorder.emit);
    this.#mode = settings.mode;
    this.#storedEffort = opening.storedEffort;
    this.#notes = [...opening.notes, ...notesOnAddedFolders(recorder.history.system, settings.addedFolders)];
    opening.model.whenLearned(() => this.#announceInfo());
    void this.toolbox.whenPromptsKnown(() => this.#announceInfo());
    if (options.lakeview) this.lakeview.refineWith(opening.model.settings);
  }

  get info(): SessionInfo {
    const { facts, model } = this.opening;
    return {
      ...facts,
      ...model.describe(),
      skills: [...facts.skills, ...this.toolbox.prompts.map(({ command }) => command)],
      branch: gitBranch(facts.cwd),
      mode: this.#mode,
      sandbox: this.#sandbox,
      profile: this.settings.profile,
      warnings: [...facts.warnings, ...model.warnings, ...this.toolbox.warnings],
    };
  }

  /** Trying the sandbox starts a program, so it is done only when a frontend asks, and only once. */
  async infoWithSandbox(): Promise<SessionInfo> {
    if (!this.#sandbox) {
      const { detectSandbox } = await import('../exec/sandbox/detect.ts');
      const { mechanism, problem } = await detectSandbox(this.settings.env, this.workspace.root);
      this.#sandbox = { name: mechanism?.name, problem };
    }
    return this.info;
  }

  /** Loads and starts on first use. */
  readonly shell = (): Promise<Shell> => {
    this.#shell ??= import('../exec/shell/shell.ts').then(({ Shell }) => {
      this.#loadedShell = new Shell(this.workspace.root, this.settings.env, {
        redact: redactor(this.settings.secrets),
        onJobsChanged: (jobs) => this.recorder.emit({ type: 'jobs', jobs }),
        onNotice: (text) => this.recorder.emit({ type: 'notice', text }),
      });
      return this.#loadedShell;
    });
    return this.#shell;
  };

  /** Loads on first use. */
  readonly safeguards = async (): Promise<Safeguards> => {
    if (this.#safeguards) return this.#safeguards;
    const { Safeguards } = await import('./safeguards.ts');
    const { approvals, copy } = this.opening.options;
    this.#safeguards ??= new Safeguards(this.recorder, this.opening.facts, {
      settings: this.settings,
      workspace: this.workspace,
      mode: () => this.#mode,
      sealed: copy === 'sealed',
      ask: approvals ? (question, withdrawn) => this.#ask(question, withdrawn) : undefined,
      shell: this.shell,
      redactFromNowOn: this.opening.redactFromNowOn,
      stopTurn: () => this.interrupt(),
    });
    return this.#safeguards;
  };

  /** The instruction files. Loads on first use. */
  briefing(): Promise<Briefing> {
    const places = () => placesFor(this.workspace.root, this.settings.env);
    this.#briefing ??= import('./briefing-for.ts').then(({ briefingFor }) => briefingFor(places(), this));
    return this.#briefing;
  }

  /** Undefined if nothing has needed them yet. */
  get loadedSafeguards(): Safeguards | undefined {
    return this.#safeguards;
  }

  /** Journals an event, and counts what it cost. */
  readonly record = <E extends Durable>(event: E, agent?: string): E & Entry => {
    if (event.type === 'reply' || event.type === 'side_call') this.budget.count(event);
    return this.recorder.record(event, agent);
  };

  /** Runs `work` when no turn does. It can be interrupted like one. */
  enqueue<T>(work: (turn: Turn) => Promise<T>, tag?: string): Promise<T> {
    const dropSteering = () => this.#steering.drop();
    return this.#queue.add((signal) => work(this.#newTurn(signal)), dropSteering, tag);
  }

  /** True once the message is part of the running turn; false if there is none, or it ends first. */
  async steer(message: UserMessage): Promise<boolean> {
    return this.#queue.runningSignal ? this.#steering.add(message) : false;
  }

  interrupt(tag?: string): void {
    this.#queue.interrupt(tag);
    // A job can have a question open while no turn runs.
    const isIdleOrInterrupted = this.#queue.runningSignal?.aborted ?? !tag;
    if (isIdleOrInterrupted) this.questions.declineAll();
  }

  setMode(mode: Mode): void {
    this.#mode = mode;
    this.#announceInfo();
  }

  async setModel({ provider, model }: CommandOf<'set_model'>): Promise<SessionInfo> {
    const { model: current, options } = this.opening;
    await current.switchTo(provider ?? current.model.provider, model);
    if (options.lakeview) this.lakeview.refineWith(current.settings);
    if (current.spellingWarning) this.recorder.emit({ type: 'notice', text: current.spellingWarning });
    return this.#announceInfo();
  }

  async setEffort(effort: Effort): Promise<SessionInfo> {
    await this.opening.model.setEffort(effort);
    // A session in which nothing has been said leaves no file, so its effort waits for the first prompt.
    if (this.recorder.history.messages.length) this.#storeEffort();
    return this.#announceInfo();
  }

  /** Records what the model has yet to hear. The gate follows a new mode at once, but the model only between steps. */
  informModel(): void {
    const news = this.#loadedShell?.takeNews() ?? [];
    for (const text of [...this.#notes, ...news]) this.record({ type: 'user', origin: 'note', text });
    this.#notes = [];
    this.#storeEffort();
    if (this.recorder.history.mode !== this.#mode) this.#recordMode();
  }

  async close(): Promise<void> {
    this.interrupt();
    this.lakeview.stop();
    await this.#queue.drained();
    await Promise.all([this.#shell, this.toolbox.mcp].map(async (part) => (await part)?.close()));
    await this.opening.copy?.remove();
    await this.#safeguards?.gate.close();
    await this.#safeguards?.checkpoints.close();
    this.recorder.close();
    this.opening.unlock();
  }

  #storeEffort(): void {
    const effort = this.opening.model.chosenEffort;
    if (effort && effort !== this.#storedEffort) this.record({ type: 'effort', effort });
    this.#storedEffort = effort;
  }

  #recordMode(): void {
    const { history } = this.recorder;
    const describe = (mode: Mode) => describeSandbox(mode, this.settings.env, this.workspace.root);
    // Before the first message, the system prompt has just said it.
    if (history.messages.length && describe(history.mode) !== describe(this.#mode)) {
      this.record({ type: 'user', origin: 'note', text: `The user has changed the mode. ${describe(this.#mode)}` });
    }
    this.record({ type: 'mode', mode: this.#mode });
  }

  #announceInfo(): SessionInfo {
    const { info } = this;
    this.recorder.emit({ type: 'info', info });
    return info;
  }

  async #ask(question: EventOf<'approval_request'>, withdrawn?: AbortSignal): Promise<CommandOf<'approve'>> {
    if (this.#queue.runningSignal?.aborted) return { type: 'approve', callId: question.callId, allow: false };
    return this.questions.ask(question, withdrawn);
  }

  #takeSteering(): boolean {
    this.informModel();
    const messages = this.#steering.take();
    for (const message of messages) this.record({ type: 'user', origin: 'steer', ...message });
    return messages.length > 0;
  }

  #newTurn(signal: AbortSignal): Turn {
    const { settings, workspace, recorder, toolbox, seen, shell, opening } = this;
    return {
      sessionId: opening.facts.sessionId,
      get model() {
        return opening.model.model;
      },
      get tools() {
        return toolbox.tools;
      },
      history: recorder.history,
      gauge: this.#gauge,
      context: { workspace, seen, settings, shell, signal },
      maxSteps: settings.maxSteps,
      tally: { steps: 0, denied: [], calls: [], newPaths: [] },
      overBudget: () => this.budget.exceeded,
      heldUntil: () => this.budget.heldUntil,
      record: this.record,
      emit: recorder.emit,
      summarize: (reply, actions) => this.lakeview.summarize(reply, actions),
      guard: this.safeguards,
      delegate: async (...job) => (await import('../loop/subagent.ts')).runSubagent(...job),
      modelFor: async ({ model, name }) => (model ? opening.model.otherModel(model, name) : undefined),
      // A researcher is told nothing of the project.
      instructionsFor: async (paths, told) =>
        settings.profile === 'research' ? [] : (await this.briefing()).forWorkOn(paths, told),
      takeSteering: () => this.#takeSteering(),
      waitingMessages: () => this.#steering.messages,
    };
  }
}
