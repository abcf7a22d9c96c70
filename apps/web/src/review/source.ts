// Where a run's diffs come from: the server, or the exported page itself.
import type { FileChange } from '@tarn/core/views';
import { type ExportedChanges, keyOf, type Scope } from '@tarn/server/scopes';
import { getJson, sendCommand, sessionPath } from '../api.ts';
import { exported } from '../library.ts';
import { type Loaded, useLoaded } from '../loaded.ts';
import type { Run } from '../run.ts';

/** What is uncommitted is no part of a session, so only an open agent can tell it. */
export type ReviewScope = Scope & { uncommitted?: true };

const NOT_HERE = 'The diffs are not in this file.';

let embedded: ExportedChanges | undefined;

function readEmbedded(scope: Scope): FileChange[] {
  embedded ??= JSON.parse(document.getElementById('changes')?.textContent ?? '{"files": [], "scopes": {}}');
  const indexes = embedded?.scopes[keyOf(scope)] ?? NOT_HERE;
  if (typeof indexes === 'string') throw new Error(indexes);
  return indexes.flatMap((index) => embedded?.files[index] ?? []);
}

/** A long list lacks some lines. With a `path`, that file comes whole. */
export async function readChanges(run: Run, scope: ReviewScope, path?: string): Promise<FileChange[]> {
  if (run === exported) return readEmbedded(scope).filter((file) => path === undefined || file.path === path);
  if (run.file) throw new Error(NOT_HERE);
  if (scope.uncommitted) {
    const onlyOne = path === undefined ? {} : { paths: [path], whole: true };
    return sendCommand(run.id, { type: 'diff', uncommitted: true, ...onlyOne });
  }
  const given = Object.entries({ ...scope, path }).filter(([, value]) => value !== undefined);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return getJson(sessionPath(run.id, `changes?${query}`));
}

/** One checkpoint's changes stay as they are. Those of a turn or the run are read again after each new checkpoint. */
export function useChanges(run: Run, scope: ReviewScope, isWanted = true): Loaded<FileChange[]> {
  const version = scope.checkpoint ?? run.past.steps.timeline.all.length;
  return useLoaded(isWanted && JSON.stringify([run.id, scope, version]), () => readChanges(run, scope));
}

/** A file has no agent, and an attempt or a replay worked in a copy that is gone. */
export const hasFolder = (run: Run): boolean => !run.file && !run.past.header?.origin;
