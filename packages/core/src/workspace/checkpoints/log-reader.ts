// Reading the log of operations. It needs no lock and no model, so it serves stored sessions too.
import type { Checkpoint, Timeline } from '../../journal/timeline.ts';
import { type Operation, readOperation } from './operation.ts';
import type { Store } from './store/store.ts';
import type { Change } from './version.ts';

/** Says anew of each change whether git ignores its file. */
type Relabel = (steps: Change[][]) => Change[][];

export class LogReader {
  readonly store: Store;
  readonly timeline: Timeline;
  readonly relabel: Relabel;

  constructor(store: Store, timeline: Timeline, relabel: Relabel) {
    this.store = store;
    this.timeline = timeline;
    this.relabel = relabel;
  }

  read({ ref }: { ref: string }): Operation {
    return readOperation(this.store, ref);
  }

  /** What of an operation has not been reversed. */
  inForce(checkpoint: Checkpoint): Operation {
    const operation = this.read(checkpoint);
    const holds = (path: string) => this.timeline.isInForce(checkpoint, path);
    return {
      ...operation,
      changes: operation.changes.filter(({ path }) => holds(path)),
      refs: operation.refs.filter(({ gitDir, name }) => holds(`${gitDir}/${name}`)),
    };
  }

  /** What is in force of the steps that pass the test, labelled by what git ignores now. */
  standingSteps(isWanted: (checkpoint: Checkpoint) => boolean): Change[][] {
    return this.relabel(this.timeline.standing.filter(isWanted).map((checkpoint) => this.inForce(checkpoint).changes));
  }

  /** The same, of those steps alone that are surely the agent's. */
  agentsSteps(isWanted: (checkpoint: Checkpoint) => boolean = () => true): Change[][] {
    return this.standingSteps((checkpoint) => checkpoint.by === 'agent' && isWanted(checkpoint));
  }
}
