import { messageOf } from '../../protocol/failure.ts';
import type { Denial, Event, FileCounts } from '../../protocol/index.ts';
import { addTotals } from '../../protocol/totals.ts';
import { describe } from '../../workspace/checkpoints/account.ts';
import { prompt } from '../commands/prompt.ts';
import type { Session } from '../session.ts';
import { type Candidate, candidateOf } from './candidate.ts';
import type { Run } from './run.ts';

const LISTED_FILES = 50;

export interface AttemptOutcome {
  /** Unset if there is nothing to verify. */
  candidate?: Candidate;
  denied: Denial[];
}

function filesOf({ store }: Run, { shown }: Candidate): FileCounts[] {
  return shown.slice(0, LISTED_FILES).map((change) => {
    const { diff: _, ...counts } = describe(store, change);
    return counts;
  });
}

/** Has a model work on the task in a copy of the project, and keeps the board up to date. */
export async function makeAttempt(run: Run, number: number, model: string | undefined): Promise<AttemptOutcome> {
  const { board, crew, request } = run;

  function follow(event: Event): void {
    if (event.type === 'summary')
      board.update(number, { line: [event.task, event.details].filter(Boolean).join(': ') });
    if (event.type === 'retry') board.update(number, { line: `Retry ${event.attempt}. ${event.reason}` });
    if (event.type !== 'reply' && event.type !== 'side_call') return;
    const attempt = board.get(number);
    const isStep = event.type === 'reply' && event.agent === 'main';
    board.update(number, { ...addTotals(attempt, event), steps: attempt.steps + (isStep ? 1 : 0) });
  }

  async function work(member: Session): Promise<AttemptOutcome> {
    board.update(number, { state: 'running', model: member.info.model, sessionId: member.info.sessionId });
    const { status, text, outage, denied } = await prompt(member, { type: 'prompt', text: request.task });
    const candidate = await candidateOf(run, number, member);
    const answer = member.opening.copy?.translateBack(text);
    const files = candidate && filesOf(run, candidate);
    const facts = { status, outage, answer, files, patchFile: candidate?.patchFile };

    // An attempt that was cut short can still have got there, but only a check can tell.
    const mayBeWhole = status === 'done' || (Boolean(request.verify) && status !== 'interrupted');
    if (candidate && mayBeWhole) {
      board.update(number, { ...facts, state: 'verifying' });
      return { candidate, denied };
    }
    if (status === 'done') board.update(number, { ...facts, state: 'empty', line: 'It changed nothing.' });
    else board.update(number, { ...facts, state: 'unfinished', line: denied[0]?.reason ?? answer });
    return { denied };
  }

  try {
    return await crew.employ({ number, model, options: { copy: 'plain' }, onEvent: follow }, work);
  } catch (error) {
    board.update(number, { state: 'unfinished', line: messageOf(error) });
    return { denied: [] };
  }
}
