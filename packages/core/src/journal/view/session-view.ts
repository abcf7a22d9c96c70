import type { Entry, Event } from '../../protocol/index.ts';
import type { Totals } from '../../protocol/totals.ts';
import { currentBranch } from '../branch.ts';
import type { Step } from '../fold-steps.ts';
import { type Activity, AT_REST, advance } from './activity.ts';
import { Past } from './past.ts';

/** The result of a crash is in no journal, so it has no place among the ids. */
const isCrash = (entry: Entry) => entry.type === 'result' && Boolean(entry.crashed);

/** The state of one session, which every frontend draws. Give it the stored entries, and then each event. */
export class SessionView {
  /** A rewind puts a new one in its place. */
  past = new Past();
  activity: Activity = AT_REST;
  /** The highest id of an entry so far. */
  lastId = 0;

  static of(entries: Entry[]): SessionView {
    const view = new SessionView();
    for (const entry of entries) view.add(entry);
    return view;
  }

  /** All that the session has used. A rewind does not lower it. */
  get spent(): Totals {
    return this.past.steps.totals;
  }

  /** Takes an event as it happens. Returns the step that it added or changed. */
  apply(event: Event): Step | undefined {
    this.activity = advance(this.activity, event);
    return 'id' in event ? this.add(event) : undefined;
  }

  /**
   * Takes an entry from the journal, which says nothing of what happens now: its turn may have been killed long ago.
   * An entry that the view has had is passed over, since a journal that is read can be ahead of the events.
   */
  add(entry: Entry): Step | undefined {
    if (isCrash(entry)) return this.past.add(entry);
    if (entry.id <= this.lastId) return undefined;
    const dropsEntries = entry.type === 'rewind' && (entry.parent ?? 0) < this.lastId;
    this.lastId = entry.id;
    if (!dropsEntries) return this.past.add(entry);

    const branch = currentBranch([...this.past.entries.filter((each) => !isCrash(each)), entry]);
    this.past = new Past();
    for (const kept of branch) this.past.add(kept);
    return undefined;
  }
}
