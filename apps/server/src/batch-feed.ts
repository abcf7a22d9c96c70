// What the server tells the web app about a batch.
import type { BatchRow, ModelSummary } from '@tarn/core/batches';
import type { FileChange } from '@tarn/core/views';

export type { BatchRow, ModelSummary };

export interface BatchTable {
  folder: string;
  models: ModelSummary[];
}

export interface TaskReport {
  row: BatchRow;
  /** Those of its patch. */
  files: FileChange[];
  /** The check's output. */
  log: string;
}
