// Reads the tasks file.

import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, UsageError } from '@tarn/core';
import { fileNameOf, wildcard } from '@tarn/core/batches';
import * as z from 'zod';
import { readNamed } from '../flags.ts';

const MOST_PROBLEMS = 20;
const SWE_BENCH_NAMES: Record<string, string> = {
  instance_id: 'id',
  problem_statement: 'prompt',
  base_commit: 'commit',
};
const GIT_URL = /^(\w+:\/\/|[\w.-]+@[\w.-]+:)/;
const GITHUB_NAME = /^\w[\w.-]*\/[\w.-]+$/;

const required = z.string().regex(/\S/, 'must not be empty');
const optional = z
  .string()
  .nullish()
  .transform((text) => text?.trim() || undefined);
/** Not trimmed, since a patch may end in a line of context that is blank. */
const optionalPatch = z
  .string()
  .nullish()
  .transform((text) => (text?.trim() ? text : undefined));

export const Task = z.object({
  id: z
    .union([z.string(), z.number()])
    .transform((id) => String(id).trim())
    .pipe(required.max(150)),
  prompt: required,
  repo: required,
  commit: optional,
  setup: optional,
  verify: optional,
  /** Hidden from the agent, and applied before `verify` runs. */
  test_patch: optionalPatch,
  /** The check that chooses among attempts. */
  attempt_verify: optional,
});
export type Task = z.infer<typeof Task>;

/** The id and the place of the repository are left out, since they do not change what is asked. */
export function digestOf({ prompt, commit, setup, verify, test_patch, attempt_verify }: Task): string {
  const asked = JSON.stringify({ prompt, commit, setup, verify, test_patch, attempt_verify });
  return createHash('sha256').update(asked).digest('hex').slice(0, 16);
}

function locateRepo(repo: string, folder: string, isSweBench: boolean): string {
  const path = resolve(folder, repo);
  if (existsSync(path)) return path;
  if (GIT_URL.test(repo)) return repo;
  if (isSweBench && GITHUB_NAME.test(repo)) return `https://github.com/${repo}`;
  throw new Error(`repo: ${path} does not exist`);
}

function parseTask(line: string, folder: string): Task {
  const fields = Object.entries(Object(JSON.parse(line))).map(([name, value]) => [name.toLowerCase(), value] as const);
  // SWE-bench's rows have many fields that Tarn does not use. In any other row, such a field is a slip.
  const isSweBench = fields.some(([name]) => name === 'instance_id');
  const unknown = fields.find(([name]) => !Object.hasOwn(Task.shape, name));
  if (unknown && !isSweBench) throw new Error(`a task has no field "${unknown[0]}"`);

  const renamed = Object.fromEntries(fields.map(([name, value]) => [SWE_BENCH_NAMES[name] ?? name, value]));
  const { data: task, error } = Task.safeParse(renamed);
  if (!task) throw new Error(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  return { ...task, repo: locateRepo(task.repo, folder, isSweBench) };
}

/** Every bad line is reported, with its number. A path is relative to the file. */
export function readTasks(file: string): Task[] {
  const tasks = new Map<string, Task>();
  const problems: string[] = [];
  const lines = readNamed(file).split(/\r\n?|\n/);
  for (const [index, line] of lines.entries()) {
    if (!line.trim()) continue;
    try {
      const task = parseTask(line, dirname(file));
      // Ids name files, and some disks ignore letter case.
      const name = fileNameOf(task.id.toLowerCase());
      const twin = tasks.get(name)?.id;
      if (twin?.toLowerCase() === task.id.toLowerCase()) throw new Error(`the id "${task.id}" is used twice`);
      if (twin) throw new Error(`the id "${task.id}" is too long to tell its files from those of "${twin}"`);
      tasks.set(name, task);
    } catch (error) {
      problems.push(`${file}:${index + 1}: ${messageOf(error)}`);
    }
  }
  if (problems.length) throw new UsageError(problems.slice(0, MOST_PROBLEMS).join('\n'));
  if (!tasks.size) throw new UsageError(`${file} has no tasks.`);
  return [...tasks.values()];
}

/** The tasks whose id matches one of the patterns, in which a star stands for anything. With no pattern, all. */
export function tasksMatching(tasks: Task[], patterns: string[] = []): Task[] {
  if (!patterns.length) return tasks;
  const matches = ({ id }: Task, pattern: string) => wildcard(pattern.trim().toLowerCase()).test(id.toLowerCase());
  const unmatched = patterns.find((pattern) => !tasks.some((task) => matches(task, pattern)));
  if (unmatched !== undefined) throw new UsageError(`No task's id matches --id "${unmatched}".`);
  return tasks.filter((task) => patterns.some((pattern) => matches(task, pattern)));
}
