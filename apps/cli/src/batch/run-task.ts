// The stages of one task: its setup, the agent's work, and the check.

import type { Agent, Attempt, Result } from '@tarn/core';
import type { BatchRow } from '@tarn/core/batches';
import { listSessions, readSession } from '@tarn/core/sessions';
import type { HiddenTests } from './hidden-tests.ts';
import type { Job } from './job.ts';

interface Circumstances {
  /** Where the task's sessions are kept, and no others. */
  dataDir: string;
  hiddenTests?: HiddenTests;
  /** How many attempts run together. */
  concurrency: number;
  signal?: AbortSignal;
}

interface Work {
  result: Result;
  /** The provider was lost, which says nothing about the model and must not count against it. */
  outage: boolean;
  attempts?: BatchRow['attempts'];
}

interface Finished {
  facts: Pick<BatchRow, 'status' | 'verified' | 'steps' | 'usage' | 'costUsd' | 'text' | 'omitted' | 'attempts'>;
  patch: string;
  /** The check's output. */
  log: string;
}

async function setUp(agent: Agent, { task, timeout }: Job): Promise<void> {
  if (!task.setup) return;
  const { passed, output } = await agent.send({ type: 'check', command: task.setup, network: true, timeout });
  if (!passed) throw new Error(`The setup failed: ${output.slice(-800)}`);
}

async function workAlone(agent: Agent, { task }: Job): Promise<Work> {
  const result = await agent.prompt(task.prompt);
  return { result, outage: Boolean(result.outage) };
}

/** Why an attempt or a selector lost its provider, if one did. */
function outageAmongSessions(dataDir: string): string | undefined {
  for (const { sessionId } of listSessions({ dataDir }, true)) {
    const result = readSession({ dataDir }, sessionId).findLast((entry) => entry.type === 'result');
    if (result?.outage) return result.text;
  }
  return undefined;
}

async function workInAttempts(agent: Agent, job: Job, { concurrency, dataDir }: Circumstances): Promise<Work> {
  const { task, attempts = 1, votes, timeout } = job;
  // A check that needs the hidden tests must not help to choose.
  const verify = task.attempt_verify ?? (task.test_patch ? undefined : task.verify);
  const latest: Attempt[] = [];
  agent.on('event', (event) => {
    if (event.type === 'attempt') latest[event.attempt.number - 1] = event.attempt;
  });
  const request = { task: task.prompt, attempts, votes, verify, checkTimeout: timeout, concurrency };
  const result = await agent.send({ type: 'attempts', ...request });
  // With an attempt lost, the run is the best of fewer than it claims. With a selector lost, nothing chose.
  const loss = outageAmongSessions(dataDir);
  return {
    result: loss ? { ...result, text: `An attempt or a selector lost its provider: ${loss}` } : result,
    outage: Boolean(loss),
    attempts: latest.map(({ number, state, steps, sameAs, sessionId }) => ({
      number,
      state,
      steps,
      sameAs,
      sessionId,
    })),
  };
}

/** A job that the agent left running could read the hidden tests, or write over them. */
async function stopJobs(agent: Agent): Promise<void> {
  for (const { id, state } of await agent.send({ type: 'jobs' })) {
    if (state === 'running') await agent.send({ type: 'jobs', stop: id });
  }
}

async function verify(agent: Agent, { task, timeout }: Job, hiddenTests?: HiddenTests) {
  if (!task.verify) return undefined;
  if (hiddenTests) await stopJobs(agent);
  const overlay = await hiddenTests?.reveal();
  return agent.send({ type: 'check', command: task.verify, restoreTests: true, overlay, timeout });
}

function statusOf({ result, outage }: Work): BatchRow['status'] {
  if (outage) return 'error';
  return result.status === 'interrupted' ? 'timeout' : result.status;
}

export async function runTask(agent: Agent, job: Job, circumstances: Circumstances): Promise<Finished> {
  const { hiddenTests, signal } = circumstances;
  const interrupt = () => void agent.interrupt();
  let timer: NodeJS.Timeout | undefined;
  signal?.addEventListener('abort', interrupt);
  try {
    signal?.throwIfAborted();
    await setUp(agent, job);
    signal?.throwIfAborted();
    timer = setTimeout(interrupt, job.timeout * 1000);
    const work = job.attempts ? await workInAttempts(agent, job, circumstances) : await workAlone(agent, job);
    clearTimeout(timer);
    const patch = await agent.send({ type: 'patch' });
    signal?.throwIfAborted();
    const check = work.outage ? undefined : await verify(agent, job, hiddenTests);

    const { steps, usage, costUsd, text } = work.result;
    const omitted = patch.omitted.length ? patch.omitted.map(({ path }) => path) : undefined;
    const verified = check?.passed ?? null;
    return {
      facts: { status: statusOf(work), verified, steps, usage, costUsd, text, omitted, attempts: work.attempts },
      patch: patch.text,
      log: check?.output ?? '',
    };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', interrupt);
  }
}
