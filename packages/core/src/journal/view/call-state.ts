import { callsOf } from '../../protocol/blocks.ts';
import type { Entry } from '../../protocol/index.ts';
import type { Past } from './past.ts';
import type { SessionView } from './session-view.ts';

/** A call is `queued` behind the others of its reply. If Tarn was killed, it was `cut_off`, or else `not_run`. */
export type CallState = 'ended' | 'asking' | 'running' | 'queued' | 'cut_off' | 'not_run';

function isOfLatestTurn({ entries, prompts }: Past, callId: string): boolean {
  const makesCall = (entry: Entry) => entry.type === 'reply' && callsOf(entry.blocks).some(({ id }) => id === callId);
  const reply = entries.findLast(makesCall);
  return reply !== undefined && reply.id > (prompts.at(-1)?.id ?? 0);
}

/** The state of a call that a model made. A view that only reads a journal must be told if another Tarn runs its turn. */
export function stateOfCall(view: SessionView, callId: string, isTurnRunning = view.activity.running): CallState {
  const { start, result } = view.past.calls.get(callId) ?? {};
  if (result) return 'ended';
  if (view.activity.approvals.some((question) => question.callId === callId)) return 'asking';
  if (isTurnRunning && isOfLatestTurn(view.past, callId)) return start ? 'running' : 'queued';
  return start ? 'cut_off' : 'not_run';
}
