// Format 1 said in words what later formats say in fields. This is the only place that reads those words.
import * as z from 'zod';
import type { Denial, Outcome } from '../protocol/index.ts';
import { kindOfRecordedCall } from './recorded-kinds.ts';

const OUTCOME_OF_HEADLINE = new Map<string, Outcome>([
  ['timed out', 'timed_out'],
  ['interrupted', 'interrupted'],
  ['denied', 'denied'],
  ['bad arguments', 'invalid'],
  ['unknown tool', 'invalid'],
  ['not run', 'not_run'],
  ['cut off', 'not_run'],
  ['sent back', 'not_run'],
  ['outcome unknown', 'unknown'],
]);

/** The entries that lack something, with the fields from which it follows. */
const Incomplete = z.discriminatedUnion('type', [
  z.object({ type: z.literal('tool_call'), callId: z.string(), name: z.string(), subject: z.string() }),
  z.object({
    type: z.literal('tool_result'),
    name: z.string(),
    text: z.string(),
    headline: z.string(),
    isError: z.boolean().optional(),
    exitCode: z.number().optional(),
  }),
  z.object({ type: z.literal('result'), denied: z.array(z.object({ reason: z.string() })) }),
]);

function kindOfDenial(reason: string): Denial['kind'] {
  if (reason.startsWith('the user said no')) return 'declined';
  return / forbids |could write outside the copy/.test(reason) ? 'forbidden' : 'unattended';
}

function shellFactsIn(text: string, exitCode: number | undefined): object {
  const cwd = /^\[The shell is now in (.*)\.\]$/m.exec(text)?.[1];
  const job = /^\[(?:Running|It left processes running) as job (\d+)/m.exec(text)?.[1];
  return { ...(cwd && { cwd }), ...(job && { job: { id: Number(job), state: 'running', exitCode } }) };
}

/**
 * Fills in the fields that a line of format 1 lacks. A line that has them keeps them, since a resumed journal goes on
 * in today's format. A damaged line comes back as it is.
 */
export function fromFormat1(line: unknown): unknown {
  if (!z.validate(Incomplete, line)) return line;
  const entry = line as z.infer<typeof Incomplete>;
  switch (entry.type) {
    case 'tool_call': {
      const origin = entry.callId.startsWith('user_') ? 'user' : 'model';
      return { origin, kind: kindOfRecordedCall(entry.name, entry.subject), ...entry };
    }
    case 'tool_result': {
      if ('outcome' in entry) return entry;
      const outcome = entry.isError ? (OUTCOME_OF_HEADLINE.get(entry.headline) ?? 'failed') : 'ok';
      return { ...entry, outcome, ...(entry.name === 'bash' && shellFactsIn(entry.text, entry.exitCode)) };
    }
    case 'result':
      return { ...entry, denied: entry.denied.map((denial) => ({ kind: kindOfDenial(denial.reason), ...denial })) };
  }
}
