import { expect, test } from 'vitest';
import { mean, pairedDifference, passAtK, passRate } from './statistics.ts';
import { compareRows, summarizeBatch } from './summary.ts';

const times = (n: number, value: number): number[] => Array(n).fill(value);
const bounds = ({ low, high }) => [low.toFixed(4), high.toFixed(4)];
const choose = (n: number, k: number): number => (k === 0 ? 1 : (n * choose(n - 1, k - 1)) / k);

/** A row for each letter: P passed, F failed, and E lost its provider. */
const rowsOf = (outcomes: Record<string, string>) =>
  Object.entries(outcomes).flatMap(([id, letters]) =>
    [...letters].map((letter, index) => ({
      id,
      model: '',
      repeat: index + 1,
      steps: 1,
      costUsd: 0,
      status: letter === 'E' ? 'error' : 'done',
      verified: letter === 'E' ? null : letter === 'P',
    })),
  );

test("a pass rate has Wilson's interval", () => {
  expect(bounds(passRate(times(10, 0)))).toEqual(['0.0000', '0.2775']);
  expect(bounds(passRate([...times(81, 1), ...times(182, 0)]))).toEqual(['0.2553', '0.3662']);
});

test('pass@k is on average the true chance of a pass in k runs', () => {
  const runs = 8;
  for (const chance of [0, 0.1, 0.5, 0.95]) {
    for (let k = 1; k <= runs; k++) {
      let expected = 0;
      for (let passes = 0; passes <= runs; passes++) {
        const likelihood = choose(runs, passes) * chance ** passes * (1 - chance) ** (runs - passes);
        expected += likelihood * passAtK(runs, passes, k);
      }
      expect(expected).toBeCloseTo(1 - (1 - chance) ** k, 12);
    }
  }
});

test('the interval of a paired difference holds the true one about 95 times in 100, even with few tasks', () => {
  const tasks = 20;
  for (const [win, loss] of [
    [0.05, 0],
    [0.1, 0.1],
    [0.3, 0.1],
    [0.5, 0.2],
  ]) {
    let coverage = 0;
    for (let wins = 0; wins <= tasks; wins++) {
      for (let losses = 0; wins + losses <= tasks; losses++) {
        const ties = tasks - wins - losses;
        const { low, high } = pairedDifference([...times(wins, 1), ...times(losses, -1), ...times(ties, 0)]);
        const ways = choose(tasks, wins) * choose(tasks - wins, losses);
        if (low <= win - loss && win - loss <= high)
          coverage += ways * win ** wins * loss ** losses * (1 - win - loss) ** ties;
      }
    }
    expect(coverage).toBeGreaterThan(0.94);
  }
});

test('each task weighs the same, and a run that lost its provider counts for nothing', () => {
  const [summary] = summarizeBatch({ rows: rowsOf({ a: 'PFF', b: 'PEE', c: 'EEE' }) });
  expect(summary).toMatchObject({ passed: 2, checked: 4, errors: 5, passRate: { value: mean([1 / 3, 1]) } });
  expect(summary.passAtK.map(({ k, value, tasks }) => [k, value.toFixed(2), tasks])).toEqual([
    [1, '0.67', 2],
    [2, '0.67', 1],
    [3, '1.00', 1],
  ]);
});

test('a difference is taken only over the tasks that both sides have had checked', () => {
  const found = compareRows(rowsOf({ a: 'PP', b: 'PF', c: 'P', d: 'P' }), rowsOf({ a: 'F', b: 'PF', c: 'E' }));
  expect(found).toMatchObject({ tasks: 2, value: 0.5 });
});
