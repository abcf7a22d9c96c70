import { type AgentOptions, type Event, SessionView, type Step } from '@tarn/core';
import { line } from './text/rows.ts';
import { BOLD } from './text/style.ts';
import { facts } from './transcript/items.ts';
import { Transcript } from './transcript/transcript.ts';
import { touch, Viewport } from './transcript/viewport.ts';
import { lakeviewItem } from './views/lakeview.ts';
import type { Page } from './views/page.ts';
import { Trajectory } from './views/trajectory.ts';

const greeting = (cwd: string) =>
  facts('Tarn', [
    ['folder', cwd],
    ['help', '/help lists the commands and keys'],
  ]);

/** The three drawings of a session's view: the transcript, Lakeview and the trajectory. A rewind needs new ones. */
export class Conversation {
  readonly view: SessionView;
  readonly transcript = new Transcript();
  readonly viewport = new Viewport(this.transcript.items);
  readonly trajectory: Trajectory;
  readonly lakeview: Page = {
    heading: (width) => [line([{ text: 'Lakeview', style: BOLD }], width)],
    hint: '↑↓ scroll · esc back',
    viewport: new Viewport([]),
  };
  /** Until the model has used a tool, Lakeview has too little to say to stand beside the transcript. */
  usedTools = false;

  /** Starts with a greeting, if there is a session, and what the view already holds. A step opens on top of `pages`. */
  constructor(view: SessionView, pages: Page[], cwd?: string) {
    this.view = view;
    this.trajectory = new Trajectory(view.past.steps, (page) => pages.push(page));
    if (cwd) this.transcript.add(greeting(cwd));
    for (const entry of view.past.entries) this.transcript.apply(entry);
    for (const step of view.past.steps.all) this.#drawStep(step);
  }

  /** Follows an event that the view has taken, and the step that it changed. */
  draw(event: Event, step: Step | undefined): void {
    this.transcript.apply(event);
    if (step) this.#drawStep(step);
  }

  #drawStep(step: Step): void {
    this.usedTools ||= step.calls.length > 0;
    this.trajectory.update(step);
    const { items } = this.lakeview.viewport;
    items[step.number - 1] ??= lakeviewItem(step);
    touch(items[step.number - 1]);
  }
}

/** Reads a stored session while the core does too, which for a long one is far quicker than being sent it afterwards. */
export async function readAhead(
  options: AgentOptions,
  resume: string | true,
  pages: Page[],
): Promise<Conversation | undefined> {
  const { readSession } = await import('@tarn/core/sessions');
  try {
    const view = SessionView.of(readSession(options, resume === true ? undefined : resume));
    return new Conversation(view, pages, view.past.header?.cwd);
  } catch {
    // The core says what is wrong.
    return undefined;
  }
}
