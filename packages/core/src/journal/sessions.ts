import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { movePaths } from '../base/paths.ts';
import { oneLine } from '../base/wording.ts';
import type { Entry, SessionSummary } from '../protocol/index.ts';
import { stepsOfAttempt } from './attempt-steps.ts';
import { currentBranch } from './branch.ts';
import { journalsIn, newSession, projectFolder, projectFolders, sessionPath } from './locate.ts';
import { readJournal } from './read.ts';
import { summarize, titleFile } from './summary.ts';

export function renameSession(path: string, title: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(titleFile(path), oneLine(title, 200), { mode: 0o600 });
}

/** The newest first: of one folder, or of all. */
export function listSessions(data: string, cwd?: string): SessionSummary[] {
  const folders = cwd ? [projectFolder(data, cwd)] : projectFolders(data);
  return folders
    .flatMap(journalsIn)
    .map(summarize)
    .sort((a, b) => b.time - a.time);
}

/** Copies a session under a new id, and gives the copy's file. */
export function forkSession(data: string, source: string): string {
  const { header, entries } = readJournal(source);
  const { sessionId, path } = newSession(data, header.cwd);
  // The fork of an attempt or a replay is a session like any other.
  const copy = [
    { ...header, sessionId, origin: undefined, attempt: undefined, forkOf: header.sessionId },
    ...entries.slice(1),
  ];
  renameSession(path, `${summarize(source).title} (fork)`);
  writeFileSync(path, Buffer.concat(copy.map((entry) => Buffer.from(`${JSON.stringify(entry)}\n`))), { mode: 0o600 });
  return path;
}

/** The winner's steps, if `call` stands for work that was done in a copy and then applied. */
function adoptedSteps(data: string, call: Entry, later: Entry[]): Entry[] {
  const path = call.type === 'side_call' && call.sessionId && sessionPath(data, call.sessionId);
  const result = later.find((entry) => entry.type === 'result');
  if (!path || result?.status !== 'done') return [];
  const { header, entries } = readJournal(path);
  const toProject = (text: string) => movePaths(text, header.cwd, header.origin ?? header.cwd);
  // Fractions keep the ids in order, and leave those of the journal as they are.
  const idFor = (id: number) => call.id + id / ((entries.at(-1)?.id ?? 0) + 1);
  return stepsOfAttempt(entries, header.attempt?.number ?? 1, toProject).map((entry) => ({
    ...entry,
    ...(entry.type === 'summary' && { replyId: idFor(entry.replyId) }),
    id: idFor(entry.id),
  }));
}

/**
 * The entries of a session's current branch. After `adopt`, and so after attempts in format 1, the journal only names
 * the session that did the work. That one's steps are then put in.
 */
export function readRun(data: string, path: string): Entry[] {
  const entries = currentBranch(readJournal(path).entries);
  return entries.flatMap((entry, index) =>
    entry.type === 'side_call' && entry.sessionId ? [entry, ...adoptedSteps(data, entry, entries.slice(index))] : entry,
  );
}
