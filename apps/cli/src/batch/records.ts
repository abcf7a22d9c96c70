// What is kept of a task's session, before its folder is removed.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type RowKey, rowFiles } from '@tarn/core/batches';
import type { Outcome } from './job.ts';

interface Places {
  dataDir: string;
  journal: string;
  trajectoryFile: string;
}

interface Records extends Pick<Outcome, 'journal' | 'trajectory' | 'attemptFiles'> {
  /** Where a text names the attempts' patches, makes it name their place in the batch's folder. */
  relocate(text: string): string;
}

const textOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

const escapedForJson = (text: string) => JSON.stringify(text).slice(1, -1);

function filesUnder(folder: string, ending: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
}

export function collectRecords(key: RowKey, { dataDir, journal, trajectoryFile }: Places): Records {
  // The data folder is the task's own, so every other session in it is an attempt or a selector.
  const journals = filesUnder(join(dataDir, 'sessions'), '.jsonl').filter((path) => path !== journal);
  const patches = filesUnder(join(dataDir, 'patches'), '.patch');
  const from = patches[0] && dirname(patches[0]);
  const to = rowFiles('', key).attempts;
  const relocateInJson = (json: string) => (from ? json.replaceAll(escapedForJson(from), to) : json);
  return {
    journal: relocateInJson(textOf(journal)),
    trajectory: relocateInJson(textOf(trajectoryFile)),
    attemptFiles: Object.fromEntries([...journals, ...patches].map((path) => [basename(path), textOf(path)])),
    relocate: (text) => (from ? text.replaceAll(from, to) : text),
  };
}
