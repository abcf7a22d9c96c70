import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, UsageError } from '@tarn/core';
import * as z from 'zod';
import { readNamed } from '../flags.ts';

const required = z.string().regex(/\S/, 'must not be empty');
const optional = z
  .string()
  .nullish()
  .transform((text) => text?.trim() || undefined);
const SWE_BENCH: Record<string, string> = { instance_id: 'id', problem_statement: 'prompt', base_commit: 'commit' };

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
});
export type Task = z.infer<typeof Task>;

function parseTask(line: string, folder: string): Task {
  const fields = Object.entries(Object(JSON.parse(line))).map(([key, value]) => [key.toLowerCase(), value] as const);
  const isSweBench = fields.some(([key]) => key === 'instance_id');
  const unknown = fields.find(([key]) => !isSweBench && !(key in Task.shape));
  if (unknown) throw new Error(`a task has no field "${unknown[0]}"`);
  const { data: task, error } = Task.safeParse(
    Object.fromEntries(fields.map(([key, value]) => [SWE_BENCH[key] ?? key, value])),
  );
  if (!task) throw new Error(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  const path = resolve(folder, task.repo);
  if (existsSync(path)) return { ...task, repo: path };
  if (/^(\w+:\/\/|[\w.-]+@[\w.-]+:)/.test(task.repo)) return task;
  if (isSweBench && /^\w[\w.-]*\/[\w.-]+$/.test(task.repo)) return { ...task, repo: `https://github.com/${task.repo}` };
  throw new Error(`repo: ${path} does not exist`);
}

/** Every bad line is reported, with its number. A path is relative to the file. */
export function readTasks(file: string): Task[] {
  const [tasks, problems]: [Map<string, Task>, string[]] = [new Map(), []];
  for (const [index, line] of readNamed(file)
    .split(/\r\n?|\n/)
    .entries()) {
    try {
      const task = line.trim() ? parseTask(line, dirname(file)) : undefined;
      // Ids name files, and some disks ignore case.
      if (task && tasks.has(task.id.toLowerCase())) throw new Error(`the id "${task.id}" is used twice`);
      if (task) tasks.set(task.id.toLowerCase(), task);
    } catch (error) {
      problems.push(`${file}:${index + 1}: ${messageOf(error)}`);
    }
  }
  if (problems.length || !tasks.size) throw new UsageError(problems.slice(0, 20).join('\n') || `${file} has no tasks.`);
  return [...tasks.values()];
}
