import { type CallState as State, stateOfCall } from '@tarn/core/views';
import type { Run } from '../run.ts';

const WORDS: Record<State, string> = {
  ended: '',
  asking: 'waiting for approval',
  running: 'running',
  queued: 'queued',
  cut_off: 'cut off, outcome unknown',
  not_run: 'not run',
};

/** Stands where the result of a call will, until there is one. */
export function CallState({ run, callId }: { run: Run; callId: string }) {
  const state = stateOfCall(run.view, callId, run.activity.running || run.status === 'elsewhere');
  const words = run.file ? 'no result' : WORDS[state];
  return <span className={state === 'running' ? 'outcome working' : 'outcome'}>{words}</span>;
}
