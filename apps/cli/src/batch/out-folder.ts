import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { count, UsageError } from '@tarn/core';
import {
  type Batch,
  type BatchRow,
  type BatchSettings,
  batchFiles,
  fileNameOf,
  isFinal,
  keyOf,
  modelsOf,
  type NamedValues,
  type RowKey,
  readBatch,
  readRowText,
  repeatSuffix,
  rowFiles,
  saveFile,
} from '@tarn/core/batches';
import { say } from '../streams.ts';
import type { Outcome } from './job.ts';
import { settingsToRecord, whyNotTheSame } from './settings.ts';
import { digestOf, type Task } from './tasks.ts';

const saveJson = (path: string, value: unknown) => saveFile(path, Buffer.from(`${JSON.stringify(value, null, 2)}\n`));

const lineOf = (row: BatchRow) => `${JSON.stringify(row)}\n`;

function requireSameTasks(folder: string, rows: BatchRow[], tasks: Task[]): void {
  const digests = new Map(tasks.map((task) => [task.id, digestOf(task)]));
  const hasChanged = ({ id, taskDigest }: BatchRow) => taskDigest && digests.has(id) && digests.get(id) !== taskDigest;
  const changed = [...new Set(rows.filter((row) => isFinal(row) && hasChanged(row)).map(({ id }) => id))];
  if (!changed.length) return;
  throw new UsageError(
    `The tasks file has changed ${count(changed.length, 'task')} whose results ${folder} holds: ${changed.slice(0, 10).join(', ')}. Use another --out, or take those rows out of ${batchFiles(folder).results} to run them again.`,
  );
}

/** Writes a batch's folder. A row is written last, so a run that has one has all its files. */
export class OutFolder {
  readonly #folder: string;
  readonly #settings: BatchSettings;
  readonly #rows: Map<string, BatchRow>;

  /** Throws, with nothing written, if the folder holds results of other settings or of other tasks by these ids. */
  constructor(folder: string, wanted: BatchSettings, tasks: Task[]) {
    const stored = readBatch(folder);
    this.#folder = folder;
    this.#settings = settingsToRecord(folder, stored, wanted);
    requireSameTasks(folder, stored.rows, tasks);
    const hasResults = stored.rows.some(isFinal);
    if (hasResults && !stored.settings)
      say(`${folder} has no record of its settings, so Tarn takes it that they were those of this run.`);
    this.#rows = new Map(hasResults ? stored.rows.map((row) => [keyOf(row), row]) : []);

    const files = batchFiles(folder);
    mkdirSync(files.tasks, { recursive: true });
    saveJson(files.settings, this.#settings);
    // This also drops a line that a kill has torn.
    this.#saveRows();
  }

  get batch(): Batch {
    return { settings: this.#settings, rows: [...this.#rows.values()] };
  }

  hasResult(key: RowKey): boolean {
    const row = this.#rows.get(keyOf(key));
    return row !== undefined && isFinal(row);
  }

  settingsOf(model: string): NamedValues | undefined {
    return this.#settings.models.find((each) => each.model === model)?.settings;
  }

  /** Gives the row as it was stored. A run that was made with other settings is stored as an error. */
  add(outcome: Outcome): BatchRow {
    const problem = whyNotTheSame(this.settingsOf(outcome.row.model), outcome.settings);
    const row: BatchRow = problem ? { ...outcome.row, status: 'error', verified: null, text: problem } : outcome.row;
    if (isFinal(row)) this.#learnSettings(row.model, outcome.settings);
    this.#saveFiles(outcome);
    const replacesError = this.#rows.has(keyOf(row));
    this.#rows.set(keyOf(row), row);
    if (replacesError) this.#saveRows();
    else appendFileSync(batchFiles(this.#folder).results, lineOf(row));
    return row;
  }

  /** For SWE-bench's harness: a file for each model and repeat, with every row of the folder. */
  savePredictions(tasks: Task[]): void {
    const places = new Map(tasks.map(({ id }, index) => [id, index]));
    const placeOf = ({ id }: BatchRow) => places.get(id) ?? places.size;
    const { batch } = this;
    const hasSeveralModels = modelsOf(batch).length > 1;
    const files = new Map<string, object[]>();
    for (const row of batch.rows.sort((a, b) => placeOf(a) - placeOf(b))) {
      const modelFolder = hasSeveralModels ? fileNameOf(row.model) : '';
      const path = join(this.#folder, modelFolder, `predictions${repeatSuffix(row.repeat)}.json`);
      const predictions = files.get(path) ?? [];
      predictions.push({
        instance_id: row.id,
        model_name_or_path: row.modelName || 'tarn',
        model_patch: readRowText(this.#folder, row, 'patch'),
      });
      files.set(path, predictions);
    }
    for (const [path, predictions] of files) saveJson(path, predictions);
  }

  #learnSettings(model: string, settings: NamedValues | undefined): void {
    const entry = this.#settings.models.find((each) => each.model === model);
    if (!entry || entry.settings || !settings) return;
    entry.settings = settings;
    saveJson(batchFiles(this.#folder).settings, this.#settings);
  }

  #saveRows(): void {
    saveFile(batchFiles(this.#folder).results, Buffer.from([...this.#rows.values()].map(lineOf).join('')));
  }

  #saveFiles({ row, patch, trajectory, log, journal, attemptFiles }: Outcome): void {
    const files = rowFiles(this.#folder, row);
    // An earlier try may have left some that this one does not have.
    for (const path of Object.values(files)) rmSync(path, { recursive: true, force: true });
    mkdirSync(dirname(files.patch), { recursive: true });
    writeFileSync(files.patch, patch);
    if (trajectory) writeFileSync(files.trajectory, trajectory);
    if (log) writeFileSync(files.log, log);
    if (journal) writeFileSync(files.journal, journal);
    for (const [name, text] of Object.entries(attemptFiles)) {
      mkdirSync(files.attempts, { recursive: true });
      writeFileSync(join(files.attempts, name), text);
    }
  }
}
