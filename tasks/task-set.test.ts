import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { missingPrograms, readTasks } from './task-set.ts';

/** Go's first test on a machine compiles its standard library. */
const TIMEOUT_MS = 180_000;

const tasks = readTasks(fileURLToPath(new URL('cases', import.meta.url)));

/** The other toolchains are slow to start and not on every machine, so `npm test` leaves them to ALL_TASKS=1. */
const needsOnlyNode = (task) => task.needs.every((program) => program === 'node');

for (const task of process.env.ALL_TASKS ? tasks : tasks.filter(needsOnlyNode)) {
  const options = { skip: missingPrograms(task).length > 0, timeout: TIMEOUT_MS };
  test(`the check of ${task.id} fails at first, and passes with the reference solution`, options, () => {
    const cwd = mkdtempSync(join(tmpdir(), 'tarn-task-'));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const check = () => spawnSync('/bin/sh', ['-c', task.verify], { cwd, encoding: 'utf8' });

    cpSync(task.project, cwd, { recursive: true });
    expect(check().status).toBeGreaterThan(0);

    cpSync(task.solution, cwd, { recursive: true });
    expect(check()).toMatchObject({ status: 0 });
  });
}

test('no reference solution changes a test', () => {
  const testsInSolutions = tasks.flatMap((task) => task.tests.map((name) => join(task.solution, name)));
  expect(testsInSolutions.filter((path) => existsSync(path))).toEqual([]);
});

test('a toolchain that is not installed is named', () => {
  expect(missingPrograms({ ...tasks[0], needs: ['sh', 'no-such-compiler'] })).toEqual(['no-such-compiler']);
});
