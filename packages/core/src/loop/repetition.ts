const LONGEST_CYCLE = 4;

/** Notices when the latest steps are one step, or a short cycle of steps, over and over. */
export class Repetition {
  #recent: string[] = [];
  /** For each cycle length, how many steps in a row have equalled the step that far back. */
  #runs = new Array<number>(LONGEST_CYCLE).fill(0);

  /** Returns how many times in a row the most repeated cycle has now occurred: a fraction in mid-cycle. */
  add(step: string): number {
    this.#runs = this.#runs.map((run, back) => (this.#recent[back] === step ? run + 1 : 0));
    this.#recent = [step, ...this.#recent].slice(0, LONGEST_CYCLE);
    return Math.max(...this.#runs.map((run, back) => 1 + run / (back + 1)));
  }
}
