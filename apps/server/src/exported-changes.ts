// Gathers the diffs that an exported page can show, since it has no server to ask.
import { type AgentOptions, type Entry, type FileChange, type Past, SessionView } from '@tarn/core';
import { PrunedError, StoredChanges } from '@tarn/core/changes';
import {
  checkpointsWithChanges,
  type ExportedChanges,
  keyOf,
  PRUNED,
  type Scope,
  tellsAll,
  turnsWithChanges,
} from './scopes.ts';

/** Diffs that do not fit into this are listed without their lines. The whole run's come first. */
const MOST_CHARS = 30_000_000;

function scopesIn({ steps: { timeline }, calls }: Past): Scope[] {
  const turns = turnsWithChanges(timeline).map(({ id }) => ({ turn: id }));
  const untold = checkpointsWithChanges(timeline).filter(
    (checkpoint) =>
      checkpoint.by === 'unsure' ||
      (checkpoint.callId && !tellsAll(calls.get(checkpoint.callId)?.result?.change, checkpoint)),
  );
  return [{}, ...turns, ...untold.map(({ id }) => ({ checkpoint: id }))];
}

function gather(stored: StoredChanges, scopes: Scope[]): ExportedChanges {
  const changes: ExportedChanges = { files: [], scopes: {} };
  const indexByJson = new Map<string, number>();
  let room = MOST_CHARS;

  function indexOf(file: FileChange): number {
    const json = JSON.stringify(file);
    const known = indexByJson.get(json);
    if (known !== undefined) return known;
    if (file.diff.length > room) return indexOf({ ...file, diff: '' });
    room -= file.diff.length;
    indexByJson.set(json, changes.files.length);
    return changes.files.push(file) - 1;
  }

  for (const scope of scopes) {
    try {
      changes.scopes[keyOf(scope)] = stored.list({ ...scope, unsure: true }).map(indexOf);
    } catch (error) {
      if (!(error instanceof PrunedError)) throw error;
      changes.scopes[keyOf(scope)] = PRUNED;
    }
  }
  return changes;
}

/** The entries have diffs too, and lose the secrets that turn up on the way. */
export async function withChanges(entries: Entry[], options: AgentOptions, sessionId: string) {
  const stored = await StoredChanges.open(options, sessionId);
  const discreetEntries = entries.map((entry) =>
    entry.type === 'tool_result' && entry.change
      ? { ...entry, change: stored.withoutSecretLines(entry.change) }
      : entry,
  );
  const changes = gather(stored, scopesIn(SessionView.of(discreetEntries).past));
  return stored.redact({ entries: discreetEntries, changes });
}
