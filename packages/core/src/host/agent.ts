import type { Worker } from 'node:worker_threads';
import { EventEmitter } from 'eventemitter3';
import { spendingOf } from '../journal/branch.ts';
import { bareResult, messageOf, UsageError } from '../protocol/failure.ts';
import type {
  AgentOptions,
  Answers,
  Command,
  CommandOf,
  CoreMessage,
  Event,
  EventOf,
  HostMessage,
  Result,
  SessionInfo,
} from '../protocol/index.ts';
import { addTotals, NO_TOTALS } from '../protocol/totals.ts';
import { callHostTool, type HostTool, jsonSchemaOf, type Schema } from './host-tools.ts';
import { describeCrash, takeThread } from './thread.ts';

const CLOSE_LIMIT_MS = 3000;

type Extras = Pick<CommandOf<'prompt'>, 'images' | 'attach'>;

type ResultWith<Output> = Omit<Result, 'output'> & { output?: Output };

/** The host's end of the channel to one session, which runs in a worker thread. */
export class Agent extends EventEmitter<{ event: [Event] }> {
  /** Set by the time `createAgent` resolves. It follows each change of mode, model or effort. */
  info!: SessionInfo;
  readonly #options: AgentOptions;
  readonly #worker: Worker;
  readonly #pending = new Map<number, { resolve(answer: never): void; reject(error: Error): void }>();
  readonly #exited: Promise<void>;
  readonly #tools: Map<string, HostTool>;
  #turn = new AbortController();
  #lastId = 0;
  #death: Error | undefined;
  /** What the running turn has used, for the result if the worker dies. */
  #spent = bareResult('failed', '');

