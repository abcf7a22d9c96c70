// Runs the task set through `tarn batch`, which gets every argument: npm run tasks -- --out FOLDER [FLAG...]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { readTasks, runnableTasks } from './task-set.ts';

const lines = runnableTasks(readTasks(resolve('tasks/cases'))).map(({ id, prompt, project, verify }) =>
  JSON.stringify({ id, prompt, repo: project, verify }),
);

const folder = mkdtempSync(join(tmpdir(), 'tarn-tasks-'));
const file = join(folder, 'tasks.jsonl');
writeFileSync(file, `${lines.join('\n')}\n`);

// Ctrl+C reaches the batch too. This program outlives it, to remove the file and pass on the exit code.
process.on('SIGINT', () => {});
const batch = spawnSync(process.execPath, ['bin/tarn.js', 'batch', file, ...process.argv.slice(2)], {
  stdio: 'inherit',
});
rmSync(folder, { recursive: true });
process.exitCode = batch.status ?? 1;
