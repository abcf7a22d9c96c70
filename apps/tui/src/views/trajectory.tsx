import { count, describeStep, dollars, promptTokens, type Step, type Steps, stateOf, tokens } from '@tarn/core';
import { Line, Words } from '../components/basics.tsx';
import { drawComponent } from '../components/draw.tsx';
import { MainTag } from '../panel/lakeview.tsx';
import type { Key } from '../terminal/keys.ts';
import { BOLD, CYAN, DIM, GREEN, mix, RED, YELLOW } from '../text/style.ts';
import { type Item, touch, Viewport } from '../transcript/viewport.ts';
import { clampIndex, MOVES, type Page } from './page.ts';
import { type Figures, figuresOf } from './step-figures.ts';
import { stepPage } from './step-page.tsx';

const STATE_STYLES = { done: GREEN, error: RED, running: CYAN, interrupted: YELLOW };
const STATE_MARKS = { done: '●', error: '✗', running: '…', interrupted: '■' };
const ALL_COLUMNS_FROM = 76;
const STATE_NAMED_FROM = 100;

function columns({ input, output, cache, cost, time }: Figures, width: number): string {
  const middle = width < ALL_COLUMNS_FROM ? '' : output.padStart(6) + cache.padStart(6);
  return input.padStart(7) + middle + cost.padStart(9) + time.padStart(9);
}

function TrajectoryHeading({ sum, width }: { sum: string; width: number }) {
  const names = { input: 'in', output: 'out', cache: 'cache', cost: 'cost', time: 'time' };
  return (
    <>
      <Line>
        <Words style={BOLD}>{'Trajectory  '}</Words>
        <Words style={DIM}>{sum}</Words>
      </Line>
      <Line right={<Words style={DIM}>{columns(names, width)}</Words>} />
    </>
  );
}

export function TrajectoryRow({ step, chosen, width }: { step: Step; chosen: boolean; width: number }) {
  const state = stateOf(step);
  const emphasis = chosen ? BOLD : undefined;
  return (
    <Line right={<Words style={emphasis}>{columns(figuresOf(step), width)}</Words>}>
      <Words style={chosen ? mix(BOLD, CYAN) : DIM}>
        {chosen ? '›' : ' '}
        {String(step.number).padStart(3)}{' '}
      </Words>
      <Words style={STATE_STYLES[state]}>
        {STATE_MARKS[state]} {width >= STATE_NAMED_FROM && `${state.padEnd(7)} `}
      </Words>
      <MainTag step={step} />
      <Words style={emphasis}>{describeStep(step)}</Words>
      {step.summary?.refined && <Words style={DIM}>{`  ${step.summary.details}`}</Words>}
    </Line>
  );
}

/** The table of steps. Until one is chosen it follows the latest. */
export class Trajectory implements Page {
  readonly hints = ['↑↓ choose', 'enter open', 'ctrl+f search', 'esc back'];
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
    items[step.number - 1] ??= this.#itemOf(step);
    // The step before may have been the latest, and so the chosen one.
    for (const item of items.slice(Math.max(0, step.number - 2), step.number)) touch(item);
  }

  heading(width: number) {
    const { all, totals } = this.#steps;
    const used = [`${tokens(promptTokens(totals.usage))} in`, `${tokens(totals.usage.output)} out`];
    const sum = [count(all.length, 'step'), ...used, dollars(totals.costUsd)].join(' · ');
    return <TrajectoryHeading sum={sum} width={width} />;
  }

  press({ name }: Key): boolean {
    const move = MOVES.get(name);
    if (move) this.choose(clampIndex(this.#current + move, this.#steps.all));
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

  #itemOf(step: Step): Item {
    const isChosen = () => step.number - 1 === this.#current;
    return {
      get text() {
        return `${stateOf(step)} ${step.summary?.tags.join(' ')} ${describeStep(step)} ${step.summary?.details}`;
      },
      draw: (width) => drawComponent(<TrajectoryRow step={step} chosen={isChosen()} width={width} />, width),
    };
  }
}