  constructor(options: AgentOptions, tools: HostTool[]) {
    super();
    this.#options = options;
    this.#tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.#worker = takeThread(options.env);
    this.#worker.on('message', (message: CoreMessage) => this.#receive(message));
    this.#worker.on('error', (error) => {
      this.#death ??= new Error(describeCrash(error));
    });
    this.#exited = new Promise((resolve) => {
      this.#worker.on('exit', (code) => {
        this.#death ??= new Error(code ? `Tarn's core stopped with code ${code}.` : 'The agent is closed.');
        for (const { reject } of this.#pending.values()) reject(this.#death);
        this.#pending.clear();
        resolve();
      });
    });
  }

  /** What `createAgent` was given. */
  get options(): Readonly<AgentOptions> {
    return this.#options;
  }

  send<C extends Command>(command: C): Promise<Answers[C['type']]> {
    const answer = this.#post(command);
    if (command.type !== 'attempts') return answer;
    // Like a prompt, it is a turn, and a turn always ends in a result.
    return answer.catch((error) => this.#endInCrash(error) as Answers[C['type']]);
  }

  #post<C extends Command>(command: C): Promise<Answers[C['type']]> {
    if (this.#death) return Promise.reject(this.#death);
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      this.#worker.postMessage({ id, command } satisfies HostMessage);
      this.#pending.set(id, { resolve, reject });
    });
  }

  /** Runs one turn, after any that are already waiting. A failure is a result too. */
  async prompt<Output = unknown>(
    text: string,
    { signal, outputSchema, ...extras }: Extras & { signal?: AbortSignal; outputSchema?: Schema<Output> | object } = {},
  ): Promise<ResultWith<Output>> {
    // With a zod schema the output is what that has parsed, and with any other its type is `unknown`.
    return this.#prompt(text, extras, signal, outputSchema) as Promise<ResultWith<Output>>;
  }

  async #prompt(text: string, extras: Extras, signal?: AbortSignal, outputSchema?: Schema | object): Promise<Result> {
    if (signal?.aborted) return bareResult('interrupted', 'Interrupted.', this.info.sessionId);
    const tag = `prompt ${++this.#lastId}`;
    const interrupt = () => this.send({ type: 'interrupt', tag }).catch(() => {});
    signal?.addEventListener('abort', interrupt);
    // Only the host's own schema knows its refinements, defaults and transforms.
    const own = outputSchema && 'parseAsync' in outputSchema ? outputSchema : undefined;
    let output: unknown;
    const keep = (parsed: unknown) => {
      output = parsed;
    };
    if (own) this.#tools.set(tag, { name: tag, description: '', input: own, run: keep });
    try {
      const schema = own ? jsonSchemaOf(own) : outputSchema && { ...outputSchema };
      const result = await this.send({
        type: 'prompt',
        text,
        ...extras,
        tag,
        outputSchema: schema,
        hostChecks: Boolean(own),
      });
      return own && 'output' in result ? { ...result, output } : result;
    } catch (error) {
      return this.#endInCrash(error);
    } finally {
      signal?.removeEventListener('abort', interrupt);
      this.#tools.delete(tag);
    }
  }

  /** Makes up the result of a turn whose core has died. A turn that was only refused has none. */
  #endInCrash(error: unknown): Result {
    if (error instanceof UsageError) throw error;
    const result: Result = { ...this.#spent, text: messageOf(error), sessionId: this.info.sessionId, crashed: true };
    this.#receive({ events: [{ ...result, id: -1, parent: null, agent: 'main', time: Date.now() }] });
    return result;
  }

  /** Adds a message to the running turn before its next step. Resolves to false if the turn ends first. */
  steer(text: string, extras?: Extras): Promise<boolean> {
    return this.send({ type: 'steer', text, ...extras }).catch(() => false);
  }

  async interrupt(): Promise<void> {
    await this.send({ type: 'interrupt' }).catch(() => {});
  }

  /** Interrupts the turn, stops every command and ends the worker. */
  async close(): Promise<void> {
    const stuck = setTimeout(() => this.#worker.terminate(), CLOSE_LIMIT_MS);
    this.send({ type: 'close' }).catch(() => {});
    await this.#exited;
    clearTimeout(stuck);
  }

  #receive(message: CoreMessage): void {
    if ('events' in message) {
      for (const event of message.events) {
        this.#follow(event);
        this.emit('event', event);
      }
      return;
    }
    const pending = this.#pending.get(message.id);
    this.#pending.delete(message.id);
    if ('answer' in message) pending?.resolve(message.answer as never);
    else pending?.reject(message.fault ? new UsageError(message.error, message.fault) : new Error(message.error));
  }

  /** Does the client's own part for an event, before any listener hears of it. */
  #follow(event: Event): void {
    if (event.type === 'info') {
      this.info = event.info;
    } else if (event.type === 'host_call') {
      this.#runHostTool(event).catch(() => {});
    } else if (event.type === 'reply' || event.type === 'side_call') {
      const steps = this.#spent.steps + (event.type === 'reply' && event.agent === 'main' ? 1 : 0);
      this.#spent = { ...this.#spent, ...addTotals(this.#spent, spendingOf(event) ?? NO_TOTALS), steps };
    } else if (event.type === 'result') {
      this.#turn.abort();
      this.#turn = new AbortController();
      this.#spent = bareResult('failed', '');
    }
  }

  /** A call to a tool that was not given to `createAgent` is for a listener to answer. */
  async #runHostTool(call: EventOf<'host_call'>): Promise<void> {
    const tool = this.#tools.get(call.name);
    if (tool) await this.send(await callHostTool(tool, call, this.#turn.signal));
  }
}

/** Starts a session. Rejects with a `UsageError` if the options or the configuration are wrong. */
export async function createAgent({
  tools = [],
  ...options
}: AgentOptions & { tools?: HostTool[] } = {}): Promise<Agent> {
  const env = { ...(options.env ?? process.env) };
  const hostTools =
    options.hostTools ??
    tools.map(({ name, description, input, readOnly }) => ({
      name,
      description,
      readOnly,
      parameters: jsonSchemaOf(input),
    }));
  const agent = new Agent(options, tools);
  try {
    agent.info = await agent.send({ type: 'open', options: { ...options, env, hostTools } });
    return agent;
  } catch (error) {
    await agent.close();
    throw error;
  }
}
