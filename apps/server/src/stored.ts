// What the journals say, joined with what the server knows.
import { statSync } from 'node:fs';
import type { AgentOptions, Entry, SessionSummary } from '@tarn/core';
import { hasSession, isLocked, journalOf, listSessions, outcomeOf, readSession } from '@tarn/core/sessions';
import { attemptStateOf } from './attempt-states.ts';
import type { Conversation } from './conversation.ts';
import type { Conversations } from './conversations.ts';
import type { Listed, Loaded, Status } from './feed.ts';

/** A session in which nothing has been said has no file. */
export function entriesOf(options: AgentOptions, { id }: Conversation): Entry[] {
  return hasSession(options, id) ? readSession(options, id) : [];
}

export function journalBytesOf(options: AgentOptions, { id }: Conversation): number {
  const journal = journalOf(options, id);
  return journal ? (statSync(journal, { throwIfNoEntry: false })?.size ?? 0) : 0;
}

export async function isHeldByOther(options: AgentOptions, { id, state }: Conversation): Promise<boolean> {
  const journal = state === 'closed' ? journalOf(options, id) : undefined;
  return journal !== undefined && isLocked(journal);
}

/** The state with the entries above `after`. */
export function load(options: AgentOptions, conversation: Conversation, after: number, isOthers: boolean): Loaded {
  // Measured first, so that what is written meanwhile counts as unread.
  const journalBytes = journalBytesOf(options, conversation);
  const entries = entriesOf(options, conversation).filter(({ id }) => id > after);
  return { ...conversation.snapshot(isOthers), entries, journalBytes };
}

/** By a journal's path. Every open page asks for the list again and again. */
const outcomes = new Map<string, { time: number; outcome: ReturnType<typeof outcomeOf> }>();

function rememberedOutcome({ path, time }: SessionSummary): ReturnType<typeof outcomeOf> {
  if (outcomes.get(path)?.time !== time) {
    try {
      outcomes.set(path, { time, outcome: outcomeOf(path) });
    } catch {
      // Opening a damaged session says what is wrong with it.
      outcomes.set(path, { time, outcome: undefined });
    }
  }
  return outcomes.get(path)?.outcome;
}

async function statusOf(session: SessionSummary, state: Listed['state']): Promise<Status | undefined> {
  if (state === 'running' || state === 'asking') return state;
  const outcome = rememberedOutcome(session);
  if (outcome !== 'open') return outcome;
  return state === 'closed' && (await isLocked(session.path)) ? 'elsewhere' : 'killed';
}

export function listAll(options: AgentOptions, conversations: Conversations): Promise<Listed[]> {
  const sessions = listSessions(options, true);
  const listed = sessions.map(async (session) => {
    const state = conversations.known(session.sessionId)?.state ?? 'closed';
    const attemptState = attemptStateOf(options, session, sessions);
    return { ...session, state, attemptState, status: await statusOf(session, state) };
  });
  return Promise.all(listed);
}
