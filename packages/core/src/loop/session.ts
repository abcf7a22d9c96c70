import { loadSettings } from '../config/settings.ts';
import { Lakeview } from '../lakeview/lakeview.ts';
import { judge } from '../policy/gate.ts';
import { messageOf } from '../protocol/failure.ts';
import type { CommandOf, Durable, Result, SessionInfo } from '../protocol/index.ts';
import { addTotals, NO_TOTALS } from '../protocol/totals.ts';
import type { Shell } from '../shell/shell.ts';
import { TOOLS } from '../tools/profiles.ts';
import { type UserMessage, withAttachments } from './attach.ts';
import { describeModel, openModel, type SessionParts } from './open-session.ts';
import { runUserCommand } from './run-calls.ts';
import { type Ending, newTally, runTurn, type Turn } from './turn.ts';

/** One conversation. Runs its turns one at a time, and takes the commands that arrive during them. */
export class Session {
  readonly parts: SessionParts;
  /** The running turn and those that wait behind it. */
  readonly #turns = new Set<AbortController>();
  readonly #steering: { message: UserMessage; settle(taken: boolean): void }[] = [];
  readonly #questions = new Map<string, (refusal?: string) => void>();
  readonly #lakeview = new Lakeview((event) => this.#record(event));
  #queue: Promise<unknown> = Promise.resolve();
  #shell: Promise<Shell> | undefined;
  /** What has been used since the last result, which includes summaries that arrived after it. */
  #unreported = NO_TOTALS;
  #spentUsd = 0;

  constructor(parts: SessionParts) {
    this.parts = parts;
    if (parts.options.lakeview) this.#lakeview.refineWith(parts.settings);
  }

  readonly shell = (): Promise<Shell> => {
    const { workspace, settings } = this.parts;
    this.#shell ??= import('../shell/shell.ts').then(({ Shell }) => new Shell(workspace.root, settings.env));
    return this.#shell;
  };

  prompt(command: CommandOf<'prompt'>): Promise<Result> {
    return this.#enqueue(async (turn) => {
      let ending: Ending;
      try {
        const message = turn.record({
          type: 'user',
          origin: 'prompt',
          ...(await withAttachments(command, this.parts.workspace)),
        });
        this.#lakeview.beginTurn(message.text);
        ending = await runTurn(turn);
      } catch (error) {
        ending = { status: 'failed', text: messageOf(error) };
      }
      return this.#finish(turn, ending);
    });
  }

  /** Runs a command of the user's own, and shows the model how it went. */
  runCommand(command: string): Promise<undefined> {
    return this.#enqueue((turn) => runUserCommand(turn, command));
  }

  async steer(command: CommandOf<'steer'>): Promise<boolean> {
    const message = await withAttachments(command, this.parts.workspace);
    return new Promise((settle) => (this.#turns.size ? this.#steering.push({ message, settle }) : settle(false)));
  }

  interrupt(): void {
    for (const controller of this.#turns) controller.abort();
    for (const answer of this.#questions.values()) answer('the user interrupted the turn');
  }

  approve({ callId, allow, reason }: CommandOf<'approve'>): void {
    this.#questions.get(callId)?.(allow ? undefined : `the user said no${reason ? `: ${reason}` : ''}`);
  }

  /** Takes effect at the next step. */
  async setModel({ provider = this.parts.info.provider, model }: CommandOf<'set_model'>): Promise<SessionInfo> {
    const { parts } = this;
    // An address or key from a flag belongs to the provider that it was given for.
    const foreign = provider === parts.firstProvider ? {} : { baseUrl: undefined, apiKey: undefined };
    const settings = await loadSettings({ ...parts.options, ...foreign, provider, model });
    parts.model = await openModel(settings);
    parts.settings = settings;
    parts.secrets.push(...settings.secrets.filter((secret) => !parts.secrets.includes(secret)));
    if (parts.options.lakeview) this.#lakeview.refineWith(settings);
    return Object.assign(parts.info, describeModel(parts.model, settings));
  }

  async close(): Promise<void> {
    this.interrupt();
    this.#lakeview.stop();
    await this.#queue;
    await (await this.#shell)?.restart();
    this.parts.recorder.close();
    this.parts.unlock();
  }

  #enqueue<T>(work: (turn: Turn) => Promise<T>): Promise<T> {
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
      context: { workspace, shell: this.shell, memory: {}, signal },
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
      refusal: this.#refusal,
      takeSteering: () => {
        const waiting = this.#steering.splice(0);
        for (const { settle } of waiting) settle(true);
        for (const { message } of waiting) recorder.record({ type: 'user', origin: 'steer', ...message });
        return waiting.length > 0;
      },
      tally: newTally(),
    };
  }

  readonly #refusal: Turn['refusal'] = async (access, call) => {
    const { info, workspace, options, recorder } = this.parts;
    const verdict = judge(access, info.mode, workspace);
    if (verdict.answer === 'allow') return undefined;
    if (verdict.answer === 'deny' || !options.approvals) return verdict.reason;
    const answer = new Promise<string | undefined>((resolve) => this.#questions.set(call.callId, resolve));
    recorder.emit({ type: 'approval_request', ...call, access, reason: verdict.reason });
    return answer.finally(() => this.#questions.delete(call.callId));
  };
}
