import { type AgentOptions, type Command, createAgent, messageOf, type Result, type SessionInfo } from '@tarn/core';
import { restoreSettings } from '@tarn/core/commands';
import { HTTPException } from 'hono/http-exception';
import { Conversation } from './conversation.ts';
import { APP_FRAME_MS } from './feed.ts';

const IDLE_MS = 5 * 60_000;
const MOST_IDLE = 4;
const MOST_RUNNING = 16;

/** What is fixed when an agent opens. */
type Opening = Pick<AgentOptions, 'frameMs'> & { approvals: boolean };

/** Only the web app is likely to open a session other than by a message. */
export const FOR_APP: Opening = { approvals: true, frameMs: APP_FRAME_MS };

/** What must outlast a session's agent, since the user cannot tell when an idle one is closed and opened again. */
interface Remembered {
  /** What it has cost here, so that its budget is not renewed. */
  spentUsd: number;
  /** Set once the user has chosen a mode, a model or an effort. */
  settings?: SessionInfo;
}

/** The open agents. Each is a thread and locks its session, so one that is idle is kept only for a while. */
export class Conversations {
  readonly #options: AgentOptions;
  readonly #open = new Map<string, Conversation>();
  /** The longest idle comes first. */
  readonly #idle = new Map<string, NodeJS.Timeout>();
  readonly #starting = new Map<string, Promise<Conversation>>();
  readonly #closing = new Map<string, Promise<void>>();
  /** Sessions with a turn that runs or is about to. A new one has no id yet. */
  readonly #busy = new Set<string | symbol>();
  readonly #remembered = new Map<string, Remembered>();

  constructor(options: AgentOptions) {
    this.#options = options;
  }

  get(id: string): Conversation | undefined {
    return this.#open.get(id);
  }

  /** The conversation, if a turn or a command is under way in it, or a question is open. */
  working(id: string): Conversation {
    const conversation = this.get(id);
    if (conversation?.isWorking || conversation?.state === 'asking') return conversation;
    throw new HTTPException(409, { message: `No turn is running in session "${id}".` });
  }

  /** Opens a new session that has no turn yet, and gives its id. */
  async create(): Promise<string> {
    const conversation = await this.#start(undefined, FOR_APP);
    this.#rest(conversation);
    return conversation.id;
  }

  /** Starts a turn, in a new session if there is no `id`. It goes on whether or not the caller stays. */
  async begin(id: string | undefined, opening: Opening, runTurn: (conversation: Conversation) => Promise<Result>) {
    if (id && this.get(id)?.state === 'idle') await this.get(id)?.turn;
    if (id && (this.#busy.has(id) || this.get(id)?.activity.running))
      throw new HTTPException(409, { message: 'A turn is running in this session. Steer it, interrupt it or wait.' });
    if (this.#busy.size >= MOST_RUNNING)
      throw new HTTPException(429, { message: `${MOST_RUNNING} turns are running. Wait for one to end.` });
    const claim = id ?? Symbol();
    this.#busy.add(claim);
    const conversation = await this.#takeForTurn(id, opening).catch((error) => {
      this.#busy.delete(claim);
      throw error;
    });
    conversation.turn = runTurn(conversation).finally(() => {
      this.#busy.delete(claim);
      this.#rest(conversation);
    });
    return { conversation, result: conversation.turn };
  }

  /** Sends a command to a session, which is opened for it if need be. */
  async send(id: string, command: Command): Promise<unknown> {
    const conversation = await this.#take(id, FOR_APP);
    try {
      return await conversation.send(command);
    } finally {
      this.#rest(conversation);
    }
  }

  async close(id: string): Promise<void> {
    const conversation = this.get(id);
    this.#wake(id);
    this.#open.delete(id);
    if (conversation) {
      const closing = conversation.close().finally(() => this.#closing.delete(id));
      this.#closing.set(id, closing);
    }
    await this.#closing.get(id);
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#open.keys(), ...this.#closing.keys()].map((id) => this.close(id)));
  }

  /** Whether an agent asks for approvals is fixed when it opens, so a turn that wants otherwise gets a new one. */
  async #takeForTurn(id: string | undefined, opening: Opening): Promise<Conversation> {
    if (!id) return this.#start(undefined, opening);
    const conversation = await this.#take(id, opening);
    if (conversation.options.approvals === opening.approvals) return conversation;
    await this.close(id);
    return this.#take(id, opening);
  }

  /** The session's conversation, which is kept from being closed as idle. `opening` counts only if it has to be opened. */
  async #take(id: string, opening: Opening): Promise<Conversation> {
    this.#wake(id);
    const known = this.get(id) ?? this.#starting.get(id);
    if (known) return known;
    const started = this.#start(id, opening).finally(() => this.#starting.delete(id));
    this.#starting.set(id, started);
    return started;
  }

  async #start(id: string | undefined, opening: Opening): Promise<Conversation> {
    if (id) await this.#closing.get(id);
    const options = { ...this.#options, ...opening, resume: id, fork: false };
    const conversation = new Conversation(await createAgent(options), options);
    await this.#carryOver(conversation);
    this.#open.set(conversation.id, conversation);
    return conversation;
  }

  /** Gives a new agent what is remembered of its session, and keeps that up to date. */
  async #carryOver({ id, agent, warnings }: Conversation): Promise<void> {
    const remembered = this.#remembered.get(id) ?? { spentUsd: 0 };
    this.#remembered.set(id, remembered);
    if (remembered.spentUsd) await agent.send({ type: 'charge', usd: remembered.spentUsd });
    if (remembered.settings) {
      await restoreSettings(agent, remembered.settings).catch((error) => {
        warnings.push(`The session goes on with ${agent.info.model}. ${messageOf(error)}`);
      });
    }
    agent.on('event', (event) => {
      if (event.type === 'result') remembered.spentUsd += event.costUsd ?? 0;
      if (event.type === 'info') remembered.settings = event.info;
    });
  }

  #wake(id: string): void {
    clearTimeout(this.#idle.get(id));
    this.#idle.delete(id);
  }

  #rest(conversation: Conversation): void {
    const { id } = conversation;
    if (this.get(id) !== conversation || conversation.isWorking || this.#busy.has(id)) return;
    if (conversation.crashed) return void this.close(id);
    this.#wake(id);
    this.#idle.set(id, setTimeout(() => this.close(id), IDLE_MS).unref());
    for (const old of [...this.#idle.keys()].slice(0, -MOST_IDLE)) void this.close(old);
  }
}
