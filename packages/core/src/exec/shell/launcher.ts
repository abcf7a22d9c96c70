import { type Launched, launch } from './piped.ts';
import type { Supervisor } from './supervisor.ts';

/** Starting bash is most of a quick step, so the next one starts while the model is asked for its command. */
export class Launcher {
  readonly supervisor: Supervisor;
  #spare: Promise<Launched | undefined> | undefined;
  #lastId = 0;
  #closed = false;

  constructor(supervisor: Supervisor) {
    this.supervisor = supervisor;
  }

  async take(): Promise<Launched> {
    const spare = await this.#takeSpare();
    return spare?.waiting() ? spare : launch(this.supervisor, ++this.#lastId);
  }

  /** A failure here comes up again in `take`, where it can be reported. */
  prepare(): void {
    // Bash reads BASH_ENV as it starts, and that file can change before the next command.
    if (this.#closed || this.supervisor.env.BASH_ENV) return;
    this.#spare ??= launch(this.supervisor, ++this.#lastId).catch(() => undefined);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#takeSpare())?.dismiss();
    await this.supervisor.close();
  }

  #takeSpare() {
    const spare = this.#spare;
    this.#spare = undefined;
    return spare;
  }
}
