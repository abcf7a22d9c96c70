// The part of a session that is in no journal. It is plain data, so a server can hand it to a client that joins late.

import type { Event, EventOf, Job, SessionInfo } from '../../protocol/index.ts';

/** The reply so far, while the model is being asked. */
export interface Draft {
  text: string;
  reasoning: string;
  /** The tool that the model is writing a call to, and how many characters of the call it has written. */
  call?: string;
  callChars?: number;
  compacting?: boolean;
  retrying?: boolean;
  /** The turn has been given to attempts, whose replies are not streamed. */
  attempting?: boolean;
}

export interface Activity {
  /** Whether a turn is under way. */
  running: boolean;
  draft?: Draft;
  /** The latest output of each command that runs. */
  progress: EventOf<'tool_progress'>[];
  /** The questions that wait for an answer, the oldest first. */
  approvals: EventOf<'approval_request'>[];
  /** The steering messages that the model has not yet been handed. */
  waiting: EventOf<'waiting'>['messages'];
  jobs: Job[];
  /** What the user has been told since the latest turn began. */
  notices: string[];
  /** The mode, model and effort. A session that no agent has open has none. */
  info?: SessionInfo;
}

export const AT_REST: Activity = {
  running: false,
  progress: [],
  approvals: [],
  waiting: [],
  jobs: [],
  notices: [],
};

const EMPTY_DRAFT: Draft = { text: '', reasoning: '' };

export function endsTurn(event: Event): boolean {
  return event.type === 'result' && event.agent === 'main';
}

/** The activity once a turn has been asked for. A host calls this if it must know before the turn's first event. */
export function beginTurn(activity: Activity): Activity {
  if (activity.running) return activity;
  return { ...activity, running: true, notices: [] };
}

function endTurn(activity: Activity, { crashed }: EventOf<'result'>): Activity {
  // A core that has died cannot say that its questions, messages and jobs have gone with it.
  if (crashed) return { ...AT_REST, notices: activity.notices, info: activity.info };
  return { ...activity, running: false, draft: undefined, progress: [] };
}

function without<Item extends { callId: string }>(items: Item[], callId: string): Item[] {
  return items.filter((item) => item.callId !== callId);
}

function advanceDraft(draft: Draft | undefined, event: Event): Draft | undefined {
  const { text, reasoning } = draft ?? EMPTY_DRAFT;
  switch (event.type) {
    case 'step_start':
    case 'compaction':
    case 'withdrawal':
      return EMPTY_DRAFT;
    case 'retry':
      return { ...EMPTY_DRAFT, retrying: true };
    case 'attempts_start':
      return { ...EMPTY_DRAFT, attempting: true };
    case 'compacting':
      return { ...EMPTY_DRAFT, compacting: true };
    case 'text_delta':
      return { text: text + event.text, reasoning };
    case 'reasoning_delta':
      return { text, reasoning: reasoning + event.text };
    case 'call_progress':
      return { text, reasoning, call: event.name, callChars: event.chars };
    case 'reply':
      return undefined;
    default:
      return draft;
  }
}

/** The activity after an event. It is the same object if the event changes nothing. */
export function advance(activity: Activity, event: Event): Activity {
  switch (event.type) {
    case 'tool_progress':
      return { ...activity, progress: [...without(activity.progress, event.callId), event] };
    case 'tool_result':
      return { ...activity, progress: without(activity.progress, event.callId) };
    case 'approval_request':
      return { ...activity, approvals: [...without(activity.approvals, event.callId), event] };
    case 'approval_answered':
      return { ...activity, approvals: without(activity.approvals, event.callId) };
    case 'waiting':
      return { ...activity, waiting: event.messages };
    case 'jobs':
      return { ...activity, jobs: event.jobs };
    case 'notice':
      return { ...activity, notices: [...activity.notices, event.text] };
    case 'info':
      return { ...activity, info: event.info };
  }

  // A subagent has turns and replies of its own, which are not streamed.
  if ('agent' in event && event.agent !== 'main') return activity;
  if (event.type === 'user' && event.origin === 'prompt') return { ...beginTurn(activity), draft: EMPTY_DRAFT };
  if (event.type === 'result') return endTurn(activity, event);
  if (!activity.running) return activity;
  const draft = advanceDraft(activity.draft, event);
  return draft === activity.draft ? activity : { ...activity, draft };
}

function describeDraft({ text, call, callChars = 0, compacting, retrying, attempting }: Draft): string {
  if (attempting) return 'Attempting';
  if (compacting) return 'Compacting';
  if (retrying) return 'Retrying';
  if (call) return `Writing a call to ${call}, ${Math.round(callChars / 1000)} KB`;
  return text ? 'Writing' : 'Thinking';
}

/** What the turn is doing, in a few words. Undefined between turns. */
export function describeActivity({ running, draft }: Activity): string | undefined {
  if (!running) return undefined;
  return draft ? describeDraft(draft) : 'Working';
}
