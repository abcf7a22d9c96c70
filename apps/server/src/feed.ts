// What the API sends besides the protocol's own events. The web app shares this file, so it must run in a browser.
import type { Entry, Event, EventOf, SessionSummary } from '@tarn/core/views';

/** The part of a turn that is not in the journal, which a client that joins late would otherwise miss. */
export interface Activity {
  running: boolean;
  /** The reply so far, while the model is being asked. */
  draft?: { text: string; reasoning: string; call?: string; compacting?: boolean };
  progress: EventOf<'tool_progress'>[];
  approvals: EventOf<'approval_request'>[];
  notices: string[];
}

export interface State {
  type: 'state';
  entries: Entry[];
  activity: Activity;
}

export interface Listed extends SessionSummary {
  /** `idle`: this server holds the session, and its shell, between turns. */
  state: 'closed' | 'idle' | 'running' | 'asking';
}

export interface ServerInfo {
  cwd: string;
  warnings: string[];
}

export const SESSION_HEADER = 'Tarn-Session';
export const AT_REST: Activity = { running: false, progress: [], approvals: [], notices: [] };
const BLANK = { text: '', reasoning: '' };

export const endsTurn = (event: Event | State): boolean => event.type === 'result' && event.agent === 'main';

export const without = <T extends { callId: string }>(list: T[], callId: string): T[] =>
  list.filter((item) => item.callId !== callId);

export function advance(now: Activity, event: Event): Activity {
  if (endsTurn(event)) return { ...AT_REST, notices: now.notices };
  // A subagent's replies are not streamed.
  if ('agent' in event && event.agent !== 'main' && event.type !== 'tool_result') return now;
  const draft: NonNullable<Activity['draft']> = { ...(now.draft ?? BLANK), compacting: false };
  switch (event.type) {
    case 'step_start':
    case 'retry':
    case 'compaction':
      return { ...now, draft: BLANK };
    case 'compacting':
      return { ...now, draft: { ...BLANK, compacting: true } };
    case 'text_delta':
      return { ...now, draft: { ...draft, text: draft.text + event.text } };
    case 'reasoning_delta':
      return { ...now, draft: { ...draft, reasoning: draft.reasoning + event.text } };
    case 'call_progress':
      return { ...now, draft: { ...draft, call: event.name } };
    case 'reply':
      return { ...now, draft: undefined };
    case 'tool_progress':
      return { ...now, progress: [...without(now.progress, event.callId), event] };
    case 'approval_request':
      return { ...now, approvals: [...without(now.approvals, event.callId), event] };
    case 'tool_result':
      return { ...now, progress: without(now.progress, event.callId), approvals: without(now.approvals, event.callId) };
    case 'notice':
      return { ...now, notices: [...now.notices, event.text] };
    default:
      return now;
  }
}
