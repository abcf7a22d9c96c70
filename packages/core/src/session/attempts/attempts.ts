// Best of several: each attempt is a session in a copy of the project, and only the winner's patch and steps come back.
import pLimit from 'p-limit';
import { listPaths } from '../../journal/describe-attempts.ts';
import type { Ending, Turn } from '../../loop/turn.ts';
import { bareResult, messageOf, UsageError } from '../../protocol/failure.ts';
import type { AttemptsVerdict, CommandOf, Denial, Result } from '../../protocol/index.ts';
import { requireCommands } from '../require-commands.ts';
import type { Session } from '../session.ts';
import { takeTurn } from '../take-turn.ts';
import { Board } from './board.ts';
import { bringBack } from './bring-back.ts';
import type { Candidate } from './candidate.ts';
import { conclude } from './conclude.ts';
import { Crew } from './crew.ts';
import { makeAttempt } from './make-attempt.ts';
import { MOST_TEST_AUTHORS, runOthersTests } from './others-tests.ts';
import { contestAmong } from './rank.ts';
import type { Run } from './run.ts';
import { type Selection, select } from './select.ts';
import { Verifier } from './verify.ts';

const MOST_ATTEMPTS = 64;
const DEFAULT_CONCURRENCY = 8;

/** Makes and verifies every attempt. Gives one candidate for each distinct patch, by number. */
async function attemptAll(run: Run, models: (string | undefined)[]) {
  const verifier = new Verifier(run);
  const denied: Denial[] = [];
  await run.limit.map(models, async (model, index) => {
    const outcome = await makeAttempt(run, index + 1, model);
    denied.push(...outcome.denied);
    if (outcome.candidate) await verifier.verify(outcome.candidate);
  });
  return { candidates: verifier.candidates, denied };
}

async function chooseAmong(run: Run, candidates: Candidate[], remarks: string[]): Promise<Selection> {
  const { board, signal } = run;
  signal.throwIfAborted();
  const passed = candidates.filter(({ number }) => board.get(number).state === 'passed');
  const contest = contestAmong(board, passed);
  const { contenders, needsAcceptance } = contest;
  for (const { number } of passed.filter((candidate) => !contenders.includes(candidate))) {
    board.update(number, { state: 'rejected', line: 'It changes earlier tests, and another attempt ranks higher.' });
  }
  if (contenders.length > 1 && run.request.verify) {
    const authors = [...new Set([...contenders, ...candidates])].filter(({ ownTests }) => ownTests.length);
    if (authors.length > MOST_TEST_AUTHORS) {
      remarks.push(`The new tests of only ${MOST_TEST_AUTHORS} attempts were run against the others.`);
    }
    await runOthersTests(run, contenders, authors.slice(0, MOST_TEST_AUTHORS));
  }

  const selection = await select(run, contest);
  signal.throwIfAborted();
  if (selection.problem) remarks.push(`The selector gave no answer: ${selection.problem}`);
  if (selection.winner) {
    board.update(selection.winner.number, { state: 'chosen' });
  } else if (needsAcceptance) {
    for (const { number, earlierTests } of contenders) {
      const files = listPaths(earlierTests.map(({ path }) => path));
      board.update(number, { state: 'rejected', line: `Its changes to ${files} were not accepted.` });
    }
  }
  return selection;
}

async function runAttempts(session: Session, turn: Turn, request: CommandOf<'attempts'>): Promise<Ending> {
  const { task, verify: command, attempts: length, models: named = [], concurrency = DEFAULT_CONCURRENCY } = request;
  const { signal } = turn.context;
  turn.record({ type: 'user', origin: 'prompt', text: task });
  turn.record({ type: 'attempts_start', verify: command });
  const { checkpoints } = await session.safeguards();
  checkpoints.openStore();
  const models = Array.from({ length }, (_, index) => named[index % named.length]);
  const board = new Board(
    models.map((model) => model ?? turn.model.model),
    session.record,
  );
  const crew = new Crew(session, signal);
  const run: Run = { session, request, signal, board, crew, store: checkpoints.store, limit: pLimit(concurrency) };

  const { candidates, denied } = await attemptAll(run, models);
  const remarks: string[] = [];
  let verdict: AttemptsVerdict = { applied: false, conflicts: [], changedTests: [], remarks: [] };
  try {
    const { winner, reason } = await chooseAmong(run, candidates, remarks);
    verdict = { ...verdict, winner: winner?.number, reason };
    if (winner) verdict = { ...verdict, ...(await bringBack(run, winner)) };
  } catch (error) {
    if (!signal.aborted) remarks.push(messageOf(error));
  }
  return conclude(run, { ...verdict, remarks: [...verdict.remarks, ...remarks] }, denied);
}

/** Throws before anything is spent or recorded, if the request cannot succeed. */
async function requireFeasible(session: Session, { attempts, votes = 1 }: CommandOf<'attempts'>): Promise<void> {
  if (attempts > MOST_ATTEMPTS || votes > MOST_ATTEMPTS) {
    throw new UsageError(`The limit is ${MOST_ATTEMPTS} attempts, and as many votes.`);
  }
  if (session.opening.copy) throw new UsageError('A session that works in a copy cannot start attempts.');
  if (session.workspace.isHomeOrRoot) {
    throw new UsageError(
      'Attempts work in copies, and a whole home folder is too much to copy. Start Tarn in a project.',
    );
  }
  const { mode } = session.info;
  if (mode === 'read-only')
    throw new UsageError('In read-only mode no attempt could change anything. Change the mode.');
  await requireCommands({ ...session.opening.options, mode });
}

export async function attempts(session: Session, request: CommandOf<'attempts'>): Promise<Result> {
  // In the queue, an interrupt reaches the request also while it is being looked at.
  const wasInterrupted = await session.enqueue(async ({ context }) => {
    await requireFeasible(session, request);
    return context.signal.aborted;
  }, request.tag);
  if (wasInterrupted) return bareResult('interrupted', 'Interrupted.', session.info.sessionId);
  const verify = request.verify?.trim() || undefined;
  return takeTurn(session, (turn) => runAttempts(session, turn, { ...request, verify }), request.tag);
}
