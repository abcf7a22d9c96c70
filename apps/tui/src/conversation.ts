import { type AgentOptions, type Entry, type Event, type EventOf, promptTokens, Steps, type Todo } from '@tarn/core';
import { line } from './text/rows.ts';
import { BOLD } from './text/style.ts';
import { facts } from './transcript/items.ts';
import { Transcript } from './transcript/transcript.ts';
import { touch, Viewport } from './transcript/viewport.ts';
import { lakeviewItem } from './views/lakeview.ts';
import type { Page } from './views/page.ts';
import { Trajectory } from './views/trajectory.ts';

/** The three views of one session, all folded from its events. */
export class Conversation {
  readonly transcript = new Transcript();
  readonly viewport = new Viewport(this.transcript.items);
  readonly steps = new Steps();
  readonly trajectory: Trajectory;
  readonly lakeview: Page = {
    heading: (width) => [line([{ text: 'Lakeview', style: BOLD }], width)],
    hint: '↑↓ scroll · esc back',
    viewport: new Viewport([]),
  };
  plan: Todo[] = [];
  usedTools = false;
  contextTokens = 0;

  constructor(show: (page: Page) => void) {
    this.trajectory = new Trajectory(this.steps, show);
  }

  /** Starts with the greeting, and what a session has stored. */
  load(cwd: string, entries: Entry[]): this {
    this.transcript.add(
      facts('Tarn', [
        ['folder', cwd],
        ['help', '/help lists the commands and keys'],
      ]),
    );
    for (const entry of entries) this.apply(entry);
    return this;
  }

  apply(event: Event): void {
    this.transcript.apply(event);
    this.usedTools ||= event.type === 'tool_call' && this.steps.all.length > 0;
    if (event.type === 'tool_result' && event.todos) this.plan = event.todos;
    if (event.type === 'reply' && event.agent === 'main')
      this.contextTokens = promptTokens(event.usage) + event.usage.output || this.contextTokens;
    if (event.type === 'compaction') this.contextTokens = event.tokensAfter;
    const step = 'id' in event && this.steps.apply(event);
    if (!step) return;
    this.trajectory.update(step);
    const { items } = this.lakeview.viewport;
    items[step.number - 1] ??= lakeviewItem(step);
    touch(items[step.number - 1]);
  }
}

/** Reads a stored session while the core does too, which for a long one is far quicker than being sent it afterwards. */
export async function readAhead(empty: Conversation, options: AgentOptions, resume: string | true) {
  const { readSession } = await import('@tarn/core/sessions');
  try {
    const entries = readSession(options, resume === true ? undefined : resume);
    const { sessionId, cwd } = entries[0] as EventOf<'session'>;
    return { sessionId, lastId: entries.at(-1)?.id, conversation: empty.load(cwd, entries) };
  } catch {
    // The core says what is wrong.
    return undefined;
  }
}
