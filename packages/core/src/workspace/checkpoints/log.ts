// The log of operations. Each says what one step, the user, an undo or a redo changed, and all else follows from them.
import type { Recorder } from '../../journal/recorder.ts';
import type { Timeline } from '../../journal/timeline.ts';
import type { EventOf, FileCounts } from '../../protocol/index.ts';
import { Account, describe, type NetChange, outline } from './account.ts';
import { LogReader } from './log-reader.ts';
import { type Operation, PrunedError } from './operation.ts';
import type { Store } from './store/store.ts';
import type { Tracker } from './tracker.ts';
import { type Change, same } from './version.ts';

/** A checkpoint in the journal gives the counts of this many files. */
const LISTED = 50;

type Event = EventOf<'checkpoint'>;
export type Heading = Pick<Event, 'by' | 'callId' | 'reverses' | 'paths' | 'incidental' | 'recovered'>;

export class Log extends LogReader {
  readonly #recorder: Recorder;
  /** What the agent's changes that are in force add up to. Undefined until it is needed, and after an undo. */
  #session: Account | undefined;

  constructor(store: Store, recorder: Recorder, tracker: Tracker) {
    super(store, recorder.timeline, (steps) => tracker.relabel(steps));
    this.#recorder = recorder;
  }

  /** All that the agent's changes add up to. Only the first few have their lines counted. */
  sessionFiles(): FileCounts[] {
    this.#session ??= this.#accountOf(this.timeline);
    return this.#session.list().map((change, index) => (index < LISTED ? this.#countsOf(change) : outline(change)));
  }

  /** `ref` is where the operation is stored. */
  append(heading: Heading, ref: string, { changes }: Operation): void {
    const listed = heading.by === 'user' ? [] : new Account([changes]).list();
    const files = listed.slice(0, LISTED).map((change) => this.#countsOf(change));
    const event = { type: 'checkpoint', ...heading, ref, count: listed.length, files } as const;
    if (heading.by === 'agent') {
      this.#recorder.record({ ...event, session: this.#sessionAfterStep(changes, listed, files) });
    } else if (heading.reverses) {
      this.#session = undefined;
      this.#recorder.record({ ...event, session: this.#sessionAfterReversal(event) });
    } else {
      this.#recorder.record(event);
    }
  }

  #countsOf(change: NetChange): FileCounts {
    const { diff: _, ...counts } = describe(this.store, change);
    return counts;
  }

  /** Of a long session, what has been pruned can no longer be counted. */
  #accountOf(timeline: Timeline): Account {
    const account = new Account();
    for (const checkpoint of timeline.standing.filter(({ by }) => by === 'agent')) {
      try {
        account.add(this.read(checkpoint).changes.filter(({ path }) => timeline.isInForce(checkpoint, path)));
      } catch (error) {
        if (!(error instanceof PrunedError)) throw error;
      }
    }
    return account;
  }

  #sessionAfterStep(changes: Change[], step: NetChange[], stepCounts: FileCounts[]): Event['session'] {
    this.#session ??= this.#accountOf(this.timeline);
    this.#session.add(changes);
    if (!step.length) return undefined;
    const all = new Map(this.#session.list().map((change) => [change.path, change]));
    const files = step.slice(0, LISTED).flatMap(({ path, from, before }, index) => {
      const net = all.get(path);
      if (!net) return [];
      const isOnlyThisStep = net.from === from && same(net.before, before);
      return (isOnlyThisStep && stepCounts[index]) || this.#countsOf(net);
    });
    const touched = step.flatMap(({ path, from }) => (from ? [path, from] : path));
    return { count: all.size, files, unlisted: touched.filter((path) => !all.has(path)) };
  }

  #sessionAfterReversal(event: Event): Event['session'] {
    const all = this.#accountOf(this.timeline.with(event)).list();
    return { count: all.length, files: all.slice(0, 4 * LISTED).map((change) => this.#countsOf(change)) };
  }
}
