import type { Run } from '../run.ts';
import { describeOpenCall, stateOfOpenCall } from '../trace/wording.ts';

/** Stands where the result of a call will, until there is one. */
export function CallState({ run, callId }: { run: Run; callId: string }) {
  const isRunning = stateOfOpenCall(run, callId) === 'running';
  return <span className={isRunning ? 'outcome working' : 'outcome'}>{describeOpenCall(run, callId)}</span>;
}
