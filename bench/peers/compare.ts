// Tarn beside other agents, in one run against the scripted model: npm run bench -- peers [NAME...]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEYS, ModelServer, Project, type Script, TerminalApp } from '@tarn/testkit';
import { LONG_REPLY } from '../chat.ts';
import { gapsOf, median } from '../measure.ts';
import { CONTENDERS, type Contender } from './agents.ts';
import { endAll, FOLDER, install, isIsolated, PATH, runIsolated, total } from './isolation.ts';

type Figures = Record<string, number>;
const STEPS = 500;

/** One agent, set up in a scratch project. */
class Trial {
  readonly project = new Project('', { 'README.md': '# demo\n' });
  readonly contender: Contender;
  readonly server: ModelServer;
  readonly #bin: string;

  constructor(name: string, server: ModelServer) {
    [this.contender, this.server, this.#bin] = [
      CONTENDERS[name] as Contender,
      server,
      `${FOLDER}/${name}/node_modules/.bin`,
    ];
    const { env, files = {} } = this.contender.setUp(server.url, this.project.cwd);
    Object.assign(this.project.env, { PATH, SHELL: '/bin/bash', COLORTERM: 'truecolor', DO_NOT_TRACK: '1' }, env);
    for (const [path, content] of Object.entries(files)) this.project.write({ [`../home/${path}`]: content });
    this.project.sh('git init -q; git add -A; git commit -qm one');
  }

  play(script: Script): void {
    [this.server.script, this.server.requests.length] = [script, 0];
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
    let [peak, output] = [0, ''];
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
    const [program, ...args] = this.contender.chat;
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

/** The median of each figure over nine runs, after one that warms the caches. */
async function typical(measure: () => Promise<Figures>): Promise<Figures> {
  const runs: Figures[] = [];
  for (let n = 0; n < 10; n++) runs.push(await measure().finally(endAll));
  return Object.fromEntries(
    Object.keys(runs[0] ?? {}).map((key) => [key, median(runs.slice(1).map((run) => run[key] ?? 0))]),
  );
}

const MEASURES: ((trial: Trial) => Promise<Figures>)[] = [
  (trial) =>
    typical(async () => {
      trial.play(() => 'Finished.');
      const { started, exit, peak } = await trial.oneShot();
      const { at = Number.NaN, bytes = Number.NaN } = trial.server.requests[0] ?? {};
      return {
        'Start to first request, ms': at - started,
        'Start to exit, ms': exit,
        'Peak memory, MB': peak,
        'First request, KB': bytes / 1000,
      };
    }),
  async (trial) => {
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
  },
  (trial) => typical(async () => ({ 'Chat: start to typed echo, ms': (await trial.openChat()).echo })),
  async (trial) => {
    trial.play(() => LONG_REPLY);
    const { app } = await trial.openChat();
    await sleep(3000);
    const [mb, cpuMs, written] = [total('mb'), total('cpuMs'), app.output.length];
    await app.type(KEYS.enter);
    await app.see('THE END', 90_000);
    await sleep(500);
    return {
      'Chat: idle memory, MB': mb,
      'Chat: CPU for a 10 s stream, ms': total('cpuMs') - cpuMs,
      'Chat: output for that stream, KB': (app.output.length - written) / 1000,
    };
  },
];

async function measureAll(name: string): Promise<Figures> {
  const figures: Figures = {};
  const server = await new ModelServer([], { unchecked: true }).listen();
  server.sideScript = () => 'Benchmark';
  for (const measure of MEASURES) {
    const trial = new Trial(name, server);
    Object.assign(figures, await measure(trial).catch((error) => console.error(`${name}: ${error.message}`)));
    await endAll();
    trial.project.remove();
  }
  server.close();
  return {
    ...figures,
    'Installed, MB': Number.parseInt(`${execFileSync('du', ['-sm', `${FOLDER}/${name}/node_modules`])}`, 10),
  };
}

/** Prints the table, and gives the exit code: 1 if a figure is missing. */
export async function comparePeers(chosen: string[]): Promise<number> {
  const names = [...new Set(['tarn', ...(chosen.length ? chosen : Object.keys(CONTENDERS))])];
  if (names.some((name) => !CONTENDERS[name])) throw new Error(`Choose from: ${Object.keys(CONTENDERS).join(', ')}.`);
  if (!isIsolated) {
    install(names);
    return runIsolated();
  }
  const columns: Figures[] = [];
  for (const name of names) columns.push(await measureAll(name));
  const versionOf = (name: string) =>
    JSON.parse(readFileSync(`${FOLDER}/${name}/node_modules/${CONTENDERS[name]?.package}/package.json`, 'utf8'))
      .version;
  const rows = [...new Set(columns.flatMap(Object.keys))].map((measure) => {
    const values = columns.map((figures) => figures[measure]);
    const ratio =
      (values[0] ?? Number.NaN) / Math.min(...values.slice(1).map((value) => value ?? Number.POSITIVE_INFINITY));
    return [measure, ...values.map((value) => value?.toFixed(value < 20 ? 1 : 0) ?? 'failed'), ratio.toFixed(2)];
  });
  const head = ['', ...names.map((name) => `${name} ${versionOf(name)}`), 'Tarn / best'];
  for (const row of [head, head.map((_, i) => (i ? '--:' : '---')), ...rows]) console.log(`| ${row.join(' | ')} |`);
  return Number(rows.flat().includes('failed'));
}
