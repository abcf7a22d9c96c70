// The words in which steps and calls are shown, and searched.
import { type Call, deedsOf, describeDeed, oneLine, parseArguments, type Step, textOf } from '@tarn/core/views';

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
export function detailsOf(step: Step): string {
  if (!step.calls.length) return '';
  return step.summary?.refined ? deedsOf(step).map(describeDeed).join('; ') : oneLine(textOf(step.reply.blocks), 160);
}
