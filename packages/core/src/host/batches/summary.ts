// What a batch's rows add up to.

import { addTotals, NO_TOTALS, NO_USAGE, type Totals } from '../../protocol/totals.ts';
import { type BatchRow, isFinal } from './format.ts';
import type { Batch } from './read-batch.ts';
import { type Estimate, mean, pairedDifference, passAtK, passRate } from './statistics.ts';

export interface ModelSummary {
  /** As in the rows. */
  model: string;
  /** What to call it. */
  name: string;
  rows: BatchRow[];
  done: number;
  /** The runs that will be tried again. They are in no rate. */
  errors: number;
  /** The runs that were checked, and those of them that passed. */
  checked: number;
  passed: number;
  /** Undefined if nothing was checked. */
  passRate?: Estimate;
  /** Empty without repeats. Each is the mean over the `tasks` that have at least k checked runs. */
  passAtK: { k: number; value: number; tasks: number }[];
  /** Undefined if a row has no token counts. */
  usage?: Totals['usage'];
  costUsd: Totals['costUsd'];
}

interface Tally {
  runs: number;
  passes: number;
}

const USUAL_KS = [1, 2, 3, 4, 5, 10, 25, 50, 100];

const rateOf = ({ runs, passes }: Tally): number => passes / runs;

function talliesByTask(rows: BatchRow[]): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  for (const { id, verified } of rows.filter(isFinal)) {
    if (verified === null) continue;
    const { runs, passes } = tallies.get(id) ?? { runs: 0, passes: 0 };
    tallies.set(id, { runs: runs + 1, passes: passes + Number(verified) });
  }
  return tallies;
}

function passAtEachK(tallies: Tally[]): ModelSummary['passAtK'] {
  const mostRuns = tallies.reduce((most, { runs }) => Math.max(most, runs), 0);
  if (mostRuns < 2) return [];
  return [...USUAL_KS.filter((k) => k < mostRuns), mostRuns].map((k) => {
    const chances = tallies.filter(({ runs }) => runs >= k).map(({ runs, passes }) => passAtK(runs, passes, k));
    return { k, value: mean(chances), tasks: chances.length };
  });
}

function summarizeModel(model: string, rows: BatchRow[]): ModelSummary {
  const tallies = [...talliesByTask(rows).values()];
  const totals = rows.reduce((sum, { usage = NO_USAGE, costUsd }) => addTotals(sum, { usage, costUsd }), NO_TOTALS);
  const lacksCounts = rows.some(({ steps, usage }) => steps > 0 && !usage);
  return {
    model,
    name: model || rows.find(({ steps }) => steps > 0)?.modelName || 'default',
    rows,
    done: rows.filter(({ status }) => status === 'done').length,
    errors: rows.filter((row) => !isFinal(row)).length,
    checked: tallies.reduce((sum, { runs }) => sum + runs, 0),
    passed: tallies.reduce((sum, { passes }) => sum + passes, 0),
    passRate: tallies.length ? passRate(tallies.map(rateOf)) : undefined,
    passAtK: passAtEachK(tallies),
    usage: lacksCounts ? undefined : totals.usage,
    costUsd: totals.costUsd,
  };
}

/** The batch's models, in the order in which they were given. */
export function modelsOf({ settings, rows }: Batch): string[] {
  return [...new Set([...(settings?.models ?? []), ...rows].map(({ model }) => model))];
}

export function summarizeBatch(batch: Batch): ModelSummary[] {
  return modelsOf(batch).map((model) => {
    const own = batch.rows.filter((row) => row.model === model);
    return summarizeModel(model, own);
  });
}

/** By how much the first pass rate exceeds the second, on the `tasks` checked for both. Undefined if there are none. */
export function compareRows(rows: BatchRow[], baseline: BatchRow[]): (Estimate & { tasks: number }) | undefined {
  const others = talliesByTask(baseline);
  const differences = [...talliesByTask(rows)].flatMap(([id, tally]) => {
    const other = others.get(id);
    return other ? [rateOf(tally) - rateOf(other)] : [];
  });
  return differences.length ? { ...pairedDifference(differences), tasks: differences.length } : undefined;
}
