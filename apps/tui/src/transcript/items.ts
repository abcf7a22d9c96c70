// How each kind of event looks in the transcript.

import {
  type AttemptProgress,
  clip,
  count,
  describeAttempt,
  describeTodo,
  duration,
  type EventOf,
  type FileChange,
  printable,
} from '@tarn/core';
import { diffRows } from '../text/diff.ts';
import { BLANK, indented, line, type Row, wrap } from '../text/rows.ts';
import { BOLD, CYAN, DIM, GREEN, ITALIC, mix, RED, type Span, YELLOW } from '../text/style.ts';
import { changeCounts } from '../views/lakeview.ts';
import type { Item } from './viewport.ts';

const TAIL_LINES = 4;
const DIFF_LINES = 24;
const PROMPT_LINES = 12;
const INDENT = { lead: { text: '  ' }, hard: true };

export const spinner = (): string => '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'[Math.floor(Date.now() / 125) % 10] as string;

const hidden = (lines: number, width: number): Row[] =>
  lines > 0 ? [line([{ text: `  … ${count(lines, 'line')} hidden (ctrl+o)`, style: DIM }], width)] : [];

export const note = (text: string, style = DIM): Item => ({
  text,
  draw: (width) => [BLANK, ...wrap({ text, style }, width)],
});

/** Names on the left, and their values beside them. */
export function facts(title: string, pairs: (readonly [string, string])[]): Item {
  const longest = Math.max(...pairs.map(([name]) => name.length));
  const draw = (width: number) =>
    pairs.flatMap(([name, text]) =>
      wrap({ text }, width, { lead: { text: `  ${printable(name).padEnd(longest)}  `, style: CYAN } }),
    );
  return { draw: (width) => [BLANK, ...wrap({ text: title, style: BOLD }, width), ...draw(width)] };
}

export const userItem = ({ text, attachments = [] }: EventOf<'user'>): Item => ({
  text,
  draw(width, open) {
    const shown = open ? text : clip(text.split('\n', PROMPT_LINES).join('\n'), PROMPT_LINES * width);
    return [
      BLANK,
      ...wrap({ text: shown, style: BOLD }, width, { lead: { text: '> ', style: mix(BOLD, CYAN) } }),
      ...hidden(shown === text ? 0 : text.slice(shown.length + 1).split('\n').length, width),
      ...attachments.map(({ path, headline }) => line([{ text: `  + ${path} (${headline})`, style: DIM }], width)),
    ];
  },
});

/** Folded, it shows its first words, or its latest while it is live. */
export class Reasoning implements Item {
  text: string;
  live = false;
  version = 0;

  constructor(text: string) {
    this.text = text;
  }

  draw(width: number, open: boolean): Row[] {
    const [style, text] = [mix(DIM, ITALIC), this.text.trim()];
    const bar = { text: '┆ ', style: DIM };
    if (open) return [BLANK, ...wrap({ text, style }, width, { lead: bar, hang: bar })];
    if (!this.live) return [BLANK, line([bar, { text: text.slice(0, 400).replace(/\s+/g, ' '), style }], width)];
    const recent = text.slice(Math.max(0, text.lastIndexOf('\n', text.length - 4 * width), text.length - 4000));
    return [
      BLANK,
      ...wrap({ text: recent.trim().replace(/\n+/g, '\n'), style }, width, { lead: bar, hang: bar }).slice(-3),
    ];
  }
}

export class CallItem implements Item {
  readonly #call: EventOf<'tool_call'>;
  readonly #spaced: boolean;
  started = Date.now();
  result: EventOf<'tool_result'> | undefined;
  tail = '';
  readonly children: CallItem[] = [];
  /** The files that a command has changed. */
  changed: EventOf<'checkpoint'> | undefined;
  /** What the user is being asked to approve. */
  question: ((width: number) => Row[]) | undefined;
  open: boolean | undefined;
  version = 0;

  constructor(call: EventOf<'tool_call'>, spaced: boolean) {
    this.#call = call;
    this.#spaced = spaced;
  }

  get live(): boolean {
    return !this.result && !this.question;
  }

  showQuestion(question: (width: number) => Row[]): void {
    this.question = question;
    this.version++;
  }

  /** The call's clock starts anew, since it has only waited so far. A later question of the same call stays. */
  hideQuestion(question: (width: number) => Row[]): void {
    if (this.question !== question) return;
    this.question = undefined;
    this.started = Date.now();
    this.version++;
  }

