// Finding text in a session: in its steps, their subagents, and the messages between them.
import { describeStep, type Entry, type Step, type Timeline, tagsOf, textOf } from '@tarn/core/views';
import { inputOf } from '../trace/wording.ts';

export type Aside = Extract<Entry, { type: 'user' | 'retry' | 'result' }>;

/** A step with the messages that led to it, and with the end of its turn. */
export interface Passage {
  /** Unset only in a session that has no steps. */
  step?: Step;
  before: Aside[];
  after: Aside[];
}

const isAside = (entry: Entry): entry is Aside => ['user', 'retry', 'result'].includes(entry.type);

export function passagesOf(entries: Entry[], steps: Step[]): Passage[] {
  const passages: Passage[] = [];
  const waiting: Aside[] = [];
  for (const entry of entries) {
    if (entry.agent !== 'main') continue;
    if (entry.type === 'reply') passages.push({ step: steps[passages.length], before: waiting.splice(0), after: [] });
    if (isAside(entry)) waiting.push(entry);
    if (entry.type === 'result') passages.at(-1)?.after.push(...waiting.splice(0));
  }
  passages.at(-1)?.after.push(...waiting.splice(0));
  return waiting.length ? [{ before: waiting, after: [] }] : passages;
}

export const textOfAside = (aside: Aside): string => (aside.type === 'retry' ? aside.reason : aside.text);

/** Whether anything that the step shows matches. Of the files that a command changed, only names are at hand. */
export function stepMatches(step: Step, pattern: RegExp, timeline: Timeline): boolean {
  const { reply, summary, calls, unsure = [] } = step;
  const has = (...texts: (string | undefined)[]) => texts.some((text) => text && pattern.test(text));
  const checkpoints = [...unsure, ...calls.flatMap(({ call }) => timeline.byCall.get(call.id) ?? [])];
  return (
    has(textOf(reply.blocks), textOf(reply.blocks, 'reasoning'), reply.reflection, reply.error) ||
    calls.some(({ call, result }) =>
      has(call.name, result?.headline, result?.text, result?.change?.diff, inputOf(call)),
    ) ||
    calls.some(({ steps }) => steps?.all.some((inner) => stepMatches(inner, pattern, timeline))) ||
    checkpoints.some(({ files }) => files.some(({ path, from }) => has(path, from))) ||
    has(describeStep(step), ...tagsOf(step), summary?.refined ? summary.details : undefined)
  );
}

export function passageMatches({ step, before, after }: Passage, pattern: RegExp, timeline: Timeline): boolean {
  if ([...before, ...after].some((aside) => pattern.test(textOfAside(aside)))) return true;
  return step !== undefined && stepMatches(step, pattern, timeline);
}
