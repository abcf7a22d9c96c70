import type { Entry } from '../protocol/index.ts';
import type { Profile } from '../protocol/names.ts';

/** How Trae's own tools are named, in any of its versions. */
const TRAE_TOOL = /^(str_replace|task_done|sequential)/;

/** The profile that a run had. A trajectory file does not say, and Tarn writes them too, so there its calls must tell. */
export function recordedProfile(entries: Entry[]): Profile {
  const context = entries.findLast((entry) => entry.type === 'context' && entry.agent === 'main');
  if (context?.type === 'context') return context.profile;
  const callsTraeTools = entries.some((entry) => entry.type === 'tool_call' && TRAE_TOOL.test(entry.name));
  return callsTraeTools ? 'trae' : 'default';
}
