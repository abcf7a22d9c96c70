// What a stored session brings to the one that takes it up.
import type { Resumed } from '../config/settings.ts';
import { currentBranch } from '../journal/branch.ts';
import { UNKNOWN_OUTCOME } from '../journal/fold-history.ts';
import { findSession, latestSession } from '../journal/locate.ts';
import type { StoredSession } from '../journal/read.ts';
import type { Recorder } from '../journal/recorder.ts';
import type { AgentOptions, Entry } from '../protocol/index.ts';
import type { Effort } from '../protocol/names.ts';

const FRESH_SHELL =
  'The session has been resumed with a fresh shell in the workspace root. Earlier exports and jobs are gone.';

/** The journal that the options ask to continue, if any. With `fork` it is a new copy. */
export async function journalToResume(
  { resume, fork }: AgentOptions,
  data: string,
  cwd: string,
): Promise<string | undefined> {
  if (!resume) return undefined;
  const path = resume === true ? latestSession(data, cwd) : findSession(data, resume);
  if (!fork) return path;
  const { forkSession } = await import('../journal/sessions.ts');
  return forkSession(data, path);
}

export function lastUsed({ entries }: StoredSession, cwd: string): Resumed {
  const last = <Type extends Entry['type']>(type: Type) =>
    entries.findLast((entry): entry is Entry & { type: Type } => entry.type === type);
  return { cwd, reply: last('reply'), profile: last('context')?.profile, mode: last('mode')?.mode };
}

/** The effort that the user last chose for a session. */
export const chosenEffortIn = (stored: StoredSession | undefined): Effort | undefined =>
  stored?.entries.findLast((entry) => entry.type === 'effort')?.effort;

export function warningsAbout({ path, damaged }: StoredSession, origin: string, here: string): string[] {
  const warnings: string[] = [];
  if (damaged.length) warnings.push(`Skipped damaged lines of ${path}: ${damaged.slice(0, 10).join(', ')}.`);
  if (origin !== here) warnings.push(`This session works in ${origin}, with that folder's trusted configuration.`);
  return warnings;
}

/** `system` is the stored prompt, which names the folders that were added when the session began. */
export function notesOnAddedFolders(system: string, addedFolders: readonly string[]): string[] {
  const untold = system ? addedFolders.filter((folder) => !system.includes(folder)) : [];
  return untold.length ? [`You may now also work in ${untold.join(', ')}.`] : [];
}

/** The model is told of the new shell only if it had moved the old one, or had jobs in it. */
export function notesForModel({ entries, header }: StoredSession, origin: string): string[] {
  const hadShellState = entries.some((entry) => entry.type === 'tool_result' && (entry.cwd || entry.job));
  const notes = hadShellState ? [FRESH_SHELL] : [];
  if (header.cwd !== origin) notes.push(`The workspace has moved from ${header.cwd} to ${origin}.`);
  return notes;
}

/** Ends the attempts that were under way when Tarn stopped. */
function closeOpenAttempts(recorder: Recorder, entries: Entry[]): Entry[] {
  const start = entries.findLastIndex(({ type }) => type === 'attempts_start');
  const since = start < 0 ? [] : entries.slice(start);
  const states = since.flatMap((entry) => (entry.type === 'attempt' ? entry.attempt : []));
  const latest = new Map(states.map((attempt) => [attempt.number, attempt]));
  const open = [...latest.values()].filter(({ state }) => ['waiting', 'running', 'verifying'].includes(state));
  return open.map((attempt) =>
    recorder.record({ type: 'attempt', attempt: { ...attempt, state: 'unfinished', line: 'Tarn was stopped.' } }),
  );
}

/** Ends each call and attempt that was running when Tarn stopped. Returns the id of the journal's last entry. */
export function closeOpenCalls(recorder: Recorder, { entries }: StoredSession): number | undefined {
  const attempts = closeOpenAttempts(recorder, currentBranch(entries));
  const results = recorder.history.openCalls.map(({ id, name }) =>
    recorder.record({
      type: 'tool_result',
      callId: id,
      name,
      text: UNKNOWN_OUTCOME,
      headline: 'outcome unknown',
      outcome: 'unknown',
      isError: true,
      ms: 0,
    }),
  );
  return (results.at(-1) ?? attempts.at(-1) ?? entries.at(-1))?.id;
}
