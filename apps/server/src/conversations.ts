import { type AgentOptions, UsageError } from '@tarn/core';
import { hasSession, newSessionId } from '@tarn/core/sessions';
import { HTTPException } from 'hono/http-exception';
import { Conversation, type Limits } from './conversation.ts';

const MOST_RUNNING = 16;
const MOST_IDLE = 4;
const MOST_IDLE_WITH_JOBS = 16;

/** The sessions that the server has met. An open agent is a thread, so only a few idle ones are kept. */
export class Conversations implements Limits {
  readonly #options: AgentOptions;
  readonly #all = new Map<string, Conversation>();
  /** The longest idle comes first. Some may have been closed or put to work since. */
  readonly #rested = new Set<Conversation>();

  constructor(options: AgentOptions) {
    this.#options = options;
  }

  /** Undefined if no request has named the session yet. */
  known(id: string): Conversation | undefined {
    return this.#all.get(id);
  }

  get(id: string): Conversation {
    if (this.known(id) || hasSession(this.#options, id)) return this.create(id);
    throw new UsageError(`There is no session "${id}". \`tarn sessions --all\` lists them.`, 'no_session');
  }

  /** Takes up a session that need not be stored yet. It costs nothing until it gets a message or a command. */
  create(id = newSessionId()): Conversation {
    const conversation = this.known(id) ?? new Conversation(id, this.#options, this);
    this.#all.set(id, conversation);
    return conversation;
  }

  /** The conversation, if a turn or a command is under way in it, or a question is open. */
  working(id: string): Conversation {
    const conversation = this.known(id);
    if (conversation?.isWorking || conversation?.state === 'asking') return conversation;
    throw new HTTPException(409, { message: `No turn is running in session "${id}".` });
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#all.values()].map((conversation) => conversation.close()));
  }

  admitTurn(): void {
    const running = [...this.#all.values()].filter(({ activity }) => activity.running);
    if (running.length >= MOST_RUNNING)
      throw new HTTPException(429, { message: `${MOST_RUNNING} turns are running. Wait for one to end.` });
  }

  makeRoom(latest: Conversation): void {
    this.#rested.delete(latest);
    this.#rested.add(latest);
    for (const each of this.#rested) {
      if (each.isWorking || each.state === 'closed') this.#rested.delete(each);
    }
    const plain = [...this.#rested].filter(({ runningJobs }) => !runningJobs.length);
    const withJobs = [...this.#rested].filter(({ runningJobs }) => runningJobs.length);
    for (const old of [...plain.slice(0, -MOST_IDLE), ...withJobs.slice(0, -MOST_IDLE_WITH_JOBS)]) old.giveUpRoom();
  }
}
