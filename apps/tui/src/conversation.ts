import { type AgentOptions, type Event, SessionView, type Step } from '@tarn/core';
import { lakeviewItem, lakeviewPage } from './panel/lakeview.tsx';
import { type FetchDiffs, facts } from './transcript/items.tsx';
import { Transcript } from './transcript/transcript.ts';
import { type Item, touch, Viewport } from './transcript/viewport.ts';
import type { Page } from './views/page.ts';
import { Trajectory } from './views/trajectory.tsx';

const greeting = (cwd: string) =>
  facts('Tarn', [
    ['folder', cwd],
    ['help', '/help lists the commands and keys'],
  ]);

export interface Surroundings {
  /** A step opens on top of these. */
  pages: Page[];
  fetchDiffs: FetchDiffs;
}

/** Something that a command has said. It is in no journal, so it is placed by the id of the entry before it. */
interface Remark {
  after: number;
  item: Item;
}

/** The three drawings of a session's view: the transcript, Lakeview and the trajectory. A rewind needs new ones. */
export class Conversation {
  readonly view: SessionView;
  readonly transcript: Transcript;
  readonly viewport: Viewport;
  readonly trajectory: Trajectory;
  /** Lakeview as it stands in the side panel, and as a page. */
  readonly panelSteps = new Viewport([]);
  readonly lakeview = lakeviewPage(this.panelSteps.items);
  readonly remarks: Remark[];
  /** Until the model has used a tool, Lakeview has too little to say to stand beside the transcript. */
  usedTools = false;

  /** Starts with a greeting, if there is a session, and what the view already holds. */
  constructor(view: SessionView, { pages, fetchDiffs }: Surroundings, cwd?: string, remarks: Remark[] = []) {
    this.view = view;
    this.remarks = remarks;
    this.transcript = new Transcript(fetchDiffs, view.activity.jobs);
    this.viewport = new Viewport(this.transcript.items);
    this.trajectory = new Trajectory(view.past.steps, (page) => pages.push(page));
    if (cwd) this.transcript.add(greeting(cwd));
    const unplaced = [...remarks];
    for (const entry of view.past.entries) {
      while (unplaced[0] && unplaced[0].after < entry.id) this.transcript.add((unplaced.shift() as Remark).item);
      this.transcript.apply(entry);
    }
    for (const { item } of unplaced) this.transcript.add(item);
    for (const step of view.past.steps.all) this.#drawStep(step);
  }

  /** Follows an event that the view has taken, and the step that it changed. */
  draw(event: Event, step: Step | undefined): void {
    this.transcript.apply(event);
    if (step) this.#drawStep(step);
  }

  /** A rewind keeps it, since what a command has done to the files stays done. */
  addRemark(item: Item): void {
    this.remarks.push({ after: this.view.lastId, item });
    this.transcript.add(item);
  }

  #drawStep(step: Step): void {
    this.usedTools ||= step.calls.length > 0;
    this.trajectory.update(step);
    const { items } = this.panelSteps;
    items[step.number - 1] ??= lakeviewItem(step);
    touch(items[step.number - 1]);
  }
}

/** Reads a stored session while the core does too, which for a long one is far quicker than being sent it afterwards. */
export async function readAhead(
  options: AgentOptions,
  resume: string | true,
  around: Surroundings,
): Promise<Conversation | undefined> {
  const { readSession } = await import('@tarn/core/sessions');
  try {
    const view = SessionView.of(readSession(options, resume === true ? undefined : resume));
    return new Conversation(view, around, view.past.header?.cwd);
  } catch {
    // The core says what is wrong.
    return undefined;
  }
}
