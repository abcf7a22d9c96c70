// An attempt's own turn is "done" even if its check fails. How it fared is in the journal of the session that judged it.
import { type AgentOptions, type Attempt, type SessionSummary, SessionView } from '@tarn/core';
import { readSession } from '@tarn/core/sessions';

/** By the id of an attempt's session. Every open page asks for the list again and again. */
const known = new Map<string, { state: Attempt['state']; isFinal: boolean }>();
/** By the id of a session that judged attempts: the time of its journal when that was last read. */
const timesRead = new Map<string, number>();

function learnFrom(options: AgentOptions, owner: SessionSummary): void {
  if (timesRead.get(owner.sessionId) === owner.time) return;
  timesRead.set(owner.sessionId, owner.time);
  try {
    for (const { attempts, end } of SessionView.of(readSession(options, owner.sessionId)).past.attemptRuns) {
      for (const { sessionId, state } of attempts) {
        if (sessionId) known.set(sessionId, { state, isFinal: Boolean(end) });
      }
    }
  } catch {
    // Opening a damaged session says what is wrong with it.
  }
}

const UNDECIDED: Attempt['state'][] = ['waiting', 'running', 'verifying'];

/** Undefined for a session that is no attempt, or has not been judged. */
export function attemptStateOf(
  options: AgentOptions,
  { sessionId, attempt }: SessionSummary,
  all: SessionSummary[],
): Attempt['state'] | undefined {
  if (!attempt?.number) return undefined;
  const owner = known.get(sessionId)?.isFinal ? undefined : all.find((each) => each.sessionId === attempt.owner);
  if (owner) learnFrom(options, owner);
  const state = known.get(sessionId)?.state;
  return state && UNDECIDED.includes(state) ? undefined : state;
}
