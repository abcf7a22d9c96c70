// Stored sessions, for a frontend that has none open.

import { basename } from 'node:path';
import { dataFolder } from './config/folders.ts';
import { workingFolder } from './config/settings.ts';
import { findSession, latestSession, sessionPath } from './journal/locate.ts';
import * as stored from './journal/sessions.ts';
import type { AgentOptions, Entry, SessionSummary } from './protocol/index.ts';

const dataOf = ({ dataDir, env = process.env }: AgentOptions) => dataDir ?? dataFolder(env);

export const listSessions = (options: AgentOptions, all = false): SessionSummary[] =>
  stored.listSessions(dataOf(options), all ? undefined : workingFolder(options));

/** Undefined if no such session is stored. */
export const journalOf = (options: AgentOptions, id: string): string | undefined => sessionPath(dataOf(options), id);

export const hasSession = (options: AgentOptions, id: string): boolean => journalOf(options, id) !== undefined;

export const renameSession = (options: AgentOptions, id: string, title: string): void =>
  stored.renameSession(findSession(dataOf(options), id), title);

/** Gives the copy's id. */
export const forkSession = (options: AgentOptions, id: string): string =>
  basename(stored.forkSession(dataOf(options), findSession(dataOf(options), id)), '.jsonl');

/** The entries of a session's current branch. Without an id, of the folder's latest. */
export function readSession(options: AgentOptions, id?: string): Entry[] {
  const data = dataOf(options);
  return stored.readRun(data, id ? findSession(data, id) : latestSession(data, workingFolder(options)));
}

export { optionsFor } from './config/settings.ts';
export { toAtif } from './journal/export/atif.ts';
export { toMarkdown } from './journal/export/markdown.ts';
export { toTrae } from './journal/export/trae.ts';
export { newSessionId } from './journal/locate.ts';
export { outcomeOf } from './journal/outcome.ts';
export { recordedProfile } from './journal/recorded-profile.ts';
export { type Offer, offerSession } from './platform/handover.ts';
export { isLocked } from './platform/lock.ts';
