import { Dialog, type Question } from './dialog.ts';

/** How long the keyboard must have been still before a guarded question listens. */
export const GUARD_MS = 700;

interface Surroundings {
  hasDraft(): boolean;
  changed(): void;
}

/** The questions that wait for the user. Only the first is shown. */
export class Dialogs {
  readonly #waiting: Dialog[] = [];
  readonly #around: Surroundings;
  #guardTimer: NodeJS.Timeout | undefined;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  get shown(): Dialog | undefined {
    return this.#waiting[0];
  }

  get hasGuarded(): boolean {
    return this.#waiting.some(({ question }) => question.guarded);
  }

  /** Resolves to undefined if the user backs out, or if `signal` withdraws the question. */
  async ask<T>(question: Question<T>, signal?: AbortSignal): Promise<T | undefined> {
    const dialog = new Dialog(question) as Dialog;
    signal?.addEventListener('abort', () => dialog.close());
    this.#waiting.push(dialog);
    if (dialog === this.shown) this.guard();
    this.#around.changed();

    const answer = await dialog.answer;
    this.#waiting.splice(this.#waiting.indexOf(dialog), 1);
    this.guard();
    this.#around.changed();
    return answer as T | undefined;
  }

  /** Starts the wait after which a guarded question listens. Its first option is then chosen, unless there is a draft. */
  guard(): void {
    const dialog = this.shown;
    if (!dialog?.question.guarded) return;
    dialog.index = -1;
    dialog.listening = false;
    clearTimeout(this.#guardTimer);
    this.#guardTimer = setTimeout(() => {
      dialog.listening = true;
      if (!this.#around.hasDraft()) dialog.index = 0;
      this.#around.changed();
    }, GUARD_MS);
  }
}
