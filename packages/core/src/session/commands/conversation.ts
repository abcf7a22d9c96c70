// The commands that read or reshape the conversation.
import { existsSync } from 'node:fs';
import { currentBranch } from '../../journal/branch.ts';
import { readJournal } from '../../journal/read.ts';
import { listSessions, readRun, renameSession } from '../../journal/sessions.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { CommandOf, Entry, SessionSummary } from '../../protocol/index.ts';
import type { Session } from '../session.ts';

/** However large the window is, a compaction that the user asks for aims below this many characters. */
const MOST_ROOM = 400_000;

export function entriesOf(session: Session): Entry[] {
  const { path } = session.opening.facts;
  return existsSync(path) ? readRun(session.settings.data, path) : [];
}

export function rewind(session: Session, { to }: CommandOf<'rewind'>): Promise<void> {
  return session.enqueue(async () => {
    const { path } = session.opening.facts;
    const entries = existsSync(path) ? currentBranch(readJournal(path).entries) : [];
    const at = entries.findIndex((entry) => entry.id === to && entry.type === 'user' && entry.origin === 'prompt');
    if (at < 0) throw new UsageError(`The conversation has no prompt with the id ${to}.`);
    session.recorder.rewind(entries.slice(0, at));
    session.seen.clear();
  });
}

export async function compactNow(session: Session, command: CommandOf<'compact'>): Promise<boolean> {
  const { compact } = await import('../../loop/compact.ts');
  return session.enqueue((turn) => compact(turn, Math.min(turn.gauge.room(turn.model), MOST_ROOM), command));
}

export function rename(session: Session, { title }: CommandOf<'rename'>): void {
  renameSession(session.opening.facts.path, session.workspace.redact(title));
}

export function storedSessions(session: Session, { all }: CommandOf<'sessions'>): SessionSummary[] {
  return listSessions(session.settings.data, all ? undefined : session.workspace.root);
}
