import { addTo } from '../../base/lists.ts';
import type { Author, AuthorOf } from './authors.ts';
import type { LogWriter } from './log-writer.ts';
import { absolutePath, statOf } from './paths.ts';
import type { Tracker } from './tracker.ts';
import type { Change } from './version.ts';
import { CLOCK_LAG_MS } from './walk-tree.ts';

interface Parts {
  root: string;
  tracker: Tracker;
  writer: LogWriter;
  authorBetweenCommands(): Author;
}

/** A change without an event is found some steps late. It belongs to whoever was at work when it happened. */
export class LateFinds {
  readonly #parts: Parts;
  #commands: { callId: string; began: number; ended: number }[] = [];

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Whether a command may have changed something that is not in the log yet. */
  get areExpected(): boolean {
    return this.#commands.length > 0 && Boolean(this.#parts.tracker.lookout?.mayHaveMissed);
  }

  noteCommand(callId: string, began: number, ended: number): void {
    this.#commands.push({ callId, began, ended });
  }

  /** For when all their changes have been found. */
  forgetCommands(): void {
    this.#commands = [];
  }

  /** Records what the last walk has found. `command` is the one that has run since the walk before, if any has. */
  recordWalk(changes: Change[], command?: { callId: string; authorOf: AuthorOf }): void {
    const callId = command?.callId;
    const { tracker, writer, authorBetweenCommands } = this.#parts;
    const ofEarlierCalls = new Map<string, Change[]>();
    const ofNoCall = new Set<Change>();
    const rest: Change[] = [];
    for (const change of changes) {
      const call = tracker.lookout?.mayBeOlder(change) ? this.#callBehind(change) : callId;
      if (call === undefined) ofNoCall.add(change);
      if (call === undefined || call === callId) rest.push(change);
      else addTo(ofEarlierCalls, call, change);
    }
    const authorOf: AuthorOf = (change) =>
      command && !ofNoCall.has(change) ? command.authorOf(change) : authorBetweenCommands();
    writer.recordWalk(rest, authorOf, callId);
    for (const [call, late] of ofEarlierCalls) writer.recordWalk(late, () => 'agent', call);
  }

  /** The call whose command was running when the file last changed. The next one can begin within the clock's lag. */
  #callBehind({ path }: Change): string | undefined {
    const changedAt = statOf(absolutePath(this.#parts.root, path))?.ctimeMs ?? 0;
    const ranThen = this.#commands.find(
      ({ began, ended }) => changedAt >= began - CLOCK_LAG_MS && changedAt <= ended + 1,
    );
    return ranThen?.callId;
  }
}
