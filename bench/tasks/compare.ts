// Tarn beside other agents on the task set, all driven by one trained model on a local server:
// npm run bench -- tasks --server URL --out FOLDER [--agent NAME]... [--steps N] [--output-tokens N] [TASK...]
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import * as z from 'zod';
import { readTasks, runnableTasks, type Task } from '../../tasks/task-set.ts';
import { AGENTS, type Agent } from './agents.ts';
import { PATH } from './jail.ts';
import { printReport } from './report.ts';
import { runTrial, type Trial } from './trial.ts';

const Count = z.coerce.number().int().positive();
const Options = z.object({
  server: z.url({ protocol: /^http$/, error: 'Give the address of the model server, such as http://127.0.0.1:8080' }),
  out: z.string({ error: 'Give a folder for the results' }),
  agent: z.array(z.enum(Object.keys(AGENTS))).default(['tarn', 'pi', 'mini']),
  steps: Count.default(6),
  'output-tokens': Count.default(256),
});
const ModelList = z.object({ data: z.tuple([z.object({ id: z.string() })], z.unknown()) });

function readArguments(args: string[]) {
  const single = { type: 'string' } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      server: single,
      out: single,
      agent: { ...single, multiple: true },
      steps: single,
      'output-tokens': single,
    },
  });
  const { data: options, error } = Options.safeParse(values);
  if (!options) throw new Error(z.prettifyError(error));
  return { options, taskIds: positionals };
}

function chooseTasks(ids: string[]): Task[] {
  const all = readTasks(resolve('tasks/cases'));
  const unknown = ids.find((id) => !all.some((task) => task.id === id));
  if (unknown) throw new Error(`There is no task "${unknown}". The tasks are the folders in tasks/cases.`);
  return runnableTasks(ids.length ? all.filter((task) => ids.includes(task.id)) : all, PATH);
}

async function servedModel(serverUrl: string): Promise<string> {
  const response = await fetch(new URL('/v1/models', serverUrl));
  return ModelList.parse(await response.json()).data[0].id;
}

/** A trial that is already in its file is not run again. */
async function savedOrRun(file: string, run: () => Promise<Trial>): Promise<Trial> {
  if (existsSync(file)) return JSON.parse(readFileSync(file, 'utf8'));
  const trial = await run();
  writeFileSync(file, JSON.stringify(trial, null, 2));
  return trial;
}

export async function compareOnTasks(args: string[]): Promise<void> {
  const { options, taskIds } = readArguments(args);
  const limits = { steps: options.steps, outputTokens: options['output-tokens'] };
  const model = await servedModel(options.server);
  const agents = options.agent.map((name) => ({ name, ...(AGENTS[name] as Agent) }));
  const programs = new Set(agents.map(({ program }) => program));
  const versions = new Map([...programs].map((program) => [program, program.install()]));
  const tasks = chooseTasks(taskIds);

  const columns = [];
  // One agent at a time, so that the server keeps that agent's prompt in its cache.
  for (const { name, program, launch } of agents) {
    mkdirSync(join(options.out, name), { recursive: true });
    const trials: Trial[] = [];
    for (const task of tasks) {
      const file = join(options.out, name, `${task.id}.json`);
      const trial = await savedOrRun(file, () => runTrial(task, launch(model, task.prompt), options.server, limits));
      console.error(`${name}, ${task.id}: ${trial.passed ? 'passed' : 'failed'} at step ${trial.steps.length}`);
      trials.push(trial);
    }
    columns.push({ title: `${name} ${versions.get(program)}`, trials });
  }
  console.log(`${model}, at most ${limits.steps} steps of ${limits.outputTokens} output tokens\n`);
  printReport(tasks, columns);
}
