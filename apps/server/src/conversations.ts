import { type AgentOptions, createAgent } from '@tarn/core';
import { HTTPException } from 'hono/http-exception';
import { Conversation } from './conversation.ts';

const IDLE_MS = 5 * 60_000;
const MOST_IDLE = 4;
const MOST_RUNNING = 16;

/** The open agents. Each is a thread and locks its session, so one that is idle is kept only for a while. */
export class Conversations {
  readonly #options: AgentOptions;
  readonly #open = new Map<string, Conversation>();
  /** The longest idle comes first. */
  readonly #idle = new Map<string, NodeJS.Timeout>();
  readonly #closing = new Map<string, Promise<void>>();
  /** Sessions with a turn that runs or is about to. A new one has no id yet. */
  readonly #busy = new Set<string | symbol>();

  /** What each session has cost here, so that opening it again does not renew its budget. */
  readonly #spent = new Map<string, number>();

  constructor(options: AgentOptions) {
    this.#options = options;
  }

  get(id: string): Conversation | undefined {
    return this.#open.get(id);
  }

  running(id: string): Conversation {
    const conversation = this.get(id);
    if (conversation?.activity.running) return conversation;
    throw new HTTPException(409, { message: `No turn is running in session "${id}".` });
  }

  /** Starts a turn. It goes on whether or not the caller stays. */
  async begin(message: string, id: string | undefined, asks: boolean) {
    if (id && this.get(id)?.state === 'idle') await this.get(id)?.turn;
    if (id && (this.#busy.has(id) || this.get(id)?.activity.running))
      throw new HTTPException(409, { message: 'A turn is running in this session. Steer it, interrupt it or wait.' });
    if (this.#busy.size >= MOST_RUNNING)
      throw new HTTPException(429, { message: `${MOST_RUNNING} turns are running. Wait for one to end.` });
    const claim = id ?? Symbol();
    this.#busy.add(claim);
    const conversation = await this.#take(id, asks).catch((error) => {
      this.#busy.delete(claim);
      throw error;
    });
    conversation.turn = conversation.prompt(message).finally(() => {
      this.#busy.delete(claim);
      this.#rest(conversation);
    });
    return { conversation, result: conversation.turn };
  }

  async close(id: string): Promise<void> {
    const conversation = this.get(id);
    this.#wake(id);
    this.#open.delete(id);
    if (conversation)
      this.#closing.set(
        id,
        conversation.agent.close().finally(() => this.#closing.delete(id)),
      );
    await this.#closing.get(id);
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#open.keys(), ...this.#closing.keys()].map((id) => this.close(id)));
  }

  async #take(id: string | undefined, asks: boolean): Promise<Conversation> {
    if (id) {
      this.#wake(id);
      const held = this.get(id);
      if (held?.asks === asks) return held;
      await this.close(id);
    }
    const agent = await createAgent({ ...this.#options, resume: id, fork: false, approvals: asks });
    const { sessionId } = agent.info;
    const spent = () => this.#spent.get(sessionId) ?? 0;
    if (spent()) await agent.send({ type: 'charge', usd: spent() });
    agent.on('event', (event) => event.type === 'result' && this.#spent.set(sessionId, spent() + (event.costUsd ?? 0)));
    const conversation = new Conversation(agent, asks);
    this.#open.set(conversation.id, conversation);
    return conversation;
  }

  #wake(id: string): void {
    clearTimeout(this.#idle.get(id));
    this.#idle.delete(id);
  }

  #rest({ id, crashed }: Conversation): void {
    if (crashed || !this.#open.has(id)) return void this.close(id);
    this.#idle.set(id, setTimeout(() => this.close(id), IDLE_MS).unref());
    for (const old of [...this.#idle.keys()].slice(0, -MOST_IDLE)) void this.close(old);
  }
}
