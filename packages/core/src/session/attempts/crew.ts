import { modelOptions } from '../../config/model-name.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { AgentOptions, Event, EventOf } from '../../protocol/index.ts';
import { openSession } from '../open-session.ts';
import type { Session } from '../session.ts';

/** These say something of the user's own session, and of no other. */
const ONLY_FOR_OWNER: AgentOptions = {
  resume: undefined,
  fork: undefined,
  sessionId: undefined,
  trajectoryFile: undefined,
  patchPath: undefined,
};

interface Assignment {
  /** The attempt's number, or 0 for a selector. */
  number: number;
  /** MODEL or PROVIDER:MODEL. Default: the owner's. */
  model?: string;
  options: AgentOptions;
  onEvent?(event: Event): void;
}

/**
 * The sessions that work for one turn of their owner. They spend from its budget, stop when it is interrupted, and
 * wait together when one of them meets a rate limit.
 */
export class Crew {
  /** Names this run among all others. */
  readonly group: string;
  readonly #owner: Session;
  readonly #signal: AbortSignal;
  readonly #working = new Set<Session>();
  /** For each provider, the time before which it is sent no request. */
  readonly #heldUntil = new Map<string, number>();
  readonly #noticesGiven = new Set<string>();
  #hostCalls = 0;

  constructor(owner: Session, signal: AbortSignal) {
    this.group = `${owner.opening.facts.sessionId}-${Date.now().toString(36)}`;
    this.#owner = owner;
    this.#signal = signal;
    signal.addEventListener('abort', () => {
      for (const member of this.#working) member.interrupt();
    });
  }

  /** Opens a session for `work`, and closes it afterwards. Throws if the turn has been stopped or the budget is spent. */
  async employ<T>(assignment: Assignment, work: (member: Session) => Promise<T>): Promise<T> {
    this.#requireRunning();
    let opened: Session | undefined;
    const member = await openSession(this.#optionsFor(assignment), (event) => {
      if (opened) this.#follow(opened, assignment.number, event);
      assignment.onEvent?.(event);
    });
    opened = member;
    this.#working.add(member);
    try {
      member.budget.drawOn(this.#owner.budget);
      this.#applyHold(member);
      // Its steps may join the owner's conversation, in which no two calls have the same id.
      for (const id of this.#owner.recorder.history.callIds) member.recorder.history.callIds.add(id);
      this.#requireRunning();
      return await work(member);
    } finally {
      this.#working.delete(member);
      await member.close();
    }
  }

  #optionsFor({ number, model: name, options }: Assignment): AgentOptions {
    const { opening, info } = this.#owner;
    const { provider = info.provider, model } = name ? modelOptions(name) : info;
    return {
      ...opening.model.optionsFor(provider, model),
      ...ONLY_FOR_OWNER,
      mode: info.mode,
      profile: info.profile,
      approvals: false,
      lakeview: false,
      attempt: { group: this.group, number, owner: info.sessionId },
      ...options,
    };
  }

  #requireRunning(): void {
    if (this.#signal.aborted) throw new Error('Interrupted.');
    const { exceeded } = this.#owner.budget;
    if (exceeded) throw new Error(exceeded);
  }

  #follow(member: Session, number: number, event: Event): void {
    // An interrupt can come before the member's turn is in its queue.
    if (this.#signal.aborted) member.interrupt();
    if (event.type === 'reply' || event.type === 'side_call') {
      const { model, usage, costUsd } = event;
      this.#owner.record({ type: 'side_call', purpose: 'attempts', model, usage, costUsd });
    } else if (event.type === 'retry' && event.rateLimited) {
      this.#hold(member.opening.model.model.provider, event.delayMs);
      this.#owner.record(event, `attempt ${number}`);
    } else if (event.type === 'host_call') {
      void this.#askHost(member, event);
    } else if (event.type === 'notice' && !this.#noticesGiven.has(event.text)) {
      this.#noticesGiven.add(event.text);
      this.#owner.recorder.emit(event);
    }
  }

  #hold(provider: string, ms: number): void {
    this.#heldUntil.set(provider, Math.max(Date.now() + ms, this.#heldUntil.get(provider) ?? 0));
    for (const member of this.#working) this.#applyHold(member);
  }

  #applyHold({ budget, opening }: Session): void {
    budget.holdFor((this.#heldUntil.get(opening.model.model.provider) ?? 0) - Date.now());
  }

  /** The host knows only the owner. Two members can give a call the same id, so it gets a new one. */
  async #askHost(member: Session, { callId, name, input }: EventOf<'host_call'>): Promise<void> {
    const ownId = `${this.group}-${++this.#hostCalls}`;
    const { text, outcome } = await this.#owner.toolbox
      .callHost(ownId, name, input, this.#signal)
      .catch((error) => ({ text: messageOf(error), outcome: 'failed' }));
    member.toolbox.takeHostResult({ type: 'host_result', callId, text, isError: outcome === 'failed' });
  }
}
