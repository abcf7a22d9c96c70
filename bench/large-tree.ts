// Checkpoints in a tree of about 40,000 files with 1 GB of ignored data. BENCH_TREE names a real one, in which a few
// files are written and removed again. Without it, the tree is generated.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { bash, type Project } from '@tarn/testkit';
import { mb, median, medianOfKind, ms, newProject, type Suite, timeRun } from './measure.ts';
import { tree } from './tools.ts';

const KB = 1024;
/** How many files of each size the ignored data has. */
const DATA = [
  { files: 2000, bytes: 50 * KB },
  { files: 200, bytes: 2048 * KB },
  { files: 5, bytes: 105 * KB * KB },
];
/** The model takes a moment, as a real one does, so that no step pays for the one before it. */
const THINK_MS = 800;

function generate(project: Project): void {
  project.write({ ...tree(40_000), '.gitignore': 'data/\n' });
  for (const { files, bytes } of DATA)
    for (let n = 0; n < files; n++) project.write({ [`data/${bytes}/${n}`]: randomBytes(bytes) });
  project.sh('git init -q; git -c core.bigFileThreshold=0 add -A; git -c gc.auto=0 commit -qm one');
}

export const largeTree: Suite = async function* () {
  const project = newProject();
  const folder = process.env.BENCH_TREE ?? project.cwd;
  if (folder === project.cwd) generate(project);
  await sleep(100);
  const inTree = ['--working-dir', folder];
  const storedKb = () => Number.parseInt(project.sh('du -sk --apparent-size ~/.local/share/tarn/checkpoints'), 10);
  const files = project.sh(`find '${folder}' -name .git -prune -o -type f -print | wc -l`);
  const session = (script: Parameters<typeof timeRun>[1]) => timeRun(project, script, ['-p', 'go', ...inTree]);

  const first = await session([bash('echo 0 > tarn-bench'), 'ok']);
  const afterFirst = storedKb();
  yield [
    `${files} files, with 1 GB ignored: first snapshot ever, its size, peak memory`,
    ms(first.steps[0] ?? 0),
    mb(afterFirst / KB),
    mb(first.peak),
  ];

  const firstSteps: number[] = [];
  for (let n = 1; n <= 3; n++) firstSteps.push((await session([bash(`echo ${n} > tarn-bench`), 'ok'])).steps[0] ?? 0);
  yield [
    "The same: a later session's first snapshot, and what a session that changes one file adds to the store",
    ms(median(firstSteps)),
    `${((storedKb() - afterFirst) / 3).toFixed(1)} KB`,
  ];

  const step = (n: number) => bash(n % 2 ? 'cat tarn-bench' : `echo step ${n} > tarn-bench`);
  const { steps } = await session((n) => (n < 12 ? { ...step(n), delayMs: THINK_MS } : 'ok'));
  const writing = medianOfKind(steps.slice(2), 0, 2);
  const reading = medianOfKind(steps.slice(2), 1, 2);
  const started = performance.now();
  project.sh(`cd '${folder}' && node '${project.bin}' undo`);
  yield [
    'The same: a writing step, what it adds to a reading one, `tarn undo`',
    ms(writing - THINK_MS),
    ms(writing - reading),
    ms(performance.now() - started),
  ];
  project.sh(`rm '${folder}/tarn-bench'`);
  project.remove();
};
