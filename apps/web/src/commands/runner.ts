import {
  type Choice,
  type Frontend,
  findCommand,
  type Invocation,
  type Preview,
  USER_COMMANDS,
} from '@tarn/core/commands';
import { type FileChange, messageOf } from '@tarn/core/views';
import { runAttempts, sendCommand } from '../api.ts';

type Asked =
  | { kind: 'choice'; choice: Choice<unknown> }
  | { kind: 'text'; title: string; detail?: string }
  | { kind: 'preview'; preview: Preview<unknown> };

/** Without a value, `answer` backs out. */
export type Question = Asked & { number: number; answer(value?: unknown): void };

/** What the latest command has to show. */
export interface Shown {
  said: string[];
  changes?: { title: string; files: FileChange[] };
  question?: Question;
  /** The slow thing that it is doing. */
  busy?: string;
  problem?: string;
}

export const NOTHING_SHOWN: Shown = { said: [] };

export interface Surroundings {
  /** The id of the session, which a new chat has to open first. */
  session(): Promise<string>;
  /** The server has something new about the session. */
  changed(): void;
  /** The command has started a turn in the session. */
  turnStarted(sessionId: string): void;
  offerDraft(text: string): void;
  show(change: (shown: Shown) => Shown): void;
}

/** Runs the user's commands against the server, one at a time. */
export class CommandRunner {
  readonly #around: Surroundings;
  #current: { name: string; finished: Promise<void> } | undefined;
  #question: Question | undefined;
  #questionCount = 0;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /** Starts the command that the text asks for. False if the text is a message for the model. */
  async take(text: string, isTurnRunning: boolean): Promise<boolean> {
    await this.#makeWay();
    if (!findCommand(text, USER_COMMANDS, [])) return false;
    // It could still be the name of a skill, and only the session knows those.
    const sessionId = await this.#around.session();
    const { skills } = await sendCommand(sessionId, { type: 'info' });
    const command = findCommand(text, USER_COMMANDS, skills);
    if (!command) return false;
    if (command.waitsForIdle && isTurnRunning)
      throw new Error(`/${command.name} cannot run during a turn. Stop the turn, or wait for its end.`);
    this.#current = { name: command.name, finished: this.#run(command, sessionId) };
    return true;
  }

  /** To send anything is to back out of an open question, but a command that is at work must finish first. */
  async #makeWay(): Promise<void> {
    if (this.#current && !this.#question) throw new Error(`/${this.#current.name} has not finished yet.`);
    this.#question?.answer();
    await this.#current?.finished;
    this.#around.show(() => NOTHING_SHOWN);
  }

  async #run(command: Invocation<Frontend>, sessionId: string): Promise<void> {
    try {
      await command.run(this.#frontendOf(sessionId));
    } catch (error) {
      this.#show({ problem: messageOf(error) });
    }
    this.#current = undefined;
    this.#show({ busy: undefined });
    this.#around.changed();
  }

  #frontendOf(sessionId: string): Frontend {
    const around = this.#around;
    return {
      send: (command) => sendCommand(sessionId, command),
      runAttempts: (request) =>
        runAttempts(sessionId, request, () => {
          // From here on the page shows them, as it does any turn.
          this.#show({ busy: undefined });
          around.turnStarted(sessionId);
        }),
      choose: (choice) => this.#ask({ kind: 'choice', choice }),
      askText: (question) => this.#ask({ kind: 'text', ...question }),
      confirm: (preview) => this.#ask({ kind: 'preview', preview }),
      say: (text) => around.show((shown) => ({ ...shown, said: [...shown.said, text] })),
      showChanges: (title, files) => this.#show({ changes: { title, files } }),
      showBusy: (busy) => this.#show({ busy }),
      offerDraft: around.offerDraft,
    };
  }

  async #ask<Value>(asked: Asked): Promise<Value | undefined> {
    const value = await new Promise((answer) => {
      this.#question = { ...asked, number: ++this.#questionCount, answer };
      this.#show({ question: this.#question });
    });
    this.#question = undefined;
    this.#show({ question: undefined });
    return value as Value | undefined;
  }

  #show(part: Partial<Shown>): void {
    this.#around.show((shown) => ({ ...shown, ...part }));
  }
}
