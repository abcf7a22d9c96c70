// What is measured of each agent.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEYS } from '@tarn/testkit';
import { LONG_REPLY, lastWordsDelay } from '../chat.ts';
import { gapsOf, median } from '../measure.ts';
import { FOLDER, total } from './isolation.ts';
import { countUntold, JOB, placeJob, runBare } from './job.ts';
import { distantService, ROUND_TRIP_MS, type Service } from './network.ts';
import { placeTree, SOURCE } from './real-tree.ts';
import type { Trial } from './trial.ts';

type Figures = Record<string, number>;
const STEPS = 500;
const WRITING_STEPS = 30;
/** In the job, the model takes this long to begin each reply, and then to write it. */
const MODEL_PACE = { delayMs: 300, overMs: 200 };

async function startUp(trial: Trial): Promise<Figures> {
  trial.play(() => 'Finished.');
  const { started, exit, peak } = await trial.oneShot();
  const { at = Number.NaN, bytes = Number.NaN } = trial.server.requests[0] ?? {};
  return {
    'Start to first request, ms': at - started,
    'Start to exit, ms': exit,
    'Peak memory, MB': peak,
    'First request, KB': bytes / 1000,
  };
}

async function steps(trial: Trial): Promise<Figures> {
  trial.play((n) => (n < STEPS ? trial.contender.shell(`echo ${n}''done`) : 'Finished.'));
  const { peak } = await trial.oneShot();
  if (!JSON.stringify(trial.server.requests.at(-1)?.body).includes(`${STEPS - 1}done`))
    throw new Error('The last command did not run.');
  const gaps = gapsOf(trial.server);
  return {
    [`Step, first 50 of ${STEPS}, ms`]: median(gaps.slice(0, 50)),
    [`Step, last 50 of ${STEPS}, ms`]: median(gaps.slice(-50)),
    [`Peak memory over ${STEPS} steps, MB`]: peak,
  };
}

async function writingSteps(trial: Trial): Promise<Figures> {
  placeTree(trial.project);
  trial.play((n) => (n < WRITING_STEPS ? trial.contender.shell(`echo '// step ${n}' >> ${SOURCE}`) : 'Finished.'));
  await trial.oneShot();
  if (!trial.project.read(SOURCE).includes(`// step ${WRITING_STEPS - 1}`))
    throw new Error('The commands did not run.');
  const [first = Number.NaN, ...later] = gapsOf(trial.server);
  return {
    'A step that writes in a real tree of 10,000 files, ms': median(later),
    "The same, for a session's first step, ms": first,
  };
}

async function job(trial: Trial): Promise<Figures> {
  // The job has one round, so a short run first fills the agent's caches.
  trial.play((n) => (n ? 'Finished.' : trial.contender.shell('true')));
  placeJob(trial.project);
  await trial.oneShot();
  const { failures, commandsMs } = runBare(trial.project);
  if (!failures.flat().length) throw new Error('No test of the job has failed.');
  let untold = 0;
  trial.play((n, body) => {
    untold += countUntold(failures[n - 1] ?? [], body);
    const command = JOB[n];
    return { ...(command ? trial.contender.shell(command) : { text: 'Finished.' }), ...MODEL_PACE };
  });
  const { exit } = await trial.oneShot();
  const { requests } = trial.server;
  if (requests.length !== JOB.length + 1) throw new Error(`It sent ${requests.length} requests.`);
  if (!trial.project.read('README.md').includes('2000 parameters')) throw new Error('The commands did not run.');
  const modelMs = requests.reduce((sum, { at, answeredAt = Number.NaN }) => sum + answeredAt - at + ROUND_TRIP_MS, 0);
  return {
    [`A job of ${JOB.length} steps over TLS, less the model's time, ms`]: exit - modelMs,
    "The same, less its commands' time too, ms": exit - modelMs - commandsMs,
    [`Sent over a job of ${JOB.length} steps, KB`]: requests.reduce((sum, { bytes }) => sum + bytes, 0) / 1000,
    [`Of its ${failures.flat().length} test failures, not told in full`]: untold,
  };
}

const chatStart = async (trial: Trial) => ({ 'Chat: start to typed echo, ms': (await trial.openChat()).echo });

async function stream(trial: Trial): Promise<Figures> {
  trial.play(() => LONG_REPLY);
  const { app } = await trial.openChat();
  await sleep(3000);
  const mb = total('mb');
  const cpuMs = total('cpuMs');
  const written = app.output.length;
  await app.type(KEYS.enter);
  await app.see('THE END', 90_000);
  await sleep(500);
  return {
    'Chat: idle memory, MB': mb,
    'Chat: CPU for a 10 s stream, ms': total('cpuMs') - cpuMs,
    'Chat: output for that stream, KB': (app.output.length - written) / 1000,
  };
}

async function lastWords(trial: Trial): Promise<Figures> {
  const { app } = await trial.openChat();
  await sleep(2000);
  return { 'Chat: last delta to the screen, ms': await lastWordsDelay(app, trial.server) };
}

const size = async ({ name }: Trial) => ({
  'Installed, MB': Number.parseInt(`${execFileSync('du', ['-sm', `${FOLDER}/${name}/node_modules`])}`, 10),
});

export interface Measure {
  take(trial: Trial): Promise<Figures>;
  /** Their median passes over the first round, in which the caches are cold. */
  rounds: number;
  /** By default the model is served on loopback, with no delay and no TLS. */
  startService?(): Promise<Service>;
}

export const MEASURES: Record<string, Measure> = {
  start: { take: startUp, rounds: 15 },
  steps: { take: steps, rounds: 3 },
  write: { take: writingSteps, rounds: 3 },
  job: { take: job, rounds: 1, startService: distantService },
  chat: { take: chatStart, rounds: 15 },
  stream: { take: stream, rounds: 3 },
  last: { take: lastWords, rounds: 1 },
  size: { take: size, rounds: 1 },
};
