import type { CommandOf, EventOf, Live } from '../protocol/index.ts';

type Answer = CommandOf<'approve'>;

/** The requests for approval that wait for the user's answer. */
export class Questions {
  readonly #emit: (event: Live) => void;
  readonly #open = new Map<string, (answer: Answer) => void>();

  constructor(emit: (event: Live) => void) {
    this.#emit = emit;
  }

  /** If `withdrawn` aborts first, the answer is no. */
  async ask(question: EventOf<'approval_request'>, withdrawn?: AbortSignal): Promise<Answer> {
    const no: Answer = { type: 'approve', callId: question.callId, allow: false };
    if (withdrawn?.aborted) return no;
    const withdraw = () => this.answer(no);
    withdrawn?.addEventListener('abort', withdraw);
    const answer = await new Promise<Answer>((resolve) => {
      this.#open.set(question.callId, resolve);
      this.#emit(question);
    });
    withdrawn?.removeEventListener('abort', withdraw);
    return answer;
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
