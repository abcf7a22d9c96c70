import { EventEmitter } from 'node:events';
import {
  type Activity,
  type Agent,
  type AgentOptions,
  AT_REST,
  advance,
  bareResult,
  beginTurn,
  type Command,
  type CommandOf,
  count,
  describeMissing,
  type Event,
  type Job,
  mentionsIn,
  messageOf,
  oneLine,
  type Result,
} from '@tarn/core';
import { HTTPException } from 'hono/http-exception';
import { AgentKeeper, type Opening } from './agent-keeper.ts';
import { Backlog } from './backlog.ts';
import type { Listed, Message, State } from './feed.ts';

/** The web app answers questions, and need not draw a reply more often than this. */
const FOR_APP: Opening = { approvals: true, frameMs: 50 };

/** The server's limits, which span all its sessions. */
export interface Limits {
  /** Throws if no further turn may start. */
  admitTurn(): void;
  /** Closes what there is no more room for, now that this one is idle. */
  makeRoom(conversation: Conversation): void;
}

type RunTurn = (agent: Agent, interruption: AbortSignal) => Promise<Result>;

interface Signals {
  event: [Event];
  /** Something in `snapshot` has changed that no event tells. */
  change: [];
  /** An agent has opened, and may have added to the journal before it had a listener. */
  opened: [];
}

function describeEnded(jobs: Job[]): string {
  return `That ended ${count(jobs.length, 'job')}: ${jobs.map(({ command }) => oneLine(command, 80)).join(', ')}`;
}

/** All that the server knows of a session and that is in no journal. It outlasts the session's agents. */
export class Conversation extends EventEmitter<Signals> {
  readonly id: string;
  readonly backlog = new Backlog(() => this.emit('change'));
  activity: Activity = AT_REST;
  readonly #keeper: AgentKeeper;
  readonly #limits: Limits;
  /** The turns, commands and steering messages that are under way. */
  #workCount = 0;
  /** Aborted once the latest turn is stopped or has failed. No waiting message is then sent. */
  #interruption = new AbortController();
  /** Settles a moment after the latest turn's last event. */
  #turn: Promise<unknown> | undefined;
  #promptsRecorded = 0;
  #draftChangedAt = 0;
  /** They are shown with the next turn. */
  #warnings: string[] = [];

