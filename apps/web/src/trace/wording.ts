// The words in which steps and calls are shown, and searched.
import {
  type Call,
  type CallState,
  deedsOf,
  describeDeed,
  describeStep,
  oneLine,
  parseArguments,
  type Step,
  stateOfCall,
  textOf,
} from '@tarn/core/views';
import type { Run } from '../run.ts';

const CALL_STATES: Record<CallState, string> = {
  ended: '',
  asking: 'waiting for approval',
  running: 'running',
  queued: 'queued',
  cut_off: 'cut off, outcome unknown',
  not_run: 'not run',
};

export function stateOfOpenCall(run: Run, callId: string): CallState {
  return stateOfCall(run.view, callId, run.activity.running || run.status === 'elsewhere');
}

export function describeOpenCall(run: Run, callId: string): string {
  return run.file ? 'no result' : CALL_STATES[stateOfOpenCall(run, callId)];
}

export const titleOf = (run: Run, step: Step): string => describeStep(step, (callId) => describeOpenCall(run, callId));

/** A call's arguments, each as text. Broken ones are shown as the model wrote them. */
export function fieldsOf(call: Call): string[] {
  try {
    return Object.entries(parseArguments(call)).map(([name, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      return text.includes('\n') ? `${name}:\n${text.trimEnd().replace(/^/gm, '  ')}` : `${name}: ${text}`;
    });
  } catch {
    return [call.arguments];
  }
}

export const inputOf = (call: Call): string => fieldsOf(call).join('\n');

/** The line under a step's title: what it did if a model wrote the title, and otherwise what it said. */
export function detailsOf(run: Run, step: Step): string {
  if (!step.calls.length) return '';
  if (!step.summary?.refined) return oneLine(textOf(step.reply.blocks), 160);
  const deeds = deedsOf(step, (callId) => describeOpenCall(run, callId));
  return deeds.map(describeDeed).join('; ');
}
