// Does what a step would otherwise wait for while the user types or the model answers. A failure here is dropped, since
// it comes up again when the step does the same, and is reported then.
import type { Turn } from '../loop/turn.ts';
import { findTool } from '../tools/profiles.ts';
import type { Tool } from '../tools/tool.ts';
import type { Session } from './session.ts';

/** By then the first request is on its way, and work on this thread no longer holds it up. */
const AFTER_REQUEST_MS = 150;
/** A call that is complete sooner than this leaves no time to get ahead of it. */
const AFTER_CALL_BEGINS_MS = 20;
/** The remark before a call is usually written sooner than this. */
const AFTER_TEXT_BEGINS_MS = 1000;

const ignore = () => {};
const runsCommands = (tool: Tool) => tool.kind({}) === 'run';

function mayWrite({ info, settings }: Session): boolean {
  return info.mode !== 'read-only' && settings.profile !== 'research';
}

/** For when the user is typing. */
export function warmUpSnapshot(session: Session): void {
  if (!mayWrite(session)) return;
  const prepare = async () => (await session.safeguards()).checkpoints.prepare();
  prepare().catch(ignore);
}

/** Lasts for one run of the loop. */
export class WarmUp {
  readonly #session: Session;
  readonly #turn: Turn;
  readonly #timers = new Set<NodeJS.Timeout>();
  #work: Promise<void> = Promise.resolve();

  constructor(session: Session, turn: Turn) {
    this.#session = session;
    this.#turn = turn;
    this.#later(AFTER_REQUEST_MS, async () => {
      // Once the model has answered, this would only compete with its calls.
      if (turn.tally.steps > 0) return;
      await this.#prepareCheckpoints();
      if (turn.tools.some(runsCommands)) await (await session.safeguards()).gate.surveyAhead();
    });
  }

  /** The model has begun to write a call. */
  expectCall(name: string, isStreaming: () => boolean): void {
    const tool = findTool(this.#turn.tools, name);
    if (tool && runsCommands(tool)) this.#later(AFTER_CALL_BEGINS_MS, () => this.#prepareShell(name, isStreaming));
  }

  /** The model has begun to write text, which may be its answer. */
  expectAnswer(mayBeAnswer: () => boolean): void {
    this.#later(AFTER_TEXT_BEGINS_MS, async () => {
      if (mayBeAnswer()) this.#session.loadedSafeguards?.checkpoints.prepareTurnEnd();
    });
  }

  /** A snapshot or a survey goes on in the background, for the next turn. */
  stop(): Promise<void> {
    for (const timer of this.#timers) clearTimeout(timer);
    return this.#work;
  }

  #later(ms: number, work: () => Promise<void>): void {
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      this.#work = this.#work.then(work).catch(ignore);
    }, ms);
    this.#timers.add(timer);
  }

  async #prepareCheckpoints(): Promise<void> {
    if (mayWrite(this.#session)) (await this.#session.safeguards()).checkpoints.prepareTurn();
  }

  async #prepareShell(name: string, isStreaming: () => boolean): Promise<void> {
    if (!isStreaming()) return;
    await this.#prepareCheckpoints();
    const [{ gate }, shell] = await Promise.all([this.#session.safeguards(), this.#session.shell()]);
    const asker = { callId: '', name, origin: 'model', kind: 'run', subject: '' } as const;
    const sandbox = await gate.sandboxFor(undefined, { asker, command: '', mayConnect: true });
    if (isStreaming()) await shell.prepare(sandbox);
  }
}