  constructor(id: string, options: AgentOptions, limits: Limits) {
    super();
    this.setMaxListeners(0);
    this.id = id;
    this.#limits = limits;
    this.#keeper = new AgentKeeper(id, options, {
      opened: (info, warnings) => {
        this.#warnings = warnings;
        this.#change({ info });
        this.emit('opened');
      },
      event: (event) => this.#receive(event),
      wanted: () => this.#handOver(),
    });
  }

  get state(): Listed['state'] {
    if (this.activity.approvals.length) return 'asking';
    if (this.activity.running) return 'running';
    return this.#keeper.agent ? 'idle' : 'closed';
  }

  /** Whether a turn or a command is under way. */
  get isWorking(): boolean {
    return this.#workCount > 0;
  }

  get runningJobs(): Job[] {
    return this.activity.jobs.filter(({ state }) => state === 'running');
  }

  /** The state without entries. */
  snapshot(isHeldByOther = false): State {
    const holderIfClosed = isHeldByOther ? 'other' : 'nobody';
    return {
      type: 'state',
      entries: [],
      activity: this.activity,
      held: this.backlog.held,
      holder: this.state === 'closed' ? holderIfClosed : 'server',
      silentMs: this.activity.draft ? Date.now() - this.#draftChangedAt : 0,
    };
  }

  /** Resolves once the turn has started, and rejects if it cannot. It then goes on whether or not the caller stays. */
  async startTurn(opening: Opening, runTurn: RunTurn): Promise<{ result: Promise<Result> }> {
    if (!this.activity.running) await this.#turn;
    if (this.activity.running)
      throw new HTTPException(409, { message: 'A turn is running in this session. Steer it, interrupt it or wait.' });
    this.#limits.admitTurn();
    this.#interruption = new AbortController();
    this.#change(beginTurn(this.activity));

    const opened = this.#openForTurn(opening);
    const result = this.#work(() => this.#finishTurn(opened, runTurn));
    this.#turn = result;
    await opened;
    return { result };
  }

  /** Takes what the user has typed, without waiting for a step. It starts a turn, steers one, or waits for its end. */
  async post(message: Message): Promise<void> {
    if (message.isCommand) void this.#work(async () => this.backlog.hold(message));
    else if (this.activity.running) void this.#work(() => this.#steerOrHold(message));
    else await this.#prompt(message);
  }

  /** True once the message is part of the running turn; false if that ends first. */
  async steer(text: string): Promise<boolean> {
    const agent = await this.#keeper.take(FOR_APP);
    return agent.steer(text);
  }

  /** The session is opened for the command if need be. */
  async send(command: Command): Promise<unknown> {
    if (command.type !== 'attempts') return this.#work(async () => (await this.#keeper.take(FOR_APP)).send(command));
    const { result } = await this.startTurn(FOR_APP, async (agent, interruption) =>
      interruption.aborted ? bareResult('interrupted', 'Interrupted.', this.id) : agent.send(command),
    );
    return result;
  }

  async approve(answer: Omit<CommandOf<'approve'>, 'type'>): Promise<void> {
    const { callId, allow, always } = answer;
    const question = this.activity.approvals.find((each) => each.callId === callId);
    if (!question) throw new HTTPException(409, { message: `No call "${callId}" is waiting for an approval.` });
    if (allow && always && question.always && !question.always.lasting) this.#keeper.keepRules(question.always.rules);
    // The core's own event comes too late to refuse a second answer that is already on its way.
    this.activity = advance(this.activity, { type: 'approval_answered', callId, allow });
    await this.#keeper.agent?.send({ type: 'approve', ...answer });
  }

  async interrupt(): Promise<void> {
    this.#interruption.abort();
    await this.#keeper.agent?.interrupt();
  }

  /** Ends the turn, the shell, the jobs and the permissions "for this session". */
  close(): Promise<void> {
    this.#interruption.abort();
    this.#keeper.forgetRules();
    return this.#closeAgent();
  }

  /** Closes the agent of an idle session. The user hears of it only if that ends a job. */
  giveUpRoom(): void {
    const { runningJobs } = this;
    if (runningJobs.length)
      this.#notify(`This session was closed, since too many had jobs. ${describeEnded(runningJobs)}`);
    void this.#closeAgent();
  }

  #handOver(): void {
    const { runningJobs } = this;
    if (runningJobs.length) this.#notify(`Another Tarn took this session over. ${describeEnded(runningJobs)}`);
    // The other Tarn has a mode and a model of its own.
    this.#change({ info: undefined });
    void this.#closeAgent();
  }

  async #closeAgent(): Promise<void> {
    const closed = this.#keeper.close();
    this.#change({ jobs: [], approvals: [] });
    await closed;
    this.emit('change');
  }

  async #openForTurn(opening: Opening): Promise<Agent> {
    if (!this.#keeper.suits(opening)) {
      this.#keeper.forgetRules();
      await this.#closeAgent();
    }
    const agent = await this.#keeper.take(opening);
    for (const warning of this.#warnings.splice(0)) this.#notify(warning);
    return agent;
  }

  async #finishTurn(opened: Promise<Agent>, runTurn: RunTurn): Promise<Result> {
    const failure = (error: unknown) => bareResult('failed', messageOf(error), this.id);
    const run = (agent: Agent) =>
      runTurn(agent, this.#interruption.signal).catch((error) => {
        // A view passes over a result that is in no journal, so the reason comes as a notice too.
        this.#notify(messageOf(error));
        return failure(error);
      });
    const result = await opened.then(run, failure);
    // A turn that never began in the core has no events, and the streams would wait for ever.
    if (this.activity.running) this.#receive({ ...result, id: -1, parent: null, agent: 'main', time: Date.now() });
    if (result.status !== 'done') this.#interruption.abort();
    if (result.crashed) await this.#closeAgent();
    return result;
  }

  /** A message that reaches no journal, as when a hook stops it, is kept for the user. */
  async #prompt(message: Message): Promise<void> {
    await this.startTurn(FOR_APP, async (agent, signal) => {
      const promptsBefore = this.#promptsRecorded;
      try {
        return await agent.prompt(message.text, { ...this.#attachmentsOf(message, agent), signal });
      } finally {
        if (this.#promptsRecorded === promptsBefore) this.backlog.hold(message, 'unsent');
      }
    });
  }

  async #steerOrHold(message: Message): Promise<void> {
    const agent = await this.#keeper.take(FOR_APP).catch(() => undefined);
    const wasTaken = await agent?.steer(message.text, this.#attachmentsOf(message, agent));
    if (!wasTaken) this.backlog.hold(message);
  }

  #attachmentsOf({ text, images }: Message, agent: Agent) {
    const { paths, missing } = mentionsIn(text, agent.info.cwd);
    if (missing.length) this.#notify(describeMissing(missing));
    return { attach: paths, images };
  }

  async #work<T>(task: () => Promise<T>): Promise<T> {
    this.#workCount++;
    try {
      return await task();
    } finally {
      this.#workCount--;
      if (!this.isWorking) this.#goOnOrRest();
    }
  }

  #goOnOrRest(): void {
    if (this.#interruption.signal.aborted) this.backlog.giveUp();
    const next = this.backlog.takeNext();
    if (!next) return this.#rest();
    this.#prompt(next).catch((error) => {
      this.#notify(messageOf(error));
      this.backlog.hold(next, 'unsent');
      if (!this.isWorking) this.#rest();
    });
  }

  #rest(): void {
    const { runningJobs } = this;
    this.#keeper.offer(
      runningJobs.length ? `Took this session over from tarn serve. ${describeEnded(runningJobs)}` : '',
    );
    this.#limits.makeRoom(this);
  }

  #receive(event: Event): void {
    const { draft } = this.activity;
    this.activity = advance(this.activity, event);
    if (this.activity.draft !== draft) this.#draftChangedAt = Date.now();
    if (event.type === 'user' && event.origin === 'prompt') this.#promptsRecorded++;
    this.emit('event', event);
    if (event.type === 'jobs' && !this.isWorking) this.#rest();
  }

  #notify(text: string): void {
    this.#receive({ type: 'notice', text });
  }

  #change(part: Partial<Activity>): void {
    this.activity = { ...this.activity, ...part };
    this.emit('change');
  }
}
