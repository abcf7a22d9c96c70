import type {
  AgentContext,
  ContentBlock,
  SessionConfigOption,
  SessionModeState,
  SessionUpdate,
  StopReason,
} from '@agentclientprotocol/sdk';
import { type Agent, type Event, type EventOf, SessionView } from '@tarn/core';
import { availableCommands, ThreadCommands } from './commands.ts';
import { AVAILABLE_MODES, configOptions } from './config-options.ts';
import { toMessage } from './message.ts';
import { toAnswer, toQuestion } from './permission.ts';
import { aside, Updates } from './updates.ts';

/** One agent, as an editor's thread. */
export class EditorSession {
  readonly agent: Agent;
  readonly id: string;
  readonly #client: AgentContext;
  readonly #view = new SessionView();
  readonly #updates: Updates;
  readonly #commands: ThreadCommands;
  /** Notices from before the first prompt. Until then the editor may not know the session, and would drop them. */
  #early: string[] | undefined;
  #cancels = 0;
  /** Undefined until the editor knows the session. */
  #commandsAnnounced: number | undefined;

  constructor(agent: Agent, client: AgentContext) {
    this.agent = agent;
    this.id = agent.info.sessionId;
    this.#client = client;
    this.#updates = new Updates(agent, this.#view);
    this.#commands = new ThreadCommands(agent, (update) => this.#send(update));
    this.#early = [...agent.info.warnings];
    agent.on('event', (event) => this.#receive(event));
  }

  /** Gives the modes and choices for the answer that opens the session. The commands follow that answer. */
  async introduce(): Promise<{ modes: SessionModeState; configOptions: SessionConfigOption[] }> {
    const modes = { currentModeId: this.agent.info.mode, availableModes: AVAILABLE_MODES };
    const introduction = { modes, configOptions: await configOptions(this.agent) };
    setImmediate(() => this.#announceCommands());
    return introduction;
  }

  /** Reads what a resumed session has stored. With `replay`, the editor is sent it too. */
  async load({ replay }: { replay: boolean }): Promise<void> {
    for (const entry of await this.agent.send({ type: 'entries' })) {
      this.#view.add(entry);
      if (!replay) continue;
      for (const update of this.#updates.stored(entry)) await this.#send(update);
    }
  }

  async prompt(blocks: ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const { text, ...extras } = toMessage(blocks);
    for (const notice of this.#early ?? []) this.#send(aside(notice));
    this.#early = undefined;
    signal.addEventListener('abort', () => this.cancel());
    const command = this.#commands.take(text);
    if (command) return this.#awaitCommand(command);
    const result = await this.agent.prompt(text, extras);
    switch (result.status) {
      case 'done':
      case 'blocked':
        return 'end_turn';
      case 'interrupted':
        return 'cancelled';
      case 'limit':
        await this.#send(aside(result.text));
        return this.#view.past.steps.all.at(-1)?.reply.stop === 'length' ? 'max_tokens' : 'max_turn_requests';
      case 'failed':
        if (result.steps && this.#view.past.steps.all.at(-1)?.reply.stop === 'refusal') return 'refusal';
        throw new Error(result.text);
    }
  }

  cancel(): Promise<void> {
    this.#cancels++;
    return this.agent.interrupt();
  }

  /** Ends the session with its commands, servers and attempts. */
  close(): Promise<void> {
    return this.agent.close();
  }

  async #awaitCommand(command: Promise<void>): Promise<StopReason> {
    const cancels = this.#cancels;
    await command;
    return cancels === this.#cancels ? 'end_turn' : 'cancelled';
  }

  #receive(event: Event): void {
    this.#view.apply(event);
    if (event.type === 'info') void this.#announceChanges();
    if (event.type === 'approval_request') this.#ask(event);
    else if (event.type === 'notice' && this.#early) this.#early.push(event.text);
    else for (const update of this.#updates.live(event)) this.#send(update);
  }

  #announceCommands(): void {
    const commands = availableCommands(this.agent);
    if (commands.length === this.#commandsAnnounced) return;
    this.#commandsAnnounced = commands.length;
    this.#send({ sessionUpdate: 'available_commands_update', availableCommands: commands });
  }

  /** A command can switch the model, and an MCP server can bring prompts. */
  async #announceChanges(): Promise<void> {
    if (this.#commandsAnnounced === undefined) return;
    this.#announceCommands();
    // It fails only once the session has closed.
    const options = await configOptions(this.agent).catch(() => undefined);
    if (options) await this.#send({ sessionUpdate: 'config_option_update', configOptions: options });
  }

  async #ask(request: EventOf<'approval_request'>): Promise<void> {
    const { callId } = request;
    const question = toQuestion(request, this.#updates.running(callId), this.agent.info.cwd);
    const response = await this.#client
      .request('session/request_permission', { sessionId: this.id, ...question })
      .catch(() => undefined);
    const answer = toAnswer(request, response);
    const card = { sessionUpdate: 'tool_call_update', toolCallId: callId } as const;
    if (request.origin !== 'model') {
      // An attachment or a job's connection has no result that would end its card.
      this.#send({ ...card, status: answer.allow ? 'completed' : 'failed' });
    } else if (answer.allow && this.#updates.running(callId)) {
      this.#send({ ...card, status: 'in_progress' });
    }
    await this.agent.send(answer).catch(() => {});
  }

  /** It fails only once the editor has gone, which closes the session anyway. */
  #send(update: SessionUpdate): Promise<void> {
    return this.#client.notify('session/update', { sessionId: this.id, update }).catch(() => {});
  }
}
