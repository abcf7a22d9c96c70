// The transcript's components, as items that a viewport can hold.
import type { Attempt, EventOf, FileChange, Job } from '@tarn/core';
import { Block, Indented } from '../components/basics.tsx';
import { componentItem, drawComponent } from '../components/draw.tsx';
import { BLANK, type Row } from '../text/rows.ts';
import { DIM } from '../text/style.ts';
import {
  Answer,
  Attempts,
  type Fact,
  Facts,
  JobEnd,
  latestReasoningRows,
  Note,
  Reasoning,
  UserMessage,
} from './messages.tsx';
import { type CallState, FILES_SHOWN, type Request, RequestInFull, ToolCall } from './tool-call.tsx';
import type { Item } from './viewport.ts';

export const note = (text: string, style = DIM): Item => componentItem(text, () => <Note text={text} style={style} />);

export const facts = (title: string, pairs: Fact[]): Item =>
  componentItem([title, ...pairs.flat()].join(' '), () => <Facts title={title} pairs={pairs} />);

export const folded = (title: string, body: string): Item =>
  componentItem(`${title} ${body}`, (open) => (
    <Note text={open ? `${title}\n\n${body}` : `${title} (ctrl+o shows it)`} style={DIM} />
  ));

export const userItem = (message: EventOf<'user'>): Item =>
  componentItem(message.text, (open) => <UserMessage message={message} open={open} />);

/** Finished text, which is not parsed until it is seen. */
export const markdownItem = (text: string): Item => componentItem(text, () => <Answer text={text} />);

export const jobEndItem = (job: Job): Item =>
  componentItem(`job ${job.id} ${job.command} ${job.tail}`, (open) => <JobEnd job={job} open={open} />);

/** For a question that has no call to stand under. */
export const requestItem = (request: Request): Item =>
  componentItem(request.text, () => (
    <Block>
      <Indented>
        <RequestInFull request={request} />
      </Indented>
    </Block>
  ));

export class ReasoningItem implements Item {
  text: string;
  live = false;
  version = 0;

  constructor(text: string) {
    this.text = text;
  }

  draw(width: number, open: boolean): Row[] {
    // Text that streams changes in every frame, which is too often for Ink.
    if (this.live && !open) return [BLANK, ...latestReasoningRows(this.text, width)];
    return drawComponent(<Reasoning text={this.text} open={open} />, width);
  }
}

export class AttemptsItem implements Item {
  attempts: Attempt[] = [];
  version = 0;

  draw(width: number): Row[] {
    return drawComponent(<Attempts attempts={this.attempts} />, width);
  }
}

export type FetchDiffs = (callId: string, paths: string[]) => Promise<FileChange[]>;

export class CallItem implements Item {
  readonly state: CallState;
  /** The call of the subagent that this one belongs to. It is drawn as a part of that. */
  parent: CallItem | undefined;
  open: boolean | undefined;
  version = 0;
  readonly #spaced: boolean;
  readonly #fetchDiffs: FetchDiffs;

  constructor(call: EventOf<'tool_call'>, spaced: boolean, fetchDiffs: FetchDiffs) {
    this.state = { call, started: Date.now(), children: [] };
    this.#spaced = spaced;
    this.#fetchDiffs = fetchDiffs;
  }

  get live(): boolean {
    return !this.state.result && !this.state.request;
  }

  get text(): string {
    const { call, result, diffs = [] } = this.state;
    return [call.name, call.subject, result?.change?.diff ?? result?.text, ...diffs.map(({ diff }) => diff)].join(' ');
  }

  update(change: Partial<CallState>): void {
    Object.assign(this.state, change);
    this.version++;
    this.parent?.update({});
  }

  /** The call's clock starts anew, since it has only waited so far. A later request of the same call stays. */
  closeRequest(request: Request): void {
    if (this.state.request === request) this.update({ request: undefined, started: Date.now() });
  }

  draw(width: number, open: boolean): Row[] {
    this.#askForDiffs();
    const rows = drawComponent(<ToolCall state={this.state} open={open} />, width);
    return this.#spaced ? [BLANK, ...rows] : rows;
  }

  /** The journal has only the counts of what a command changed. The lines are fetched when they first come into sight. */
  #askForDiffs(): void {
    const { call, result, checkpoint, diffs } = this.state;
    if (diffs || !checkpoint?.count || !result || result.change) return;
    this.state.diffs = [];
    const paths = checkpoint.files.slice(0, FILES_SHOWN).map(({ path }) => path);
    void this.#fetchDiffs(call.callId, paths).then((fetched) => this.update({ diffs: fetched }));
  }
}