  /** Whether anything stands under its line while it is folded. */
  get hasBody(): boolean {
    return Boolean(
      this.children.length ||
        this.result?.todos ||
        this.changed ||
        this.result?.change ||
        this.result?.isError ||
        (this.#call.kind === 'run' && (this.result?.text ?? this.tail)),
    );
  }

  get text(): string {
    return [this.#call.name, this.#call.subject, this.result?.change?.diff ?? this.result?.text].join(' ');
  }

  draw(width: number, open: boolean): Row[] {
    const { name, subject } = this.#call;
    const [mark, state, time] = this.#state();
    const title = [mark, { text: ` ${name} `, style: BOLD }, { text: subject }];
    const head = line(title, width, [state, { text: time.padStart(9), style: DIM }]);
    const wasCut = !head.spans.some(({ text }) => text === subject);
    const whole = open && wasCut && subject && !this.question ? wrap({ text: subject }, width, INDENT) : [];
    return [
      ...(this.#spaced ? [BLANK] : []),
      head,
      ...whole,
      ...(this.question?.(width) ?? this.#body(width, open)),
      ...this.#changes(width),
    ];
  }

  #changes(width: number): Row[] {
    if (!this.changed || this.result?.change) return [];
    const files = this.changed.files
      .slice(0, 3)
      .map((file) => [
        { text: `  changed ${file.path} `, style: DIM },
        ...(file.added + file.removed ? changeCounts(file) : []),
      ]);
    const more = this.changed.count - files.length;
    return [...files, ...(more > 0 ? [[{ text: `  and ${count(more, 'more file')} (/diff)`, style: DIM }]] : [])].map(
      (spans) => line(spans, width),
    );
  }

  #state(): [mark: Span, state: Span, time: string] {
    const { result } = this;
    if (this.question) return [{ text: '?', style: mix(BOLD, YELLOW) }, { text: 'waiting for you' }, ''];
    if (!result)
      return [
        { text: spinner(), style: CYAN },
        { text: 'running', style: DIM },
        `${((Date.now() - this.started) / 1000).toFixed(1)} s`,
      ];
    const mark = result.isError ? { text: '✗', style: RED } : { text: '●', style: GREEN };
    return [mark, { text: result.headline, style: result.isError ? RED : DIM }, duration(result.ms)];
  }

  #body(width: number, open: boolean): Row[] {
    const { change, todos, text = this.tail } = this.result ?? {};
    if (todos)
      return todos.flatMap((todo) =>
        wrap({ text: describeTodo(todo), style: { done: DIM, in_progress: BOLD, pending: '' }[todo.status] }, width, {
          lead: INDENT.lead,
        }),
      );
    if (this.children.length) {
      const shown = this.children.filter((child, index) => open || child.question || index >= this.children.length - 3);
      const calls = shown.flatMap((child) =>
        child.draw(width - 4, false).slice(0, open || child.question ? undefined : 1),
      );
      const bar = { text: '  │ ', style: DIM };
      return [
        ...hidden(this.children.length - shown.length, width),
        ...indented(calls, bar, bar),
        ...(open ? wrap({ text, style: DIM }, width, INDENT) : []),
      ];
    }
    if (change) {
      const rest = change.diff.split('\n').length - DIFF_LINES - 1;
      return open || rest < 2
        ? diffRows(change.diff, width)
        : [...diffRows(change.diff, width, DIFF_LINES), ...hidden(rest, width)];
    }
    if (!text || !(open || this.hasBody)) return [];
    if (open) return wrap({ text, style: DIM }, width, INDENT);
    // A command's news is at its end, and an error's at its start.
    const lines = text.split('\n');
    const row = (shown: string) => ({ ...line([{ text: shown, style: DIM }], width - 2), lead: [INDENT.lead] });
    const rest = hidden(lines.length - TAIL_LINES, width);
    if (lines.length === 1) return wrap({ text: text.slice(0, 4 * width), style: DIM }, width, { lead: INDENT.lead });
    return this.#call.kind === 'run'
      ? [...(this.result ? rest : []), ...lines.slice(-TAIL_LINES).map(row)]
      : [...lines.slice(0, TAIL_LINES).map(row), ...rest];
  }
}

const ATTEMPT_STYLES: Partial<Record<AttemptProgress['state'], string>> = {
  running: '',
  verifying: '',
  passed: GREEN,
  chosen: mix(BOLD, GREEN),
};

export class AttemptsItem implements Item {
  attempts: AttemptProgress[] = [];
  version = 0;

  draw(width: number): Row[] {
    const rows = this.attempts.map((attempt) =>
      line([{ text: describeAttempt(attempt), style: ATTEMPT_STYLES[attempt.state] ?? DIM }], width),
    );
    return [BLANK, ...rows];
  }
}

export const diffItem = (change: FileChange): Item => ({
  text: `${change.path}\n${change.diff}`,
  draw: (width) => [
    BLANK,
    line([{ text: `${change.path} `, style: BOLD }, ...changeCounts(change)], width),
    ...diffRows(change.diff, width),
  ],
});

export const folded = (title: string, body: string): Item => ({
  text: `${title} ${body}`,
  draw: (width, open) => note(open ? `${title}\n\n${body}` : `${title} (ctrl+o shows it)`).draw(width, open),
});
