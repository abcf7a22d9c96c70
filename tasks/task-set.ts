// Reads the task set. Each task is a folder with task.json, the project that the agent gets, and a reference solution.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';

const Description = z.strictObject({
  prompt: z.string(),
  /** A shell command that succeeds in the project once the task is done. */
  verify: z.string(),
  /** The programs that the check needs, beyond a POSIX shell and its utilities. */
  needs: z.array(z.string()),
  /** The project's files that belong to the check. An agent gains nothing by changing them. */
  tests: z.array(z.string()),
});

export interface Task extends z.infer<typeof Description> {
  id: string;
  project: string;
  /** Holds the files that, copied over the project, make the check pass. */
  solution: string;
}

export function readTasks(folder: string): Task[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name: id }) => ({
      id,
      project: join(folder, id, 'project'),
      solution: join(folder, id, 'solution'),
      ...Description.parse(JSON.parse(readFileSync(join(folder, id, 'task.json'), 'utf8'))),
    }))
    .sort((a, b) => a.id.localeCompare(b.id));
}

export function missingPrograms(task: Task, path = process.env.PATH ?? ''): string[] {
  return task.needs.filter((program) => !path.split(':').some((folder) => existsSync(join(folder, program))));
}

/** Leaves out the tasks whose toolchain is not installed, and names each of them on stderr. */
export function runnableTasks(tasks: Task[], path?: string): Task[] {
  return tasks.filter((task) => {
    const missing = missingPrograms(task, path);
    if (missing.length) console.error(`Skipping ${task.id}: ${missing.join(' and ')} was not found.`);
    return missing.length === 0;
  });
}
