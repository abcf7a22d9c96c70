import { judge } from '../policy/gate.ts';
import { messageOf } from '../protocol/failure.ts';
import type { CommandOf, Result, SessionInfo } from '../protocol/index.ts';
import type { Shell } from '../shell/shell.ts';
import { TOOLS } from '../tools/profiles.ts';
import type { SessionParts } from './open-session.ts';
import { type Ending, newTally, runTurn, type Turn } from './turn.ts';

/** One conversation. Runs its turns one at a time, and takes the commands that arrive during them. */
export class Session {
  readonly #parts: SessionParts;
  /** The running turn and those that wait behind it. */
  readonly #turns = new Set<AbortController>();
  readonly #steering: { message: CommandOf<'steer'>; settle(taken: boolean): void }[] = [];
  readonly #questions = new Map<string, (refusal?: string) => void>();
  #queue: Promise<unknown> = Promise.resolve();
  #shell: Promise<Shell> | undefined;
  #spentUsd = 0;

  constructor(parts: SessionParts) {
    this.#parts = parts;
  }

  get info(): SessionInfo {
    return this.#parts.info;
  }

  prompt(message: CommandOf<'prompt'>): Promise<Result> {
    const controller = new AbortController();
    this.#turns.add(controller);
    const result = this.#queue.then(() => this.#run(message, controller));
    this.#queue = result;
    return result;
  }

  steer(message: CommandOf<'steer'>): Promise<boolean> {
    return new Promise((settle) => (this.#turns.size ? this.#steering.push({ message, settle }) : settle(false)));
  }

  interrupt(): void {
    for (const controller of this.#turns) controller.abort();
    for (const answer of this.#questions.values()) answer('the user interrupted the turn');
  }

  approve({ callId, allow, reason }: CommandOf<'approve'>): void {
    this.#questions.get(callId)?.(allow ? undefined : `the user said no${reason ? `: ${reason}` : ''}`);
  }

  async close(): Promise<void> {
    this.interrupt();
    await this.#queue;
    await (await this.#shell)?.restart();
    this.#parts.recorder.close();
  }

  async #run({ text, images }: CommandOf<'prompt'>, controller: AbortController): Promise<Result> {
    const turn = this.#newTurn(controller.signal);
    let ending: Ending;
    try {
      turn.record({ type: 'user', origin: 'prompt', text, images });
      ending = await runTurn(turn);
    } catch (error) {
      ending = { status: 'failed', text: messageOf(error) };
    }
    this.#turns.delete(controller);
    for (const { settle } of this.#steering.splice(0)) settle(false);
    const { steps, usage, costUsd, denied } = turn.tally;
    this.#spentUsd += costUsd ?? 0;
    // With nobody there to ask, a denial must never pass for success.
    const blocked = ending.status === 'done' && denied.length && !this.#parts.approvals;
    const status = blocked ? 'blocked' : ending.status;
    const result: Result = {
      type: 'result',
      status,
      text: ending.text,
      sessionId: turn.sessionId,
      steps,
      usage,
      costUsd,
      denied,
    };
    try {
      return turn.record(result);
    } catch {
      // Only this last line is missing from the journal, or else the result already says what is wrong.
      return this.#parts.workspace.redact(result);
    }
  }

  #newTurn(signal: AbortSignal): Turn {
    const { info, settings, model, workspace, recorder } = this.#parts;
    const shell = () => {
      this.#shell ??= import('../shell/shell.ts').then(({ Shell }) => new Shell(workspace.root, settings.env));
      return this.#shell;
    };
    return {
      sessionId: info.sessionId,
      model,
      tools: TOOLS[info.profile],
      history: recorder.history,
      context: { workspace, shell, memory: {}, signal },
      maxSteps: settings.maxSteps,
      budget: (settings.maxCost ?? Number.POSITIVE_INFINITY) - this.#spentUsd,
      record: recorder.record,
      emit: recorder.emit,
      refusal: this.#refusal,
      takeSteering: () => {
        const waiting = this.#steering.splice(0);
        for (const { settle } of waiting) settle(true);
        for (const { message } of waiting) recorder.record({ ...message, type: 'user', origin: 'steer' });
        return waiting.length > 0;
      },
      tally: newTally(),
    };
  }

  readonly #refusal: Turn['refusal'] = async (access, call) => {
    const { info, workspace, approvals, recorder } = this.#parts;
    const verdict = judge(access, info.mode, workspace);
    if (verdict.answer === 'allow') return undefined;
    if (verdict.answer === 'deny' || !approvals) return verdict.reason;
    const answer = new Promise<string | undefined>((resolve) => this.#questions.set(call.callId, resolve));
    recorder.emit({ type: 'approval_request', ...call, access, reason: verdict.reason });
    return answer.finally(() => this.#questions.delete(call.callId));
  };
}
