import { type Event, promptTokens, Steps, type Todo } from '@tarn/core';
import { line } from './text/rows.ts';
import { BOLD } from './text/style.ts';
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
