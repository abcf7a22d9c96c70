// The tables with which a batch closes.

import { count, dollars, percent, promptTokens, tokens } from '@tarn/core';
import { type Batch, compareRows, type ModelSummary, type NamedValues, summarizeBatch } from '@tarn/core/batches';
import { print } from '../streams.ts';
import { printTable } from '../table.ts';
import { differences } from './settings.ts';

/** The folder of another batch, to compare with. */
export interface Baseline {
  folder: string;
  batch: Batch;
}

const share = (value: number) => percent(value, 1);

function points(value: number): string {
  const rounded = Math.round(1000 * value) / 10;
  return `${rounded > 0 ? '+' : ''}${rounded.toFixed(1)}`;
}

function describePasses({ passed, checked, passRate }: ModelSummary): string {
  if (!passRate) return 'no checks';
  return `${passed}/${checked}, ${share(passRate.value)} (${share(passRate.low)} to ${share(passRate.high)})`;
}

function totalsTable(models: ModelSummary[]): string[][] {
  const rows = models.map((model) => [
    model.name,
    `${model.done}/${model.rows.length}`,
    describePasses(model),
    String(model.errors),
    dollars(model.costUsd),
    model.usage ? `${tokens(promptTokens(model.usage))} in, ${tokens(model.usage.output)} out` : 'unknown',
  ]);
  return [['MODEL', 'DONE', 'PASSED (95% INTERVAL)', 'ERRORS', 'COST', 'TOKENS'], ...rows];
}

function passAtKTable(models: ModelSummary[]): string[][] {
  const ks = [...new Set(models.flatMap(({ passAtK }) => passAtK.map(({ k }) => k)))].sort((a, b) => a - b);
  const repeated = models.filter(({ passAtK }) => passAtK.length);
  const rows = repeated.map(({ name, passAtK }) => {
    const cells = ks.map((k) => {
      const found = passAtK.find((each) => each.k === k);
      if (!found) return '-';
      const isOfAllTasks = found.tasks === passAtK[0]?.tasks;
      return isOfAllTasks ? share(found.value) : `${share(found.value)} of ${count(found.tasks, 'task')}`;
    });
    return [name, ...cells];
  });
  return [['MODEL', ...ks.map((k) => `PASS@${k}`)], ...rows];
}

/** Each model against each one before it. Those of a baseline come first, and are not set against each other. */
function differencesTable(baseline: ModelSummary[], own: ModelSummary[]): string[][] {
  const rows = own.flatMap((model, index) =>
    [...baseline, ...own.slice(0, index)].flatMap((other) => {
      const found = compareRows(model.rows, other.rows);
      if (!found) return [];
      const estimate = `${points(found.value)} (${points(found.low)} to ${points(found.high)})`;
      return [[model.name, other.name, String(found.tasks), estimate]];
    }),
  );
  return [['MODEL', 'AGAINST', 'TASKS', 'PAIRED DIFFERENCE IN POINTS (95% INTERVAL)'], ...rows];
}

/** With several models, it is their names that tell the rows apart. */
function settingsOf({ settings }: Batch): NamedValues | undefined {
  const soleModel = settings?.models.length === 1 ? settings.models[0] : undefined;
  return settings && { ...settings.flags, ...soleModel?.settings };
}

/** Two runs of one id are no pair if the task was not the same. */
function tasksThatDiffer(batch: Batch, other: Batch): string[] {
  const digests = new Map(other.rows.map(({ id, taskDigest }) => [id, taskDigest]));
  const differing = batch.rows.filter(({ id, taskDigest }) => {
    const others = digests.get(id);
    return taskDigest && others && taskDigest !== others;
  });
  return [...new Set(differing.map(({ id }) => id))];
}

function describeBaseline(batch: Batch, { folder, batch: other }: Baseline): string[] {
  const before = settingsOf(other);
  const now = settingsOf(batch);
  const isComparable = before && now && other.settings?.models.length === batch.settings?.models.length;
  const changes = isComparable ? differences(before, now) : [];
  const changedTasks = tasksThatDiffer(batch, other);
  if (changedTasks.length) changes.push(`these tasks are not the same: ${changedTasks.join(', ')}`);
  return changes.length ? [`Against ${folder}:`, ...changes.map((line) => `  ${line}`)] : [];
}

export function printReport(batch: Batch, baseline?: Baseline): void {
  const own = summarizeBatch(batch);
  const others = baseline
    ? summarizeBatch(baseline.batch).map((model) => ({ ...model, name: `${model.name} in ${baseline.folder}` }))
    : [];
  printTable(totalsTable([...others, ...own]));
  for (const table of [passAtKTable([...others, ...own]), differencesTable(others, own)]) {
    if (table.length === 1) continue;
    print('');
    printTable(table);
  }
  const remarks = baseline ? describeBaseline(batch, baseline) : [];
  if (remarks.length) print(`\n${remarks.join('\n')}`);
}
