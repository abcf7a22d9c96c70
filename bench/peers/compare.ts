// Tarn beside other agents, in one run against the scripted model: npm run bench -- peers [AGENT...] [MEASURE...]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEYS, type ModelServer, Project, type Script, TerminalApp } from '@tarn/testkit';
import { LONG_REPLY, lastWordsDelay } from '../chat.ts';
import { gapsOf, median } from '../measure.ts';
import { CONTENDERS, type Contender } from './agents.ts';
import { endAll, FOLDER, install, installedVersion, isIsolated, PATH, runIsolated, total } from './isolation.ts';
import { countUntold, installJob, JOB, placeJob, runBare } from './job.ts';
import { distantService, nearService, ROUND_TRIP_MS, type Service } from './network.ts';
import { downloadTree, placeTree, SOURCE } from './real-tree.ts';

type Figures = Record<string, number>;
const STEPS = 500;
const WRITING_STEPS = 30;
/** In the job, the model takes this long to begin each reply, and then to write it. */
const MODEL_PACE = { delayMs: 300, overMs: 200 };

/** One agent, set up in a scratch project. */
class Trial {
  readonly project = new Project('', { 'README.md': '# demo\n' });
  readonly name: string;
  readonly contender: Contender;
  readonly server: ModelServer;
  readonly #bin: string;

  constructor(name: string, { server, url, trust }: Service) {
    this.name = name;
    this.contender = CONTENDERS[name] as Contender;
    this.server = server;
    this.#bin = `${FOLDER}/${name}/node_modules/.bin`;
    const { env, files = {} } = this.contender.setUp(url, this.project.cwd);
    Object.assign(this.project.env, { PATH, SHELL: '/bin/bash', COLORTERM: 'truecolor', DO_NOT_TRACK: '1' });
    Object.assign(this.project.env, env, trust);
    for (const [path, content] of Object.entries(files)) this.project.write({ [`../home/${path}`]: content });
    this.project.sh('git init -q; git add -A; git commit -qm one');
  }

  play(script: Script): void {
    this.server.script = script;
    this.server.requests.length = 0;
  }

  async oneShot() {
    const [program, ...args] = this.contender.oneShot;
    const { cwd, env } = this.project;
    const started = performance.now();
    const child = spawn(`${this.#bin}/${program}`, [...args, 'go'], {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let peak = 0;
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (data) => (output = (output + data).slice(-1000)));
    const sampler = setInterval(() => (peak = Math.max(peak, total('mb'))), 20);
    const [code] = await once(child, 'exit', { signal: AbortSignal.timeout(180_000) }).finally(() =>
      clearInterval(sampler),
    );
    if (code !== 0) throw new Error(`It exited with ${code}: ${output}`);
    return { started, exit: performance.now() - started, peak };
  }

  /** Types until the agent itself shows the letters. Some drop what is typed before they are ready. */
  async openChat() {
    const {
      chat: [program, ...args],
      pastChats,
    } = this.contender;
    if (pastChats) rmSync(`${this.project.home}/${pastChats}`, { recursive: true, force: true });
    const command = ['-c', 'stty -echo; echo ready; read _; exec "$@"', 'sh', `${this.#bin}/${program}`, ...args];
    const app = new TerminalApp(this.project, command, { columns: 120, rows: 40, program: '/bin/sh' });
    app.emulator.onData((answer) => app.pty.write(answer));
    await app.see('ready');
    const started = performance.now();
    app.pty.write(KEYS.enter);
    const typist = setInterval(() => app.pty.write('zq'), 20);
    await app.see('zq', 30_000).finally(() => clearInterval(typist));
    return { app, echo: performance.now() - started };
  }
}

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

type Measure = [take: (trial: Trial) => Promise<Figures>, rounds: number, startService?: () => Promise<Service>];

/** A median passes over the first round, in which the caches are cold. */
const MEASURES: Record<string, Measure> = {
  start: [startUp, 15],
  steps: [steps, 3],
  write: [writingSteps, 3],
  job: [job, 1, distantService],
  chat: [chatStart, 15],
  stream: [stream, 3],
  last: [lastWords, 1],
  size: [size, 1],
};

/** Gives each figure for each agent. They take turns within a round, since a machine's speed drifts. */
async function measureAll(names: string[], measures: string[]): Promise<Map<string, number[][]>> {
  const samples = new Map<string, number[][]>();
  for (const [key, [measure, rounds, startService = nearService]] of Object.entries(MEASURES)) {
    if (measures.length && !measures.includes(key)) continue;
    const service = await startService();
    const trials = names.map((name) => new Trial(name, service));
    for (let round = 0; round < rounds; round++) {
      for (const [column, trial] of trials.entries()) {
        const figures = await measure(trial).catch((error) => console.error(`${trial.name}: ${error.message}`));
        await endAll();
        for (const [label, value] of Object.entries(figures ?? {})) {
          if (!samples.has(label))
            samples.set(
              label,
              names.map(() => []),
            );
          samples.get(label)?.[column]?.push(value);
        }
      }
    }
    for (const { project } of trials) project.remove();
    service.close();
  }
  return samples;
}

/** Prints the table, and gives the exit code: 1 if a figure is missing. */
export async function comparePeers(words: string[]): Promise<number> {
  const measures = words.filter((word) => word in MEASURES);
  const chosen = words.filter((word) => !measures.includes(word));
  const names = [...new Set(['tarn', ...(chosen.length ? chosen : Object.keys(CONTENDERS))])];
  if (names.some((name) => !CONTENDERS[name]))
    throw new Error(`Choose from: ${Object.keys({ ...CONTENDERS, ...MEASURES }).join(', ')}.`);
  if (!isIsolated) {
    install(names);
    installJob();
    downloadTree();
    return runIsolated();
  }
  const rows = [...(await measureAll(names, measures))].map(([measure, columns]) => {
    const rounds = Math.max(...columns.map(({ length }) => length));
    const values = columns.map((samples) => (samples.length === rounds ? median(samples) : undefined));
    const ratio =
      (values[0] ?? Number.NaN) / Math.min(...values.slice(1).map((value) => value ?? Number.POSITIVE_INFINITY));
    return [
      measure,
      ...values.map((value) => value?.toFixed(value < 20 ? 1 : 0) ?? 'failed'),
      Number.isFinite(ratio) ? ratio.toFixed(2) : '',
    ];
  });
  const head = ['', ...names.map((name) => `${name} ${installedVersion(name)}`), 'Tarn / best'];
  for (const row of [head, head.map((_, i) => (i ? '--:' : '---')), ...rows]) console.log(`| ${row.join(' | ')} |`);
  return Number(rows.flat().includes('failed'));
}
