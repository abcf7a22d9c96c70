// Sessions are stored as DATA/sessions/PROJECT/ID.jsonl, so that a folder's sessions are found without opening any.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { projectName } from '../base/paths.ts';
import { UsageError } from '../protocol/failure.ts';
import { summarize } from './summary.ts';

const list = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

export const projectFolder = (data: string, cwd: string): string => join(data, 'sessions', projectName(cwd));

export function newSession(data: string, cwd: string): { sessionId: string; path: string } {
  const day = new Date().toISOString().slice(0, 10).replaceAll('-', '');
  const sessionId = `${day}-${Math.random().toString(36).slice(2, 10)}`;
  return { sessionId, path: join(projectFolder(data, cwd), `${sessionId}.jsonl`) };
}

export function latestSession(data: string, cwd: string): string {
  const folder = projectFolder(data, cwd);
  const latest = list(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => ({ path: join(folder, name), time: statSync(join(folder, name)).mtimeMs }))
    .sort((a, b) => b.time - a.time)
    .find(({ path }) => !summarize(path).aside);
  if (!latest) throw new UsageError(`There is no session to continue in ${cwd}.`, 'no_session');
  return latest.path;
}

export function findSession(data: string, sessionId: string): string {
  const root = join(data, 'sessions');
  const path = list(root)
    .map((project) => join(root, project, `${basename(sessionId)}.jsonl`))
    .find((candidate) => existsSync(candidate));
  if (!path)
    throw new UsageError(`There is no session "${sessionId}". \`tarn sessions --all\` lists them.`, 'no_session');
  return path;
}
