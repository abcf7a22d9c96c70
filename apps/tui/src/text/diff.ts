// Unified hunks as rows, with line numbers, syntax colours and the changed words marked.
import { type DiffLine, DiffText, SIGNS } from '@tarn/core/diffs';
import { highlighter } from './highlight.ts';
import { marked, type Row, wrap } from './rows.ts';
import { BOLD, DIM, GREEN, mix, RED, type Span } from './style.ts';

const COLOURS = { added: GREEN, removed: RED, kept: DIM, gap: DIM, remark: DIM };

export class ParsedDiff extends DiffText<Span> {
  readonly #digits: number;

  constructor(path: string, diff: string) {
    super(path, diff, highlighter.colour);
    this.#digits = String(this.lines.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length;
  }

  rows(index: number, width: number): Row[] {
    const { kind, number = '' } = this.lines[index] as DiffLine;
    const isChange = kind === 'added' || kind === 'removed';
    const gutter = `${String(number).padStart(this.#digits)} ${SIGNS[kind]} `;
    const lead = { text: gutter, style: mix(isChange ? BOLD : '', COLOURS[kind]) };
    return wrap(this.#spans(index), width, { lead, hard: true });
  }

  /** With no backgrounds to tell them apart, removed lines are all red, and kept ones are faint. */
  #spans(index: number): Span[] {
    const { kind } = this.lines[index] as DiffLine;
    const coloured = (kind !== 'removed' && this.syntaxOf(index)) || [{ text: this.shownText(index) }];
    let spans = coloured.map(({ text, style }): Span => {
      // A green string would make a kept line look added.
      if (kind === 'kept') return { text, style: [BOLD, GREEN, RED].includes(style ?? '') ? DIM : mix(DIM, style) };
      return { text, style: style === BOLD ? mix(BOLD, COLOURS[kind]) : style || COLOURS[kind] };
    });
    for (const [from, to] of this.changedWords(index)) spans = marked(spans, from, to, COLOURS[kind]);
    return spans;
  }
}
