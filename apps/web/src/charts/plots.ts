// Each chart as rectangles: one for each step in each series.
import { dollars, durationOf, promptTokens, type Step } from '@tarn/core/views';
import { cacheShare, duration, percent, sum, tokens } from '../figures.ts';

export interface Box {
  left: number;
  right: number;
  bottom: number;
  top: number;
}

export interface Plot {
  title: string;
  series: { name: string; colour: string; boxes: Box[] }[];
  /** Where each step ends along the axis. */
  ends: number[];
  height: number;
  /** The labels of the vertical axis from the top, and of the horizontal one from the left. */
  side: string[];
  foot: string[];
  /** A step's value in words. */
  read(index: number): string;
}

const highest = (values: number[]) => values.reduce((a, b) => Math.max(a, b), 0);

function runningTotals(values: number[]): number[] {
  let total = 0;
  return values.map((value) => (total += value));
}

/** Time between turns is left out, or a night's pause would squeeze the rest to nothing. */
function timeline(steps: Step[]): Plot {
  const ends = runningTotals(steps.map(durationOf));
  const spans = steps.map(({ reply }, i) => ({ start: ends[i - 1] ?? 0, ms: reply.ms, end: ends[i] ?? 0 }));
  return {
    title: 'Timeline',
    series: [
      {
        name: 'Model',
        colour: 'first',
        boxes: spans.map(({ start, ms }) => ({ left: start, right: start + ms, bottom: 1.1, top: 1.9 })),
      },
      {
        name: 'Tools',
        colour: 'second',
        boxes: spans.map(({ start, ms, end }) => ({ left: start + ms, right: end, bottom: 0.1, top: 0.9 })),
      },
    ],
    ends,
    height: 2,
    side: ['Model', 'Tools'],
    foot: ['0', duration(ends.at(-1) ?? 0)],
    read(i) {
      const { start = 0, ms = 0, end = 0 } = spans[i] ?? {};
      return `model ${duration(ms)}, tools ${duration(end - start - ms)}`;
    },
  };
}

function bars(
  title: string,
  layers: [name: string, colour: string, values: number[]][],
  words: (value: number) => string,
  ceiling?: number,
): Plot {
  const totalAt = (i: number, depth = layers.length) => sum(layers.slice(0, depth), ([, , values]) => values[i] ?? 0);
  const ends = layers[0]?.[2].map((_, i) => i + 1) ?? [];
  const height = ceiling ?? highest(ends.map((end) => totalAt(end - 1)));
  const gap = ends.length > 100 ? 0 : 0.1;
  return {
    title,
    series: layers.map(([name, colour, values], depth) => ({
      name,
      colour,
      boxes: values.map((_, i) => ({
        left: i + gap,
        right: i + 1 - gap,
        bottom: totalAt(i, depth),
        top: totalAt(i, depth + 1),
      })),
    })),
    ends,
    height,
    side: [words(height), '0'],
    foot: ['step 1', String(ends.length)],
    read: (i) => words(totalAt(i)),
  };
}

export function plotsOf(steps: Step[]): Plot[] {
  const usages = steps.map(({ reply }) => reply.usage);
  const costs = steps.map(
    ({ reply, calls }) => (reply.costUsd ?? Number.NaN) + sum(calls, ({ steps }) => steps?.totals.costUsd ?? 0),
  );
  const context = bars(
    'Context',
    [
      ['From cache', 'first', usages.map(({ cacheRead }) => cacheRead)],
      ['New', 'second', usages.map((usage) => promptTokens(usage) - usage.cacheRead)],
    ],
    tokens,
  );
  const cache = bars('Cache hits', [['Share', 'first', usages.map(cacheShare)]], percent, 1);
  // An unknown price must not be drawn as nothing spent.
  const cost = costs.some(Number.isNaN)
    ? []
    : [bars('Cost so far', [['Cost', 'first', runningTotals(costs)]], dollars)];
  return [timeline(steps), context, cache, ...cost];
}
