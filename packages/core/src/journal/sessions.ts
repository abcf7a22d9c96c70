import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { oneLine } from '../base/wording.ts';
import type { Entry, SessionSummary } from '../protocol/index.ts';
import { currentBranch } from './branch.ts';
import { findSession, journalsIn, newSession, projectFolder, projectFolders } from './locate.ts';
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

/** The entries that say what a session did. If it only handed its task to attempts, they are the chosen one's. */
export function readRun(data: string, path: string): Entry[] {
  const entries = currentBranch(readJournal(path).entries);
  const call = entries.findLast((entry) => entry.type === 'side_call' && entry.sessionId);
  return call?.type === 'side_call' && call.sessionId && !entries.some(({ type }) => type === 'reply')
    ? readRun(data, findSession(data, call.sessionId))
    : entries;
}
