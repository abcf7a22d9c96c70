import { bash, call, type Files, type Project, type Reply } from '@tarn/testkit';
import { rgPath } from '@vscode/ripgrep';
import { mb, median, medianOfKind, ms, newProject, type Suite, timeRun } from './measure.ts';

const source = (lines: number) =>
  Array.from({ length: lines }, (_, i) => `export const value${i} = compute(${i}, 'text');\n`).join('');

const LINES_IN_MB = 21_500;
const SMALL_SOURCE = source(20);

export const fileOfTree = (n: number): string => `pkg${n % 40}/src/part${n % 500}/file${n}.ts`;

export const tree = (files: number): Files =>
  Object.fromEntries(Array.from({ length: files }, (_, n) => [fileOfTree(n), SMALL_SOURCE]));

/** The median time of each call, over five rounds in one run, and then that of `bareCommand` without Tarn. */
async function timeCalls(files: Files, round: (n: number) => Reply[], bareCommand?: string): Promise<string[]> {
  const project = newProject(files);
  const rounds = [0, 1, 2, 3, 4].map(round);
  const { steps } = await timeRun(project, [...rounds.flat(), 'ok']);
  const figures = round(0).map((_, kind, calls) => medianOfKind(steps, kind, calls.length));
  if (bareCommand) figures.push(median(rounds.map(() => timeShell(project, bareCommand))));
  project.remove();
  return figures.map(ms);
}

function timeShell(project: Project, command: string): number {
  const started = performance.now();
  project.sh(command);
  return performance.now() - started;
}

export const tools: Suite = async function* () {
  for (const size of [1, 10]) {
    const edit = (old_str: string) => call('edit_file', { path: 'f.ts', old_str, new_str: `${old_str}/* x */` });
    const round = (n: number) => [
      call('read_file', { path: 'f.ts', offset: 9000 + n, limit: 100 }),
      edit(`value${9000 + n} =`),
      edit(`valve${n} = compute(`),
    ];
    yield [
      `${size} MB file: read, edit, failed edit`,
      ...(await timeCalls({ 'f.ts': source(size * LINES_IN_MB) }, round)),
    ];
  }
  for (const files of [10_000, 100_000]) {
    const round = (n: number) => [
      call('ripgrep', { pattern: `absent${n}` }),
      call('list_files', { glob: `*${n}.ts` }),
      call('list_files'),
    ];
    yield [
      `${files} files: search, list by glob, list all; bare \`rg\``,
      ...(await timeCalls(tree(files), round, `! ${rgPath} absent .`)),
    ];
  }
  const project = newProject();
  const { steps, peak } = await timeRun(project, [bash(`yes ${'x'.repeat(99)} | head -c 200000000`), 'ok']);
  yield ['200 MB of command output: time, peak memory', ms(median(steps)), mb(peak)];
  project.remove();
};
