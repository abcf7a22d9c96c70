import { join } from 'node:path';
import { type Agent, type AgentOptions, createAgent, dataFolder, messageOf, oneLine } from '@tarn/core';
import { modelOptions, Scratch } from '@tarn/core/attempts';
import type { NamedValues } from '@tarn/core/batches';
import { requireCommands, runSettings } from '@tarn/core/inspect';
import { version } from '../../../../package.json' with { type: 'json' };
import { Checkouts } from './checkouts.ts';
import { prepareHiddenTests } from './hidden-tests.ts';
import { AgentControls, type Controls, errorOutcome, type Job, type Outcome, rowKeyOf } from './job.ts';
import type { RateLimits } from './rate-limits.ts';
import { collectRecords } from './records.ts';
import { runTask } from './run-task.ts';
import { asStored, whyNotTheSame } from './settings.ts';
import { digestOf } from './tasks.ts';

interface RunnerOptions {
  agent: AgentOptions;
  rateLimits: RateLimits;
  /** How many of a task's attempts run together. */
  concurrency: number;
  /** Stops the tasks that are running. */
  signal?: AbortSignal;
}

/** Gives each job a checkout and an agent, for a batch on this machine or for a worker. */
export class TaskRunner {
  readonly #options: RunnerOptions;
  readonly #scratch = new Scratch(join(dataFolder(process.env), 'copies'));
  readonly #checkouts = new Checkouts(this.#scratch.path);

  constructor(options: RunnerOptions) {
    this.#options = options;
  }

  /** The settings that this model's agents will have. Throws on what would fail every task, such as a missing key. */
  async probe(model: string, controls: Partial<Controls>): Promise<NamedValues> {
    const options = this.#agentOptions(model, controls);
    const agent = await createAgent({ ...options, dataDir: join(this.#scratch.path, 'probe') });
    await agent.close();
    await requireCommands(options);
    return settingsOf(agent, options);
  }

  /** Never throws: whatever goes wrong is the job's outcome. */
  async run(job: Job): Promise<Outcome> {
    const started = Date.now();
    let folder: Scratch | undefined;
    let outcome: Outcome;
    try {
      folder = new Scratch(this.#scratch.path);
      outcome = await this.#runIn(folder.path, job);
    } catch (error) {
      outcome = errorOutcome(job, oneLine(messageOf(error), 1000));
    }
    await folder?.remove();
    return { ...outcome, row: { ...outcome.row, seconds: (Date.now() - started) / 1000 } };
  }

  close(): Promise<void> {
    return this.#scratch.remove();
  }

  /** Its folder holds no project, so that no project's files count among the batch's settings. */
  #agentOptions(model: string, controls: Partial<Controls>): AgentOptions {
    const own = this.#options.agent;
    const given = Object.entries(AgentControls.parse(controls)).filter(([, value]) => value !== undefined);
    const costLimits = [own.maxCost, controls.maxCost].filter((limit) => limit !== undefined);
    return {
      ...own,
      ...Object.fromEntries(given),
      ...modelOptions(model),
      // A worker's own limit holds whatever the batch asks for.
      maxCost: costLimits.length ? Math.min(...costLimits) : undefined,
      profile: own.profile ?? 'trae',
      cwd: this.#scratch.path,
    };
  }

  async #runIn(folder: string, job: Job): Promise<Outcome> {
    const { task } = job;
    const { rateLimits, concurrency, signal } = this.#options;
    const cwd = join(folder, 'repo');
    const trajectoryFile = join(folder, 'trajectory.json');
    const dataDir = join(folder, 'data');
    const commit = await this.#checkouts.make(task, cwd);
    const hiddenTests =
      task.test_patch && task.verify
        ? await prepareHiddenTests(task.test_patch, cwd, join(folder, 'hidden-tests'))
        : undefined;

    const options = this.#agentOptions(job.model, job);
    const deny = [...(options.deny ?? []), ...job.hidden.map((path) => `read(${path})`)];
    const agent = await createAgent({ ...options, deny, cwd, trajectoryFile, dataDir });
    try {
      const settings = await settingsOf(agent, options);
      const problem = whyNotTheSame(job.settings, settings);
      if (problem) throw new Error(problem);
      await rateLimits.join(agent);
      const { facts, patch, log } = await runTask(agent, job, { dataDir, hiddenTests, concurrency, signal });
      await agent.close();
      const { model: modelName, sessionId, path: journal } = agent.info;
      const key = rowKeyOf(job);
      const { relocate, ...records } = collectRecords(key, { dataDir, journal, trajectoryFile });
      const origins = { modelName, sessionId, commit, taskDigest: digestOf(task) };
      const row = { ...key, ...facts, ...origins, text: relocate(facts.text), seconds: 0 };
      return { row, settings, patch, log, ...records };
    } finally {
      rateLimits.leave(agent);
      await agent.close();
    }
  }
}

/** Only an agent that has opened knows the model's name, if a local server gives it. */
async function settingsOf(agent: Agent, options: AgentOptions): Promise<NamedValues> {
  return asStored({ tarn: version, ...(await runSettings(options)), model: agent.info.model });
}
