import * as z from 'zod';
import { oneLine } from '../../base/wording.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { AgentOptions } from '../../protocol/index.ts';
import { prompt } from '../commands/prompt.ts';
import type { Candidate } from './candidate.ts';
import { bestFirst, type Contest } from './rank.ts';
import type { Run } from './run.ts';
import { NONE, selectorPrompt } from './selector-prompt.ts';

const SELECTOR: AgentOptions = { mode: 'read-only', profile: 'default', mustPatch: false, maxSteps: 50 };

const Vote = z.object({ reason: z.string().optional(), patch: z.number() });
type Vote = z.infer<typeof Vote>;

export interface Selection {
  winner?: Candidate;
  reason?: string;
  /** Why no selector gave a vote, if one was asked. */
  problem?: string;
}

/** Throws if the selector gives no valid answer. */
async function askSelector(run: Run, { contenders, needsAcceptance }: Contest): Promise<Vote> {
  const choices = [...contenders.map(({ number }) => number), ...(needsAcceptance ? [NONE] : [])];
  const properties = { reason: { type: 'string' }, patch: { enum: choices } };
  const outputSchema = { type: 'object', properties, required: ['patch'] };
  const question = selectorPrompt(run, contenders, needsAcceptance);
  // An attempt can have copied a secret into a file that is not secret itself.
  const { gate } = await run.session.safeguards();
  await gate.secrecy.redactSecretsIn(question, run.signal);
  const text = run.session.opening.redact(question);
  const result = await run.crew.employ({ number: 0, options: SELECTOR }, (selector) =>
    prompt(selector, { type: 'prompt', text, outputSchema }),
  );
  if (result.output === undefined) throw new Error(result.text);
  return Vote.parse(result.output);
}

/** Models favour what they read first, so each voter gets another order. */
function rotated<T>(items: T[], by: number): T[] {
  const start = by % items.length;
  return [...items.slice(start), ...items.slice(0, start)];
}

/** Has read-only agents vote, until one answer has a majority. */
export async function select(run: Run, { contenders, needsAcceptance }: Contest): Promise<Selection> {
  if (!contenders.length || (contenders.length === 1 && !needsAcceptance)) return { winner: contenders[0] };
  const { votes: voters = 1 } = run.request;
  const votes: Vote[] = [];
  const votesFor = (choice: number) => votes.filter(({ patch }) => patch === choice).length;
  const isDecided = () => votes.some(({ patch }) => votesFor(patch) > voters / 2);
  let problem: string | undefined;
  for (let voter = 0; voter < voters && !isDecided(); voter++) {
    try {
      votes.push(await askSelector(run, { contenders: rotated(contenders, voter), needsAcceptance }));
    } catch (error) {
      problem = oneLine(messageOf(error), 300);
    }
  }

  const [best] = bestFirst(run.board, contenders).sort((a, b) => votesFor(b.number) - votesFor(a.number));
  const isAccepted = votes.length > 2 * votesFor(NONE);
  const winner = isAccepted || !needsAcceptance ? best : undefined;
  const reason = votes.find(({ patch }) => patch === (winner?.number ?? NONE))?.reason;
  return { winner, reason, problem: votes.length ? undefined : problem };
}
