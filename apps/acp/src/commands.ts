// How an editor's thread presents the user's commands.
import { randomUUID } from 'node:crypto';
import type { AvailableCommand, SessionUpdate } from '@agentclientprotocol/sdk';
import { type Agent, type FileChange, messageOf, oneLine, printable } from '@tarn/core';
import { type Choice, type Frontend, findCommand, USER_COMMANDS } from '@tarn/core/commands';
import { fenced, showChange } from './content.ts';
import { aside } from './updates.ts';

const CANCEL = '/cancel';
const NO_TEXT = '-';

/** A skill's name goes to the core as an ordinary prompt. */
export function availableCommands({ info }: Agent): AvailableCommand[] {
  const commands = USER_COMMANDS.map(({ name, summary, argument }) => ({
    name,
    description: summary,
    input: argument ? { hint: argument } : undefined,
  }));
  const skills = info.skills.map(({ name, description, argumentHint = 'what to do' }) => ({
    name,
    description,
    input: { hint: argumentHint },
  }));
  return [...commands, ...skills];
}

interface OpenQuestion {
  /** Answers with the message if it is an answer, and says whether it was. */
  tryAnswer(message: string): boolean;
  backOut(): void;
}

/**
 * Runs commands in a thread. A question is printed and ends the editor's turn, and the next message answers it.
 * The protocol's own requests for permission will not do, since an editor can be set to grant those unseen.
 */
export class ThreadCommands {
  readonly #agent: Agent;
  readonly #send: (update: SessionUpdate) => void;
  #question: OpenQuestion | undefined;
  /** The editor's turns that wait for a command to finish or to ask something. */
  readonly #openTurns: (() => void)[] = [];

  constructor(agent: Agent, send: (update: SessionUpdate) => void) {
    this.#agent = agent;
    this.#send = send;
  }

  /** If the message is a command or answers one, resolves when the editor's turn is over. Otherwise undefined. */
  take(message: string): Promise<void> | undefined {
    const command = findCommand(message, USER_COMMANDS, this.#agent.info.skills);
    const question = this.#question;
    this.#question = undefined;
    if (question && message === CANCEL) {
      question.backOut();
      return this.#openTurn();
    }
    if (!command && question?.tryAnswer(message)) return this.#openTurn();
    // Any other message leaves the question unanswered for good, so its command goes no further.
    if (!command) return undefined;

    const turn = this.#openTurn();
    // A command that cannot be done, such as an undo with nothing to undo, is an answer and no failure.
    void command
      .run(this.#frontend)
      .catch((error) => this.#say(messageOf(error)))
      .then(() => this.#endTurns());
    return turn;
  }

  readonly #frontend: Frontend = {
    send: (command) => this.#agent.send(command),
    choose: (choice) => this.#choose(choice),
    askText: ({ title, detail }) =>
      this.#ask([title, detail], `Reply with it, with ${NO_TEXT} for nothing, or with ${CANCEL}.`, (message) => ({
        value: message === NO_TEXT ? '' : message,
      })),
    // To send the command is to confirm it. The first way ahead overwrites nothing of the user's, and can be taken back.
    confirm: async ({ title, changes, options }) => {
      if (changes.length) this.#showChanges(title, changes);
      return options[0].value;
    },
    say: (text) => this.#say(text),
    showChanges: (title, changes) => this.#showChanges(title, changes),
    // An editor shows by itself that a turn is under way.
    showBusy: () => {},
    offerDraft: (text) => this.#say(text),
  };

  #openTurn(): Promise<void> {
    return new Promise((resolve) => this.#openTurns.push(resolve));
  }

  #endTurns(): void {
    for (const end of this.#openTurns.splice(0)) end();
  }

  #say(text: string): void {
    this.#send(aside(fenced(printable(text))));
  }

  #showChanges(title: string, changes: FileChange[]): void {
    const content = changes.flatMap((change) => showChange(change, this.#agent.info.cwd).content);
    this.#send({ sessionUpdate: 'tool_call', toolCallId: randomUUID(), title, status: 'completed', content });
  }

  #choose<Value>({ title, detail, options }: Choice<Value>): Promise<Value | undefined> {
    const rows = options.map(({ label, hint }, index) => {
      const row = `${index + 1}. ${oneLine(label, 100)}`;
      return hint ? `${row} (${hint})` : row;
    });
    return this.#ask(
      [title, detail, ...rows],
      'Reply with a number. Any other message leaves things as they are.',
      (message) => options.find((_, index) => message === String(index + 1)),
    );
  }

  #ask<Value>(
    lines: (string | undefined)[],
    howToAnswer: string,
    interpret: (message: string) => { value: Value } | undefined,
  ): Promise<Value | undefined> {
    this.#say(lines.filter(Boolean).join('\n'));
    this.#send(aside(howToAnswer));
    this.#endTurns();
    return new Promise((resolve) => {
      this.#question = {
        tryAnswer(message) {
          const answer = interpret(message);
          if (answer) resolve(answer.value);
          return Boolean(answer);
        },
        backOut: () => resolve(undefined),
      };
    });
  }
}
