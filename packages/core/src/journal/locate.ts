// Sessions are stored as DATA/sessions/PROJECT/ID.jsonl, so that a folder's sessions are found without opening any.

import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { filesNamed, subfolders } from '../base/list-folder.ts';
import { projectName } from '../base/paths.ts';
import { UsageError } from '../protocol/failure.ts';
import { summarize } from './summary.ts';

/** An id starts with its day. macOS puts a `._ID.jsonl` beside each file on some disks. */
const JOURNAL_NAME = /^\d{8}-.*\.jsonl$/;

export const projectFolder = (data: string, cwd: string): string => join(data, 'sessions', projectName(cwd));

export const projectFolders = (data: string): string[] => subfolders(join(data, 'sessions'));

export const journalsIn = (folder: string): string[] => filesNamed(folder, JOURNAL_NAME);

export function newSessionId(): string {
  const day = new Date().toISOString().slice(0, 10).replaceAll('-', '');
  return `${day}-${Math.random().toString(36).slice(2, 10)}`;
}

export function newSession(data: string, cwd: string, sessionId = newSessionId()): { sessionId: string; path: string } {
  return { sessionId, path: join(projectFolder(data, cwd), `${sessionId}.jsonl`) };
}

export function latestSession(data: string, cwd: string): string {
  const latest = journalsIn(projectFolder(data, cwd))
    .map((path) => ({ path, time: statSync(path).mtimeMs }))
    .sort((a, b) => b.time - a.time)
    .find(({ path }) => !summarize(path).aside);
  if (!latest) throw new UsageError(`There is no session to continue in ${cwd}.`, 'no_session');
  return latest.path;
}

export function sessionPath(data: string, sessionId: string): string | undefined {
  return projectFolders(data)
    .map((folder) => join(folder, `${basename(sessionId)}.jsonl`))
    .find((candidate) => existsSync(candidate));
}

export function findSession(data: string, sessionId: string): string {
  const path = sessionPath(data, sessionId);
  if (!path)
    throw new UsageError(`There is no session "${sessionId}". \`tarn sessions --all\` lists them.`, 'no_session');
  return path;
}
