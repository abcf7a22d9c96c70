import type { AgentContext, ContentBlock, SessionModeState, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import {
  type Agent,
  currentBranch,
  type Event,
  type EventOf,
  MODES,
  type Mode,
  messageOf,
  UsageError,
} from '@tarn/core';
import { availableCommands, runCommand } from './commands.ts';
import { toMessage } from './message.ts';
import { toAnswer, toQuestion } from './permission.ts';
import { aside, Updates } from './updates.ts';

const MODE_WORDS: Record<Mode, { name: string; description: string }> = {
  'read-only': { name: 'Read only', description: 'Changes nothing' },
  ask: { name: 'Ask', description: 'Asks before edits, and before commands that do more than read' },
  auto: { name: 'Auto', description: 'Edits the project and runs sandboxed commands; asks for the rest' },
  full: { name: 'Full access', description: 'Runs anything, with no sandbox' },
};

/** One agent, as an editor's thread. */
export class EditorSession {
  readonly agent: Agent;
  readonly id: string;
  readonly #client: AgentContext;
  readonly #updates: Updates;
  /** Notices from before the first prompt. Until then the editor may not know the session, and would drop them. */
  #early: string[] | undefined;
  #cutOff = false;
  #cancels = 0;

  constructor(agent: Agent, client: AgentContext) {
    this.agent = agent;
    this.id = agent.info.sessionId;
    this.#client = client;
    this.#updates = new Updates(agent.info);
    this.#early = [...agent.info.warnings];
    agent.on('event', (event) => this.#receive(event));
  }

  /** Gives the modes for the answer that opens the session. The commands follow that answer. */
  introduce(): { modes: SessionModeState } {
    setImmediate(() =>
      this.#send({ sessionUpdate: 'available_commands_update', availableCommands: availableCommands(this.agent) }),
    );
    const availableModes = MODES.map((id) => ({ id, ...MODE_WORDS[id] }));
    return { modes: { currentModeId: this.agent.info.mode, availableModes } };
  }

  async replay(): Promise<void> {
    for (const entry of currentBranch(await this.agent.send({ type: 'entries' })))
      for (const update of this.#updates.stored(entry)) await this.#send(update);
  }

  async setMode(id: string): Promise<void> {
    const mode = MODES.find((name) => name === id);
    if (!mode) throw new UsageError(`There is no mode "${id}". Choose from: ${MODES.join(', ')}.`);
    await this.agent.send({ type: 'set_mode', mode });
  }

  async prompt(blocks: ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const { text, ...extras } = toMessage(blocks);
    for (const notice of this.#early ?? []) this.#send(aside(notice));
    this.#early = undefined;
    signal.addEventListener('abort', () => this.cancel());
    const command = runCommand(this.agent, text);
    if (command) return this.#report(command);
    const result = await this.agent.prompt(text, extras);
    switch (result.status) {
      case 'done':
      case 'blocked':
        return 'end_turn';
      case 'interrupted':
        return 'cancelled';
      case 'limit':
        await this.#send(aside(result.text));
        return this.#cutOff ? 'max_tokens' : 'max_turn_requests';
      case 'failed':
        throw new Error(result.text);
    }
  }

  cancel(): Promise<void> {
    this.#cancels++;
    return this.agent.interrupt();
  }

  /** A command that cannot be done, such as an undo with nothing to undo, is an answer and no failure. */
  async #report(command: Promise<string>): Promise<StopReason> {
    const cancels = this.#cancels;
    await this.#send(aside(await command.catch(messageOf)));
    return cancels === this.#cancels ? 'end_turn' : 'cancelled';
  }

  #receive(event: Event): void {
    if (event.type === 'reply' && event.agent === 'main') this.#cutOff = event.stop === 'length';
    if (event.type === 'approval_request') this.#ask(event);
    else if (event.type === 'notice' && this.#early) this.#early.push(event.text);
    else for (const update of this.#updates.live(event)) this.#send(update);
  }

  async #ask(request: EventOf<'approval_request'>): Promise<void> {
    const { callId } = request;
    const question = toQuestion(request, this.#updates.running(callId), this.agent.info.cwd);
    const response = await this.#client
      .request('session/request_permission', { sessionId: this.id, ...question })
      .catch(() => undefined);
    const answer = toAnswer(request, response);
    // An attachment is asked about too, but has no result that would end its card.
    const running = this.#updates.running(callId);
    if (running ? answer.allow : request.name === 'attach') {
      const status = running ? 'in_progress' : answer.allow ? 'completed' : 'failed';
      this.#send({ sessionUpdate: 'tool_call_update', toolCallId: callId, status });
    }
    await this.agent.send(answer).catch(() => {});
  }

  /** It fails only once the editor has gone, which closes the session anyway. */
  #send(update: SessionUpdate): Promise<void> {
    return this.#client.notify('session/update', { sessionId: this.id, update }).catch(() => {});
  }
}
