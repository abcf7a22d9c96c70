import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { currentBranch } from '../../journal/branch.ts';
import { fromTrae } from '../../journal/export/from-trae.ts';
import { readJournal } from '../../journal/read.ts';
import { messageOf, UsageError } from '../../protocol/failure.ts';
import type { Entry } from '../../protocol/index.ts';
import { BatchRow, BatchSettings, batchFiles, keyOf, type RowKey, rowFiles } from './format.ts';

export interface Batch {
  /** Version 0.1.0 recorded none. */
  settings?: BatchSettings;
  /** One for each task, model and repeat that has been run. */
  rows: BatchRow[];
}

/** Without a byte order mark, and empty if there is no such file. */
const textOf = (path: string): string => (existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : '');

export const isBatchFolder = (folder: string): boolean => existsSync(batchFiles(folder).results);

function readSettings(path: string): BatchSettings | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return BatchSettings.parse(JSON.parse(textOf(path)));
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new UsageError(`${path} does not hold the settings of a batch: ${reason}`);
  }
}

function parseRow(line: string): BatchRow | undefined {
  try {
    return BatchRow.parse(JSON.parse(line));
  } catch {
    // The line is blank, or a kill tore it. Its task then runs again.
    return undefined;
  }
}

/** A folder that no batch has written to gives no rows. It is safe to read one while its batch runs. */
export function readBatch(folder: string): Batch {
  const files = batchFiles(folder);
  const rows = new Map<string, BatchRow>();
  for (const line of textOf(files.results).split('\n')) {
    const row = parseRow(line);
    if (row) rows.set(keyOf(row), row);
  }
  return { settings: readSettings(files.settings), rows: [...rows.values()] };
}

/** The entries of a journal that is named by its file. */
export const readJournalFile = (path: string): Entry[] => currentBranch(readJournal(path).entries);

/** The steps of a row's run, or of one of its attempts. Version 0.1.0 kept only a trajectory, which says less. */
export function readRowEntries(folder: string, row: RowKey, attemptSessionId?: string): Entry[] {
  const { journal, trajectory, attempts } = rowFiles(folder, row);
  const wanted = attemptSessionId ? join(attempts, `${basename(attemptSessionId)}.jsonl`) : journal;
  if (existsSync(wanted)) return readJournalFile(wanted);
  if (!attemptSessionId && existsSync(trajectory)) return fromTrae(JSON.parse(textOf(trajectory)));
  throw new UsageError(`${folder} holds no steps of that run of "${row.id}".`, 'no_session');
}

export function readRowText(folder: string, row: RowKey, file: 'patch' | 'log'): string {
  return textOf(rowFiles(folder, row)[file]);
}

/** The journal that a path stands for: the path itself, or the journal from which a batch made this trajectory. */
export function journalAt(path: string): string | undefined {
  if (path.endsWith('.jsonl')) return existsSync(path) ? path : undefined;
  const journal = path.replace(/\.json$/, '.jsonl');
  const isInBatch = isBatchFolder(resolve(dirname(path), '../..'));
  return journal !== path && isInBatch && existsSync(journal) ? journal : undefined;
}
