import type { CommandOf, EventOf, Live } from '../protocol/index.ts';

type Answer = CommandOf<'approve'>;

/** The requests for approval that wait for the user's answer. */
export class Questions {
  readonly #emit: (event: Live) => void;
  readonly #open = new Map<string, (answer: Answer) => void>();

  constructor(emit: (event: Live) => void) {
    this.#emit = emit;
  }

  ask(question: EventOf<'approval_request'>): Promise<Answer> {
    return new Promise((resolve) => {
      this.#open.set(question.callId, resolve);
      this.#emit(question);
    });
  }

  /** A second answer to the same question changes nothing. */
  answer(answer: Answer): void {
    const { callId, allow } = answer;
    const resolve = this.#open.get(callId);
    if (!resolve) return;
    this.#open.delete(callId);
    this.#emit({ type: 'approval_answered', callId, allow });
    resolve(answer);
  }

  declineAll(): void {
    for (const callId of this.#open.keys()) this.answer({ type: 'approve', callId, allow: false });
  }
}
