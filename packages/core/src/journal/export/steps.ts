import { parseArguments } from '../../protocol/blocks.ts';
import type { Call, Entry, EventOf } from '../../protocol/index.ts';
import { type Step, Steps } from '../fold-steps.ts';

/** One agent's part of a session: each step with the user messages that came just before it. */
export interface Account {
  steps: (Step & { before: (Entry & EventOf<'user'>)[] })[];
  /** Messages that no step followed. */
  unanswered: (Entry & EventOf<'user'>)[];
  context?: EventOf<'context'>;
}

export function accountsOf(entries: Entry[]) {
  const steps = new Steps();
  const accounts = new Map<string, Account>();
  const before = new Map<number, Account['unanswered']>();
  for (const entry of entries) {
    steps.apply(entry);
    const account = accounts.get(entry.agent) ?? { steps: [], unanswered: [] };
    accounts.set(entry.agent, account);
    if (entry.type === 'context') account.context = entry;
    if (entry.type === 'user') account.unanswered.push(entry);
    if (entry.type === 'reply') before.set(entry.id, account.unanswered.splice(0));
  }
  const of = (agent: string, { all }: Steps): Account => ({
    unanswered: [],
    ...accounts.get(agent),
    steps: all.map((step) => ({ ...step, before: before.get(step.reply.id) ?? [] })),
  });
  const [header] = entries;
  // After a crash, the last turn has no result.
  const last = entries.findLast(
    (entry) =>
      entry.agent === 'main' && (entry.type === 'result' || (entry.type === 'user' && entry.origin === 'prompt')),
  );
  const sessionId = header?.type === 'session' ? header.sessionId : '';
  return {
    main: of('main', steps),
    of,
    totals: steps.totals,
    sessionId,
    result: last?.type === 'result' ? last : undefined,
  };
}

/** Broken arguments are kept as the text that they were. */
export function argumentsOf(call: Call): Record<string, unknown> {
  try {
    return parseArguments(call);
  } catch {
    return { _raw: call.arguments };
  }
}

/** False for what Tarn itself has told the model. */
export const isFromUser = ({ origin }: EventOf<'user'>): boolean => origin === 'prompt' || origin === 'steer';
