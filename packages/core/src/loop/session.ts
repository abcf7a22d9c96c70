import { loadSettings } from '../config/settings.ts';
import { ContextGauge } from '../context/size.ts';
import { Lakeview } from '../lakeview/lakeview.ts';
import { messageOf } from '../protocol/failure.ts';
import type { CommandOf, Durable, EventOf, Result, SessionInfo } from '../protocol/index.ts';
import { addTotals, NO_TOTALS } from '../protocol/totals.ts';
import { catalogOf } from '../providers/catalog.ts';
import type { Shell } from '../shell/shell.ts';
import { TOOLS } from '../tools/profiles.ts';
import { schemaOf } from '../tools/tool.ts';
import { type UserMessage, withAttachments } from './attach.ts';
import { describeModel, openModel, type SessionParts } from './open-session.ts';
import { runUserCommand } from './run-calls.ts';
import type { Safeguards } from './safeguards.ts';
import { systemPrompt } from './system-prompt.ts';
import { type Ending, INTERRUPTED, newTally, runTurn, type Turn } from './turn.ts';

/** One conversation. Runs its turns one at a time, and takes the commands that arrive during them. */
export class Session {
  readonly parts: SessionParts;
  /** The running turn and those that wait behind it. */
  readonly #turns = new Set<AbortController>();
  readonly #steering: { message: UserMessage; settle(taken: boolean): void }[] = [];
  readonly #questions = new Map<string, (answer: CommandOf<'approve'>) => void>();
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
    if (parts.options.lakeview) this.#lakeview.refineWith(parts.settings);
  }

  readonly shell = (): Promise<Shell> => {
    const { workspace, settings } = this.parts;
    this.#shell ??= import('../shell/shell.ts').then(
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

  prompt(command: CommandOf<'prompt'>): Promise<Result> {
    return this.enqueue(async (turn) => {
      let ending: Ending;
      try {
        this.#prepare();
        const message = turn.record({
          type: 'user',
          origin: 'prompt',
          ...(await withAttachments(command, this.parts.workspace, this.safeguards)),
        });
        this.#lakeview.beginTurn(message.text);
        ending = await runTurn(turn);
      } catch (error) {
        ending = turn.context.signal.aborted ? INTERRUPTED : { status: 'failed', text: messageOf(error) };
      }
      await (await this.#safeguards)?.checkpoints
        .settle(true)
        .catch((error) => turn.emit({ type: 'notice', text: messageOf(error) }));
      return this.#finish(turn, ending);
    });
  }

  /** Runs a command of the user's own, and shows the model how it went. */
  runCommand(command: string): Promise<boolean> {
    return this.enqueue((turn) => runUserCommand(turn, command));
  }

  async steer(command: CommandOf<'steer'>): Promise<boolean> {
    const message = await withAttachments(command, this.parts.workspace, this.safeguards);
    return new Promise((settle) => (this.#turns.size ? this.#steering.push({ message, settle }) : settle(false)));
  }

  interrupt(): void {
    for (const controller of this.#turns) controller.abort();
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
    parts.settings = { ...settings, permissions: parts.settings.permissions };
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
    await (await this.#shell)?.close();
    (await this.#safeguards)?.checkpoints.store.close();
    this.parts.recorder.close();
    this.parts.unlock();
  }

  /** Runs `work` when no turn does. It can be interrupted like one. */
  enqueue<T>(work: (turn: Turn) => Promise<T>): Promise<T> {
    this.parts.loaded = undefined;
    const controller = new AbortController();
    this.#turns.add(controller);
    const outcome = this.#queue
      .then(() => work(this.#newTurn(controller.signal)))
      .finally(() => {
        this.#turns.delete(controller);
        for (const { settle } of this.#steering.splice(0)) settle(false);
      });
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  readonly #record = <E extends Durable>(event: E) => {
    if (event.type === 'reply' || event.type === 'side_call') {
      this.#unreported = addTotals(this.#unreported, event);
      this.#spentUsd += event.costUsd ?? (event.type === 'reply' && event.stop !== 'interrupted' ? Number.NaN : 0);
    }
    return this.parts.recorder.record(event);
  };

  #finish({ sessionId, tally: { steps, denied } }: Turn, { status, text }: Ending): Result {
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
      tools: TOOLS[info.profile],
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
      tally: newTally(),
    };
  }

  /** A resumed session keeps its stored prompt and tools, so that the provider's cache and reasoning stay valid. */
  #prepare(): void {
    const { recorder, info, settings, notes } = this.parts;
    const { profile, cwd } = info;
    if (recorder.history.profile !== profile)
      recorder.record({
        type: 'context',
        profile,
        system: systemPrompt(profile, cwd, settings.env),
        tools: TOOLS[profile].map(schemaOf),
      });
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
    if ([...this.#turns][0]?.signal.aborted) return Promise.resolve({ type: 'approve', callId, allow: false });
    const answer = new Promise<CommandOf<'approve'>>((resolve) => this.#questions.set(callId, resolve));
    this.parts.recorder.emit(request);
    return answer.finally(() => this.#questions.delete(callId));
  };
}
