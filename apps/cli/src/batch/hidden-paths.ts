import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { type Batch, batchFiles, fileNameOf, modelsOf } from '@tarn/core/batches';
import type { Task } from './tasks.ts';

/** Not the whole folder, since the user may keep other things in it, as with `--out .`. */
function resultsIn({ folder, batch }: { folder: string; batch: Batch }): string[] {
  const { results, tasks } = batchFiles(folder);
  const predictions = ['', ...modelsOf(batch).map(fileNameOf)]
    .map((name) => join(folder, name))
    .filter((place) => existsSync(place))
    .flatMap((place) =>
      readdirSync(place).flatMap((name) => (/^predictions.*\.json$/.test(name) ? join(place, name) : [])),
    );
  return [results, tasks, ...predictions];
}

/**
 * Where an agent could find an answer. The results of other runs are always among them. With hidden tests, so are the
 * tasks file, which holds the tests, and each local repository, whose later commits may hold them too.
 */
export function hiddenPaths(file: string, tasks: Task[], batches: { folder: string; batch: Batch }[]): string[] {
  const withHiddenTests = tasks.filter((task) => task.test_patch);
  const sources = withHiddenTests.length
    ? [file, ...withHiddenTests.map(({ repo }) => repo.replace(/^file:\/\//, ''))]
    : [];
  const existing = [...batches.flatMap(resultsIn), ...sources].filter((path) => existsSync(path));
  return [...new Set(existing.map((path) => realpathSync(path)))];
}
