import { catalogOf } from '../config/catalog.ts';
import { loadSettings } from '../config/settings.ts';
import type { Shell } from '../exec/shell/shell.ts';
import { ContextGauge } from '../loop/context-gauge.ts';
import { runUserCommand } from '../loop/run-calls.ts';
import { failed, INTERRUPTED, runTurn } from '../loop/run-turn.ts';
import { type Ending, newTally, type Turn } from '../loop/turn.ts';
import { messageOf } from '../protocol/failure.ts';
import type { CommandOf, Durable, EventOf, Result, SessionInfo } from '../protocol/index.ts';
import { addTotals, NO_TOTALS } from '../protocol/totals.ts';
import { schemaOf } from '../tools/tool.ts';
import { type UserMessage, withAttachments } from './attach.ts';
import { Lakeview } from './lakeview/lakeview.ts';
import { describeModel, openModel, type SessionParts } from './open-session.ts';
import { describeSkills } from './prompt/skills.ts';
import { systemPrompt } from './prompt/system-prompt.ts';
import type { Safeguards } from './safeguards.ts';
import { Toolbox } from './toolbox.ts';

/** One conversation. Runs its turns one at a time, and takes the commands that arrive during them. */
export class Session {
  readonly parts: SessionParts;
  /** The running turn and those that wait behind it, with their tags. */
  readonly #turns = new Map<AbortController, string | undefined>();
  readonly #steering: { message: UserMessage; settle(taken: boolean): void }[] = [];
  readonly #questions = new Map<string, (answer: CommandOf<'approve'>) => void>();
  readonly toolbox: Toolbox;
  #heldUntil = 0;
  readonly #gauge = new ContextGauge();
  readonly #lakeview = new Lakeview((event) => this.#record(event));
  #queue: Promise<unknown> = Promise.resolve();
  #shell: Promise<Shell> | undefined;
  #safeguards: Promise<Safeguards> | undefined;
  /** What has been used since the last result, which includes summaries that arrived after it. */
  #unreported = NO_TOTALS;
  #spentUsd = 0;

  constructor(parts: SessionParts) {
    this.parts = parts;
    this.toolbox = new Toolbox(parts);
    if (parts.options.lakeview) this.#lakeview.refineWith(parts.settings);
  }

