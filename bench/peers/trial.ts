import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { KEYS, type ModelServer, Project, type Script, TerminalApp } from '@tarn/testkit';
import { commitAll } from '../measure.ts';
import { CONTENDERS, type Contender } from './agents.ts';
import { FOLDER, PATH, total } from './isolation.ts';
import type { Service } from './network.ts';

/** One agent, set up in a scratch project. */
export class Trial {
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
    commitAll(this.project);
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
    const [program, ...args] = this.contender.chat;
    const { pastChats } = this.contender;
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
