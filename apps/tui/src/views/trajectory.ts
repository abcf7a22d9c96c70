import {
  type Call,
  count,
  dollars,
  duration,
  durationOf,
  parseArguments,
  percent,
  promptTokens,
  type Step,
  type Steps,
  stateOf,
  textOf,
  tokens,
} from '@tarn/core';
import type { Key } from '../terminal/keys.ts';
import { diffRows } from '../text/diff.ts';
import { BLANK, indented, line, type Row, wrap } from '../text/rows.ts';
import { BOLD, CYAN, DIM, GREEN, mix, RED, YELLOW } from '../text/style.ts';
import { Reasoning } from '../transcript/items.ts';
import { markdownItem } from '../transcript/prose.ts';
import { type Item, touch, Viewport } from '../transcript/viewport.ts';
import { lakeviewItem, tagSpans } from './lakeview.ts';
import { type Page, pager } from './page.ts';

const STATE_STYLES = { done: GREEN, error: RED, running: CYAN, interrupted: YELLOW };
const STATE_MARKS = { done: '●', error: '✗', running: '…', interrupted: '■' };
const BAR = { text: '  │ ', style: DIM };
const MOVES: Record<string, number> = {
  up: -1,
  k: -1,
  down: 1,
  j: 1,
  pageup: -10,
  pagedown: 10,
  'ctrl+u': -10,
  'ctrl+d': 10,
  home: -1e9,
  end: 1e9,
};

/** A narrow terminal gets only the first and the last two. */
const columns = (cells: string[], width: number) =>
  cells.map((cell, i) => (width < 76 && (i === 1 || i === 2) ? '' : cell.padStart([7, 6, 6, 9, 9][i] ?? 0))).join('');

function figures(step: Step): string[] {
  const { usage, costUsd } = step.reply;
  const cost = costUsd === null ? '?' : dollars(costUsd);
  return [
    tokens(promptTokens(usage)),
    tokens(usage.output),
    percent(usage.cacheRead, promptTokens(usage)),
    cost,
    duration(durationOf(step)),
  ];
}

function inputRows(call: Call, width: number): Row[] {
  let fields: [string, unknown][] = [['arguments', call.arguments]];
  try {
    fields = Object.entries(parseArguments(call));
  } catch {
    // Broken arguments are shown as the model wrote them.
  }
  return fields.flatMap(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    const spans = [{ text: `${name}:${text.includes('\n') ? '\n' : ' '}`, style: CYAN }, { text }];
    return wrap(spans, width, { lead: { text: '  ' }, hard: true });
  });
}

function callItem({ call, result, steps }: Step['calls'][number]): Item {
  const state = result ? `${result.headline}, ${duration(result.ms)}` : 'running';
  return {
    draw: (width) => [
      BLANK,
      line([{ text: call.name, style: BOLD }], width, [{ text: state, style: result?.isError ? RED : DIM }]),
      ...inputRows(call, width),
      ...(steps?.all ?? []).flatMap((step) =>
        indented(
          [
            ...lakeviewItem(step).draw(width - 4, true),
            ...step.calls.flatMap((slot) => callItem(slot).draw(width - 4, true)),
          ],
          BAR,
          BAR,
        ),
      ),
      ...(result
        ? wrap({ text: result.text || '(no output)' }, width, { lead: { text: '  → ', style: DIM }, hard: true })
        : []),
      ...(result?.change ? diffRows(result.change.diff, width) : []),
    ],
  };
}

function stepPage(step: Step): Page {
  const { blocks, model } = step.reply;
  const [reasoning, text] = [textOf(blocks, 'reasoning'), textOf(blocks)];
  const [input, output, cached, cost, time] = figures(step);
  const heading = (width: number) => [
    line([{ text: `Step ${step.number} `, style: BOLD }, ...tagSpans(step), { text: step.summary?.task ?? '' }], width),
    ...wrap(
      {
        text: `${stateOf(step)} · ${model} · ${input} in, ${cached} cached, ${output} out · ${cost} · ${time}`,
        style: DIM,
      },
      width,
    ),
  ];
  return pager(heading, [
    ...(reasoning ? [new Reasoning(reasoning)] : []),
    markdownItem(text),
    ...step.calls.map(callItem),
  ]);
}

/** The table of steps. Until one is chosen it follows the latest. */
export class Trajectory implements Page {
  readonly hint = '↑↓ choose · enter open · ctrl+f search · esc back';
  readonly viewport = new Viewport([]);
  readonly #steps: Steps;
  readonly #show: (page: Page) => void;
  #chosen: number | undefined;

  constructor(steps: Steps, show: (page: Page) => void) {
    this.#steps = steps;
    this.#show = show;
  }

  get #current(): number {
    return this.#chosen ?? this.#steps.all.length - 1;
  }

  update(step: Step): void {
    const { items } = this.viewport;
    items[step.number - 1] ??= { draw: (width) => [this.#row(step, width)] };
    for (const item of items.slice(Math.max(0, step.number - 2), step.number)) touch(item);
  }

  heading(width: number): Row[] {
    const { all, totals } = this.#steps;
    const sum = `${count(all.length, 'step')} · ${tokens(promptTokens(totals.usage))} in · ${tokens(totals.usage.output)} out · ${dollars(totals.costUsd)}`;
    const names = { text: columns(['in', 'out', 'cache', 'cost', 'time'], width), style: DIM };
    return [
      line(
        [
          { text: 'Trajectory  ', style: BOLD },
          { text: sum, style: DIM },
        ],
        width,
      ),
      line([], width, [names]),
    ];
  }

  press({ name }: Key): boolean {
    const move = MOVES[name];
    if (move) this.choose(Math.max(0, Math.min(this.#current + move, this.#steps.all.length - 1)));
    else if (name === 'enter' || name === 'right') this.click(this.#current);
    else return false;
    return true;
  }

  click(index: number): void {
    const step = this.#steps.all[index];
    if (!step) return;
    this.choose(index);
    this.#show(stepPage(step));
  }

  choose(index: number): void {
    if (!this.#steps.all[index]) return;
    for (const at of [this.#current, index]) touch(this.viewport.items[at]);
    this.#chosen = index < this.#steps.all.length - 1 ? index : undefined;
    if (this.#chosen === undefined) this.viewport.top = undefined;
    else this.viewport.reveal(index);
  }

  #row(step: Step, width: number): Row {
    const [state, chosen] = [stateOf(step), step.number - 1 === this.#current];
    const label = width < 100 ? STATE_MARKS[state] : `${STATE_MARKS[state]} ${state.padEnd(7)}`;
    const left = [
      { text: `${chosen ? '›' : ' '}${String(step.number).padStart(3)} `, style: chosen ? mix(BOLD, CYAN) : DIM },
      { text: `${label} `, style: STATE_STYLES[state] },
      ...tagSpans(step),
      { text: step.summary?.task ?? '', style: chosen ? BOLD : undefined },
      { text: `  ${step.summary?.details ?? ''}`, style: DIM },
    ];
    return line(left, width, [{ text: columns(figures(step), width), style: chosen ? BOLD : undefined }]);
  }
}
