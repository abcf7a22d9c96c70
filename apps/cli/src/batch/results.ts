import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dollars } from '@tarn/core';
import { type Job, type Outcome, Row } from './run-task.ts';

const keyOf = ({ id, model }: { id: string; model: string }) => JSON.stringify([id, model]);
const fileName = (text: string) => encodeURIComponent(text).replace(/^\./, '%2E').slice(0, 230);

/** A task that never reached the model, or lost it on the way, gets another try. */
export const isFinal = (row: Row | undefined): boolean => Boolean(row?.steps && row.status !== 'error');

/** The 95% Wilson interval, which unlike the usual one holds for few tasks and for rates near 0 and 1. */
export function interval(passed: number, total: number): [number, number] {
  const [p, z2] = [passed / total, 1.96 ** 2];
  const spread = Math.sqrt(z2 * ((p * (1 - p)) / total + z2 / (4 * total ** 2)));
  const bound = (sign: number) => Math.min(1, Math.max(0, (p + z2 / (2 * total) + sign * spread) / (1 + z2 / total)));
  return [bound(-1), bound(1)];
}

/** A batch's folder. A row is written last, so a task that has one has all its files. */
export class Results {
  readonly #folder: string;
  readonly #models: string[];
  readonly #rows = new Map<string, Row>();

  constructor(folder: string, models: string[]) {
    [this.#folder, this.#models] = [folder, models];
    mkdirSync(folder, { recursive: true });
    const text = existsSync(this.#file) ? readFileSync(this.#file, 'utf8') : '';
    const lines = text.split('\n').filter((line) => line.trim());
    const rows = lines.flatMap((line) => {
      try {
        return Row.parse(JSON.parse(line.trim()));
      } catch {
        // Torn by a kill, so its task runs again.
        return [];
      }
    });
    for (const row of rows) if (isFinal(row)) this.#rows.set(keyOf(row), row);
    if (this.#rows.size < lines.length || (text && !text.endsWith('\n')))
      writeFileSync(this.#file, [...this.#rows.values()].map((row) => `${JSON.stringify(row)}\n`).join(''));
  }

  get #file(): string {
    return join(this.#folder, 'results.jsonl');
  }

  rowOf({ task, model }: Job): Row | undefined {
    return this.#rows.get(keyOf({ id: task.id, model }));
  }

  add({ row, patch, trajectory, log }: Outcome): void {
    if (this.#rows.has(keyOf(row))) return;
    const base = this.#base(row);
    mkdirSync(join(base, '..'), { recursive: true });
    writeFileSync(`${base}.patch`, patch);
    if (trajectory) writeFileSync(`${base}.json`, trajectory);
    if (log) writeFileSync(`${base}.log`, log);
    appendFileSync(this.#file, `${JSON.stringify(row)}\n`);
    this.#rows.set(keyOf(row), row);
  }

  /** Writes SWE-bench's predictions, and gives the closing table. */
  finish(jobs: Job[]): string[][] {
    const percent = (share: number) => `${Math.round(100 * share)}%`;
    const table = this.#models.map((model) => {
      const own = jobs.filter((job) => job.model === model && this.rowOf(job));
      const rows = own.map((job) => this.rowOf(job) as Row);
      const patchOf = (row: Row) =>
        existsSync(`${this.#base(row)}.patch`) ? readFileSync(`${this.#base(row)}.patch`, 'utf8') : '';
      const predictions = rows.map((row) => ({
        instance_id: row.id,
        model_name_or_path: row.modelName || 'tarn',
        model_patch: patchOf(row),
      }));
      mkdirSync(this.#folderOf(model), { recursive: true });
      writeFileSync(join(this.#folderOf(model), 'predictions.json'), `${JSON.stringify(predictions, null, 2)}\n`);

      const [checked, passed] = [
        own.filter((job) => job.task.verify && isFinal(this.rowOf(job))).length,
        rows.filter(({ verified }) => verified).length,
      ];
      const rate = checked
        ? `${passed}/${checked}, ${percent(passed / checked)} (${interval(passed, checked).map(percent).join(' to ')})`
        : 'no checks';
      const cost = rows.reduce<number | null>(
        (sum, { costUsd }) => (sum === null || costUsd === null ? null : sum + costUsd),
        0,
      );
      const done = rows.filter(({ status }) => status === 'done').length;
      return [
        model || rows.find(({ steps }) => steps)?.modelName || 'default',
        `${done}/${rows.length}`,
        rate,
        String(rows.filter((row) => !isFinal(row)).length),
        dollars(cost),
      ];
    });
    return [['MODEL', 'DONE', 'PASSED (95% INTERVAL)', 'ERRORS', 'COST'], ...table];
  }

  #folderOf(model: string): string {
    return this.#models.length > 1 ? join(this.#folder, fileName(model)) : this.#folder;
  }

  #base({ id, model }: Row): string {
    return join(this.#folder, 'tasks', fileName(model || 'default'), fileName(id));
  }
}
