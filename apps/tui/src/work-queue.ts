import { Backlog, type Message } from './backlog.ts';

/** Work that takes this long has probably been left alone, so its end rings the bell. */
const LONG_WORK_MS = 10_000;

/** A turn, a command or the opening of a session: something that other messages must wait for. */
interface Work {
  /** What the spinner says. Without a label there is no spinner. */
  label: string;
  since: number;
  /** Whether a message that is sent now can steer it. */
  isSteerable: boolean;
}

interface Surroundings {
  changed(): void;
  ringBell(): void;
  /** Gets the messages that waited. `goesOn` is what the work resolved to. */
  ended(held: Message[], goesOn: boolean): void;
}

/** What the chat is busy with, and the messages that wait for it to end. */
export class WorkQueue {
  readonly backlog = new Backlog();
  readonly #around: Surroundings;
  #current: Work | undefined;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  get current(): Readonly<Work> | undefined {
    return this.#current;
  }

  async run(label: string, task: () => Promise<boolean>): Promise<void> {
    const work = { label, since: Date.now(), isSteerable: false };
    this.#current = work;
    this.#around.changed();
    const goesOn = await task();
    if (work.label && Date.now() - work.since > LONG_WORK_MS) this.#around.ringBell();
    this.#current = undefined;
    this.#around.ended(this.backlog.takeAll(), goesOn);
  }

  relabel(label: string): void {
    if (this.#current) this.#current.label = label;
  }

  /** Lets messages steer the current work until `turn` ends. By then each has been taken, or is held. */
  async steerableDuring<T>(turn: Promise<T>): Promise<T> {
    const work = this.#current as Work;
    work.isSteerable = true;
    try {
      return await turn;
    } finally {
      work.isSteerable = false;
      await this.backlog.offersAnswered();
    }
  }
}
