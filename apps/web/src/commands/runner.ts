import { type Choice, type Frontend, findCommand, type Invocation, type Preview } from '@tarn/core/commands';
import { type FileChange, messageOf } from '@tarn/core/views';
import { sendCommand, sendMessage } from '../api.ts';
import { draftOf } from '../chat/draft.ts';
import { Observable, oneForEachSession } from '../observable.ts';
import { COMMANDS, shellLine } from './table.ts';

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

/** Runs the user's commands in one session, one at a time. */
class CommandRunner extends Observable {
  shown: Shown = { said: [] };
  readonly #sessionId: string;
  #current: { name: string; finished: Promise<void> } | undefined;
  #questionCount = 0;
  #lastChangeId: number | undefined;

  constructor(sessionId: string) {
    super();
    this.#sessionId = sessionId;
  }

  get isIdle(): boolean {
    return !this.#current;
  }

  /** Starts the command that the text asks for, or has it wait for the turn's end. False if the text is for the model. */
  async take(text: string, isTurnRunning: boolean): Promise<boolean> {
    await this.#backOut();
    const command = await this.#find(text);
    if (!command) return false;
    if (command.waitsForIdle && isTurnRunning) {
      await sendMessage(this.#sessionId, { text, isCommand: true });
      return true;
    }
    if (this.#current) throw new Error(`/${this.#current.name} has not finished yet.`);
    this.#current = { name: command.name, finished: this.#run(command) };
    return true;
  }

  /** Told the id of the latest turn, undo or revert. A new one, from another tab or a terminal, voids an open preview. */
  noteChange(id: number | undefined): void {
    const { question } = this.shown;
    if (id !== this.#lastChangeId && question?.kind === 'preview') {
      question.answer();
      this.#show({ problem: 'The session has changed since that preview, so nothing was done.' });
    }
    this.#lastChangeId = id;
  }

  clear(): void {
    this.shown = { said: [] };
    this.changed();
  }

  async #find(text: string): Promise<Invocation<Frontend> | undefined> {
    if (!findCommand(text, COMMANDS, [])) return shellLine(text);
    // It could still be the name of a skill, and only the session knows those.
    const { skills } = await sendCommand(this.#sessionId, { type: 'info' });
    return findCommand(text, COMMANDS, skills);
  }

  /** To send anything is to back out of an open question. */
  async #backOut(): Promise<void> {
    const { question } = this.shown;
    if (question) {
      question.answer();
      await this.#current?.finished;
    }
    if (this.isIdle) this.clear();
  }

  async #run(command: Invocation<Frontend>): Promise<void> {
    try {
      await command.run(this.#frontend());
    } catch (error) {
      this.#show({ problem: messageOf(error) });
    }
    this.#current = undefined;
    this.#show({ busy: undefined });
  }

  #frontend(): Frontend {
    return {
      send: (command) => sendCommand(this.#sessionId, command),
      choose: (choice) => this.#ask({ kind: 'choice', choice }),
      askText: (question) => this.#ask({ kind: 'text', ...question }),
      confirm: (preview) => this.#ask({ kind: 'preview', preview }),
      say: (text) => this.#show({ said: [...this.shown.said, text] }),
      showChanges: (title, files) => this.#show({ changes: { title, files } }),
      showBusy: (busy) => this.#show({ busy }),
      offerDraft: (text) => draftOf(this.#sessionId).restore({ text }),
    };
  }

  async #ask<Value>(asked: Asked): Promise<Value | undefined> {
    const value = await new Promise((answer) => {
      this.#show({ question: { ...asked, number: ++this.#questionCount, answer } });
    });
    this.#show({ question: undefined });
    return value as Value | undefined;
  }

  #show(part: Partial<Shown>): void {
    this.shown = { ...this.shown, ...part };
    this.changed();
  }
}

export const commandsOf = oneForEachSession((sessionId) => new CommandRunner(sessionId));
