import { setTimeout as sleep } from 'node:timers/promises';
import { bash } from '@tarn/testkit';
import { largeTree } from './large-tree.ts';
import { longSession, mb, median, ms, newProject, type Suite, timeRun } from './measure.ts';
import { tree } from './tools.ts';

/** The model takes this long to write its answer in the later session. */
const ANSWER_MS = 3000;

/** From the end of the last reply to the exit. */
function endingOf({ exit, first, server: { requests } }: Awaited<ReturnType<typeof timeRun>>): number {
  const firstToLastReply = (requests.at(-1)?.answeredAt ?? Number.NaN) - (requests[0]?.at ?? 0);
  return exit - first - firstToLastReply;
}

export const safety: Suite = async function* () {
  for (const files of [50, 10_000, 50_000, 300_000]) {
    const project = newProject(tree(files));
    project.sh('git init -q; git add -A; git -c gc.auto=0 commit -qm one');
    await sleep(100);
    // The model takes a moment, as a real one does, so that no step pays for the one before it.
    const think = 600;
    const commandOf = (n: number) => [`echo ${n} > f${n}`, `cat f${n - 1}`, `awk 1 f${n - 2} > f${n}`][n % 3] ?? '';
    const script = (n: number) => (n < 21 ? { ...bash(commandOf(n)), delayMs: think } : 'ok');
    const first = await timeRun(project, script);
    const steps = first.steps.map((step) => step - think);
    const medianOf = (kind: number) => median(steps.slice(3).filter((_, n) => n % 3 === kind));
    const [writing = 0, reading = 0, running = 0] = [0, 1, 2].map(medianOf);
    const again = await timeRun(project, [bash('echo > g'), { text: 'All done. '.repeat(100), overMs: ANSWER_MS }]);
    const started = performance.now();
    await project.run(['undo']);
    const undoing = performance.now() - started;
    const endings = [endingOf(first), endingOf(again)];
    const figures = [steps[0] ?? 0, again.steps[0] ?? 0, writing, writing - reading, running, ...endings, undoing].map(
      ms,
    );
    yield [
      `${files} files: first step ever, first of a later session, a writing step, what it adds to a reading one, a step that runs a program, the turn's end, the same after a long answer, \`tarn undo\`, peak memory`,
      [...figures, mb(first.peak)].join(', '),
    ];
    project.remove();
  }
  yield* largeTree();
  for (const steps of [1000, 10_000]) {
    const project = newProject();
    await longSession(project, steps);
    // So large a window that nothing is compacted first.
    project.configure({ model_info: { 'claude-sonnet-5-6': { context_window: 1e8 } } });
    const runs: number[] = [];
    for (let n = 0; n < 4; n++) runs.push((await timeRun(project, ['ok'], ['-c', '-p', 'more'])).first);
    yield [`Resuming ${steps} steps with \`-p\`: first request`, ms(median(runs.slice(1)))];
    project.remove();
  }
};
