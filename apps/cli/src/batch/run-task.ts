// The one function that runs a task, here or on a worker.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type AgentOptions, createAgent, dataFolder, messageOf, oneLine } from '@tarn/core';
import { type Fleet, modelOptions, Scratch } from '@tarn/core/attempts';
import * as z from 'zod';
import { Task } from './tasks.ts';

export const Job = z.object({
  task: Task,
  /** As given with --model, or empty for the default. */
  model: z.string(),
  timeout: z.number(),
  maxCost: z.number().optional(),
  maxSteps: z.number().optional(),
  mustPatch: z.boolean().optional(),
});
export type Job = z.infer<typeof Job>;

export const Row = z.object({
  id: z.string(),
  model: z.string(),
  /** The model that answered. */
  modelName: z.string(),
  status: z.enum(['done', 'failed', 'limit', 'blocked', 'timeout', 'error']),
  /** Null if the task has no check, or never got that far. */
  verified: z.boolean().nullable(),
  steps: z.number(),
  costUsd: z.number().nullable(),
  seconds: z.number(),
  text: z.string(),
  /** What has changed and is not in the patch. */
  omitted: z.array(z.string()).optional(),
});
export type Row = z.infer<typeof Row>;

export const Outcome = z.object({ row: Row, patch: z.string(), trajectory: z.string(), log: z.string() });
export type Outcome = z.infer<typeof Outcome>;

export const errorOutcome = ({ task, model }: Job, text: string): Outcome => ({
  row: {
    id: task.id,
    model,
    modelName: model,
    status: 'error',
    verified: null,
    steps: 0,
    costUsd: 0,
    seconds: 0,
    text,
  },
  patch: '',
  trajectory: '',
  log: '',
});

export class TaskRunner {
  readonly #options: AgentOptions;
  readonly #fleet: Fleet;
  readonly #scratch = new Scratch(join(dataFolder(process.env), 'copies'));
  readonly #mirrors = new Map<string, Promise<unknown>>();
  #count = 0;

  constructor(options: AgentOptions, fleet: Fleet) {
    [this.#options, this.#fleet] = [options, fleet];
  }

  /** Never throws: whatever goes wrong is the task's outcome. */
  async run(job: Job): Promise<Outcome> {
    const started = Date.now();
    const folder = join(this.#scratch.path, `task-${++this.#count}`);
    const outcome = await this.#work(job, folder).catch((error) => errorOutcome(job, oneLine(messageOf(error), 1000)));
    await promisify(execFile)('/bin/sh', ['-c', 'chmod -R u+rwX "$1"; rm -rf "$1"', 'sh', folder]).catch(() => {});
    return { ...outcome, row: { ...outcome.row, seconds: (Date.now() - started) / 1000 } };
  }

  close(): Promise<void> {
    return this.#scratch.remove();
  }

  async #git(cwd: string, ...args: string[]): Promise<string> {
    const env = { ...process.env, GIT_TERMINAL_PROMPT: '0', GIT_DIR: undefined };
    return (await promisify(execFile)('git', args, { cwd, env, timeout: 1_800_000 })).stdout.trim();
  }

  /** One task at a time brings the download up to date, unless it names by its id a commit that is there. */
  #mirror(repo: string, commit: string): Promise<string> {
    const { path } = this.#scratch;
    const folder = join(path, `mirror-${createHash('sha1').update(repo).digest('hex')}`);
    const update = async () => {
      if (!existsSync(folder)) return this.#git(path, 'clone', '--quiet', '--bare', '--', repo, folder);
      const fetch = () =>
        this.#git(folder, 'fetch', '--quiet', '--force', '--tags', 'origin', 'refs/heads/*:refs/heads/*');
      return /^[\da-f]{40}$/.test(commit) ? this.#git(folder, 'cat-file', '-e', commit).catch(fetch) : fetch();
    };
    const ready = (this.#mirrors.get(repo) ?? Promise.resolve()).then(update, update);
    this.#mirrors.set(repo, ready);
    return ready.then(() => folder);
  }

  /** Only the commit and its ancestors, so that the agent cannot read the answer from later history. */
  async #checkOut({ repo, commit = 'HEAD' }: Task, to: string): Promise<void> {
    mkdirSync(to, { recursive: true });
    if (existsSync(repo) && commit === 'HEAD' && !['.git', 'HEAD'].some((name) => existsSync(join(repo, name))))
      return cpSync(repo, to, { recursive: true, verbatimSymlinks: true });
    const source = await this.#git(
      existsSync(repo) ? repo : await this.#mirror(repo, commit),
      'rev-parse',
      '--absolute-git-dir',
    );
    const id = await this.#git(source, 'rev-parse', '--verify', '--end-of-options', `${commit}^{commit}`);
    await this.#git(to, 'init', '--quiet');
    await this.#git(to, 'fetch', '--quiet', '--no-tags', '--update-shallow', '--', source, id);
    await this.#git(to, 'checkout', '--quiet', '-B', 'main', id);
    if (!existsSync(join(to, '.gitmodules'))) return;
    // Submodules can be named relative to the origin, and only a local repository's may be local.
    const allow = existsSync(repo) ? ['-c', 'protocol.file.allow=always'] : [];
    const origin = ['-c', `remote.origin.url=${repo}`];
    await this.#git(to, ...allow, ...origin, 'submodule', '--quiet', 'update', '--init', '--recursive');
  }

  async #work(job: Job, folder: string): Promise<Outcome> {
    const { task, model, timeout, ...limits } = job;
    const [cwd, trajectoryFile] = [join(folder, 'repo'), join(folder, 'trajectory.json')];
    await this.#checkOut(task, cwd);
    const given = Object.fromEntries(Object.entries(limits).filter(([, value]) => value));
    const options = {
      ...this.#options,
      ...given,
      ...modelOptions(model),
      profile: this.#options.profile ?? 'trae',
      cwd,
      trajectoryFile,
      dataDir: join(folder, 'data'),
    };
    return this.#fleet.use(
      () => createAgent(options),
      async (agent) => {
        const setup = task.setup && (await agent.send({ type: 'check', command: task.setup, network: true, timeout }));
        if (setup && !setup.passed) throw new Error(`The setup failed: ${setup.output.slice(-800)}`);
        const signal = AbortSignal.timeout(timeout * 1000);
        let asking = false;
        agent.on('event', ({ type }) => {
          if (type === 'step_start' || type === 'reply') asking = type === 'step_start';
        });
        const { status, steps, costUsd, text, refused } = await agent.prompt(task.prompt, { signal });
        const { text: patch, omitted } = await agent.send({ type: 'patch' });
        // An outage says nothing about the model, and must not count against it. A conversation that it led astray does.
        const outage = status === 'failed' && asking && !(refused && steps > 0);
        const checked =
          task.verify && !outage
            ? await agent.send({ type: 'check', command: task.verify, restoreTests: true, timeout })
            : undefined;
        const row: Row = {
          id: task.id,
          model,
          modelName: agent.info.model,
          status: outage ? 'error' : status === 'interrupted' ? 'timeout' : status,
          verified: checked?.passed ?? null,
          steps,
          costUsd,
          seconds: 0,
          text,
          omitted: omitted.length ? omitted.map(({ path }) => path) : undefined,
        };
        const trajectory = existsSync(trajectoryFile) ? readFileSync(trajectoryFile, 'utf8') : '';
        return { row, patch, trajectory, log: checked?.output ?? '' };
      },
    );
  }
}
