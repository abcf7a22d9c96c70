// The estimates of a batch. The task is the unit in all of them, since the repeats of one task are not independent.

export interface Estimate {
  value: number;
  /** The bounds of its 95% interval. */
  low: number;
  high: number;
}

/** The 97.5th percentile of the normal distribution. */
const Z = 1.959963984540054;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const mean = (values: number[]): number => sum(values) / values.length;

/**
 * The mean of the tasks' pass rates, with Wilson's interval, which holds for few tasks and near 0 and 1. Rates from
 * repeats vary less than single passes and failures do, so for them the interval errs on the wide side.
 */
export function passRate(taskRates: number[]): Estimate {
  const tasks = taskRates.length;
  const value = mean(taskRates);
  const shrinkage = 1 + Z ** 2 / tasks;
  const centre = (value + Z ** 2 / (2 * tasks)) / shrinkage;
  const margin = (Z * Math.sqrt((value * (1 - value)) / tasks + Z ** 2 / (4 * tasks ** 2))) / shrinkage;
  return { value, low: Math.max(0, centre - margin), high: Math.min(1, centre + margin) };
}

/** The chance that k of a task's runs, drawn without replacement, include a pass. It estimates pass@k without bias. */
export function passAtK(runs: number, passes: number, k: number): number {
  let allFail = 1;
  for (let drawn = 0; drawn < k; drawn++) allFail *= Math.max(0, runs - passes - drawn) / (runs - drawn);
  return 1 - allFail;
}

/**
 * The mean of the tasks' differences in pass rate, with Bonett and Price's interval: the normal one, after adding a
 * task that each side wins outright. Without those two, a few tasks that all agree would give an interval of no width.
 */
export function pairedDifference(differences: number[]): Estimate {
  const adjusted = [...differences, 1, -1];
  const centre = mean(adjusted);
  const variance = mean(adjusted.map((difference) => (difference - centre) ** 2));
  const margin = Z * Math.sqrt(variance / adjusted.length);
  return { value: mean(differences), low: Math.max(-1, centre - margin), high: Math.min(1, centre + margin) };
}