  readonly shell = (): Promise<Shell> => {
    const { workspace, settings } = this.parts;
    this.#shell ??= import('../exec/shell/shell.ts').then(
      ({ Shell }) => new Shell(workspace.root, settings.env, workspace.redact),
    );
    return this.#shell;
  };

  readonly safeguards = (): Promise<Safeguards> => {
    const ask = this.parts.options.approvals ? this.#ask : undefined;
    this.#safeguards ??= import('./safeguards.ts').then(
      ({ Safeguards }) => new Safeguards(this.parts, { ask, shell: this.shell }),
    );
    return this.#safeguards;
  };

  async prompt(command: CommandOf<'prompt'>): Promise<Result> {
    const schema = await this.#answerSchema(command);
    const skill = this.parts.info.skills.find(
      ({ name }) => command.text.trim().split(/\s/, 1)[0]?.toLowerCase() === `/${name}`,
    );
    const attach = [...(command.attach ?? []), ...(skill ? [skill.path] : [])];
    const text = this.parts.copy?.translate(command.text) ?? command.text;
    return this.runTurn(async (turn) => {
      const message = turn.record({
        type: 'user',
        origin: 'prompt',
        ...(await withAttachments({ ...command, text, attach }, this.parts.workspace, this.safeguards)),
      });
      if (schema) turn.record({ type: 'user', origin: 'note', text: schema.instruction });
      this.#lakeview.beginTurn(message.text);
      const { objection } = turn;
      const ending = await runTurn(
        Object.assign(turn, {
          objection: async (answer: string) => (await schema?.objection(answer)) ?? objection(answer),
        }),
      );
      return schema && ending.status === 'done'
        ? { ...ending, text: JSON.stringify(schema.output), output: schema.output }
        : ending;
    }, command.tag);
  }

  async #answerSchema({ outputSchema, hostChecks, tag = '' }: CommandOf<'prompt'>) {
    if (!outputSchema) return undefined;
    const { AnswerSchema, checkAgainst } = await import('./answer-schema.ts');
    const byHost = async (value: unknown) => {
      const { isError, text } = await this.toolbox.callHost(tag, tag, value, this.#running?.signal);
      return isError ? text : undefined;
    };
    return new AnswerSchema(outputSchema, hostChecks ? byHost : await checkAgainst(outputSchema));
  }

  get #running(): AbortController | undefined {
    return this.#turns.keys().next().value;
  }

  /** Whatever `body` does or throws, the turn ends in a result. */
  runTurn(body: (turn: Turn) => Promise<Ending>, tag?: string): Promise<Result> {
    return this.enqueue(async (turn) => {
      const fail = (error: unknown): Ending => (turn.context.signal.aborted ? INTERRUPTED : failed(error));
      const notify = (error: unknown) => turn.emit({ type: 'notice', text: messageOf(error) });
      const ending = await this.prepare(turn)
        .then(() => body(turn))
        .catch(fail);
      await (await this.#safeguards)?.checkpoints.settle(true).catch(notify);
      const result = this.#finish(turn, ending);
      const { trajectoryFile, patchPath } = this.parts.options;
      if (!trajectoryFile && !patchPath) return result;
      // A script that asked for a file must not take its absence for success.
      return (await import('./deliver.ts')).writeFiles(this).then(
        () => result,
        (error) => ({
          ...result,
          status: 'failed',
          text: `${result.text}\nA file could not be written: ${messageOf(error)}`,
        }),
      );
    }, tag);
  }

  /** Runs a command of the user's own, and shows the model how it went. */
  runCommand(command: string): Promise<boolean> {
    return this.enqueue((turn) => runUserCommand(turn, command));
  }

  async steer(command: CommandOf<'steer'>): Promise<boolean> {
    const message = await withAttachments(command, this.parts.workspace, this.safeguards);
    return new Promise((settle) => (this.#turns.size ? this.#steering.push({ message, settle }) : settle(false)));
  }

  hold({ ms, spent }: CommandOf<'hold'>): undefined {
    this.#heldUntil = Math.max(this.#heldUntil, Date.now() + ms);
    if (spent) this.#spentUsd = Number.POSITIVE_INFINITY;
  }

  charge(usd: number): undefined {
    this.#spentUsd += usd;
  }

  interrupt(only?: string): void {
    for (const [controller, tag] of this.#turns) if (!only || only === tag) controller.abort();
    if (!this.#running?.signal.aborted) return;
    for (const [callId, answer] of this.#questions) answer({ type: 'approve', callId, allow: false });
  }

  approve(answer: CommandOf<'approve'>): void {
    this.#questions.get(answer.callId)?.(answer);
  }

  /** Takes effect at the next step. */
  async setModel({ provider = this.parts.info.provider, model }: CommandOf<'set_model'>): Promise<SessionInfo> {
    const { parts } = this;
    // An address or key from a flag belongs to the provider that it was given for.
    const foreign = provider === parts.firstProvider ? {} : { baseUrl: undefined, apiKey: undefined };
    const settings = await loadSettings({ ...parts.options, ...foreign, provider, model });
    parts.model = await openModel(settings);
    parts.settings = { ...parts.settings, endpoint: settings.endpoint, layers: settings.layers };
    parts.secrets.push(...settings.secrets.filter((secret) => !parts.secrets.includes(secret)));
    if (parts.options.lakeview) this.#lakeview.refineWith(settings);
    const { provider: name, info: facts } = settings.endpoint;
    const unknown = !facts.context_window && Object.keys(catalogOf(name)).length > 0;
    if (unknown)
      parts.recorder.emit({
        type: 'notice',
        text: `Tarn's catalogue has no ${parts.model.model} for ${name}. Check the spelling.`,
      });
    return Object.assign(parts.info, describeModel(parts.model, settings));
  }

  async close(): Promise<void> {
    this.interrupt();
    this.#lakeview.stop();
    await this.#queue;
    await Promise.all([this.#shell, this.toolbox.mcp].map(async (part) => (await part)?.close()));
    await this.parts.copy?.remove();
    (await this.#safeguards)?.checkpoints.store.close();
    this.parts.recorder.close();
    this.parts.unlock();
  }

  /** Runs `work` when no turn does. It can be interrupted like one. */
  enqueue<T>(work: (turn: Turn) => Promise<T>, tag?: string): Promise<T> {
    const controller = new AbortController();
    this.#turns.set(controller, tag);
    const outcome = this.#queue
      .then(() => work(this.#newTurn(controller.signal)))
      .finally(() => {
        this.#turns.delete(controller);
        for (const { settle } of this.#steering.splice(0)) settle(false);
      });
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  readonly #record = <E extends Durable>(event: E, agent?: string) => {
    if (event.type === 'reply' || event.type === 'side_call') {
      this.#unreported = addTotals(this.#unreported, event);
      this.#spentUsd += event.costUsd ?? (event.type === 'reply' && event.stop !== 'interrupted' ? Number.NaN : 0);
    }
    return this.parts.recorder.record(event, agent);
  };

  #finish({ sessionId, tally: { steps, denied } }: Turn, { status, text, ...more }: Ending): Result {
    // With nobody there to ask, a denial must never pass for success.
    const blocked = status === 'done' && denied.length && !this.parts.options.approvals;
    const result: Result = {
      type: 'result',
      status: blocked ? 'blocked' : status,
      text,
      sessionId,
      steps,
      ...this.#unreported,
      denied,
      ...more,
    };
    this.#unreported = NO_TOTALS;
    try {
      this.#record(result);
    } catch {
      // Only this last line is missing from the journal, or else the result already says what is wrong.
    }
    return this.parts.workspace.redact(result);
  }

  #newTurn(signal: AbortSignal): Turn {
    const { parts } = this;
    const { info, settings, workspace, recorder } = parts;
    return {
      sessionId: info.sessionId,
      get model() {
        return parts.model;
      },
      tools: this.toolbox.tools,
      heldUntil: () => this.#heldUntil,
      objection: (answer) => this.#objection(answer, signal),
      history: recorder.history,
      context: { workspace, settings, shell: this.shell, memory: {}, signal },
      maxSteps: settings.maxSteps,
      overBudget: () => {
        if (!settings.maxCost || this.#spentUsd < settings.maxCost) return undefined;
        return Number.isNaN(this.#spentUsd)
          ? 'Stopped: the provider did not say what a reply used, so --max-cost cannot be kept.'
          : 'Stopped at the spending limit (--max-cost).';
      },
      record: this.#record,
      emit: recorder.emit,
      summarize: (reply, actions) => this.#lakeview.summarize(reply, actions),
      gauge: this.#gauge,
      safeguards: this.safeguards,
      takeSteering: () => {
        this.#tellMode();
        const waiting = this.#steering.splice(0);
        for (const { settle } of waiting) settle(true);
        for (const { message } of waiting) recorder.record({ type: 'user', origin: 'steer', ...message });
        return waiting.length > 0;
      },
      waitingMessages: () => this.#steering.map(({ message }) => message),
      tally: newTally(),
    };
  }

  async #objection(answer: string, signal: AbortSignal): Promise<string | undefined> {
    const { options, settings } = this.parts;
    if (options.mustPatch && !(await (await import('./deliver.ts')).patchOf(this)).changesSource) {
      return 'The task is not finished: it requires a change to something other than tests, and there is none yet.';
    }
    if (!settings.hooks.turn_end.length) return undefined;
    const feedback = await (await this.safeguards()).hooks(
      'turn_end',
      { answer },
      { settings, signal, shell: this.shell, callId: 'hook' },
    );
    return feedback && !signal.aborted ? `You cannot stop yet. A hook of the user's says:\n${feedback}` : undefined;
  }

  /** A resumed session keeps its stored prompt and tools if it can, so that the provider's cache and reasoning stay valid. */
  async prepare(turn: Turn): Promise<void> {
    const { recorder, info, settings, notes } = this.parts;
    const { profile, cwd, skills } = info;
    const { history } = recorder;
    turn.tools = await this.toolbox.settle(turn.context.signal);
    const names = (tools: { name: string }[]) => tools.map(({ name }) => name).join();
    if (history.profile !== profile || names(history.tools) !== names(turn.tools)) {
      const warn = (text: string) => recorder.emit({ type: 'notice', text });
      const system = systemPrompt(profile, cwd, settings.env, warn) + describeSkills(skills);
      recorder.record({
        type: 'context',
        profile,
        maxSteps: settings.maxSteps,
        system,
        tools: turn.tools.map(schemaOf),
      });
    }
    for (const text of notes.splice(0)) recorder.record({ type: 'user', origin: 'note', text });
    this.#tellMode();
  }

  /** The gate follows a new mode at once, but the model hears of it between steps, where no request is under way. */
  #tellMode(): void {
    const { recorder, info } = this.parts;
    if (recorder.history.mode !== info.mode) recorder.record({ type: 'mode', mode: info.mode });
  }

  readonly #ask = (request: EventOf<'approval_request'>): Promise<CommandOf<'approve'>> => {
    const { callId } = request;
    if (this.#running?.signal.aborted) return Promise.resolve({ type: 'approve', callId, allow: false });
    const answer = new Promise<CommandOf<'approve'>>((resolve) => this.#questions.set(callId, resolve));
    this.parts.recorder.emit(request);
    return answer.finally(() => this.#questions.delete(callId));
  };
}
