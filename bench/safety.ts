import { setTimeout as sleep } from 'node:timers/promises';
import { bash } from '@tarn/testkit';
import { largeTree } from './large-tree.ts';
import {
  commitAll,
  longSession,
  mb,
  medianOfKind,
  ms,
  newProject,
  type Row,
  type Suite,
  timeCommand,
  timeRun,
  warmMedians,
} from './measure.ts';
import { tree } from './tools.ts';

/** The model takes a moment, as a real one does, so that no step pays for the one before it. */
const THINK_MS = 600;
/** The model takes this long to write its answer in the later session. */
const ANSWER_MS = 3000;

/** The first session takes these in turn: a step that writes, one that reads, and one that runs a program. */
const COMMANDS = [
  (n: number) => `echo ${n} > f${n}`,
  (n: number) => `cat f${n - 1}`,
  (n: number) => `awk 1 f${n - 2} > f${n}`,
];
const STEPS = 7 * COMMANDS.length;

function firstSession(n: number) {
  const command = COMMANDS[n % COMMANDS.length];
  return command && n < STEPS ? { ...bash(command(n)), delayMs: THINK_MS } : 'ok';
}

/** From the end of the last reply to the exit. */
function endingOf({ exit, first, server: { requests } }: Awaited<ReturnType<typeof timeRun>>): number {
  const firstToLastReply = (requests.at(-1)?.answeredAt ?? Number.NaN) - (requests[0]?.at ?? 0);
  return exit - first - firstToLastReply;
}

async function stepsAmong(files: number): Promise<Row> {
  const project = newProject(tree(files));
  commitAll(project);
  await sleep(100);
  const first = await timeRun(project, firstSession);
  const later = await timeRun(project, [bash('echo > g'), { text: 'All done. '.repeat(100), overMs: ANSWER_MS }]);
  const undoing = await timeCommand(project, ['undo']);
  project.remove();

  const steps = first.steps.map((step) => step - THINK_MS);
  const typical = (kind: number) => medianOfKind(steps.slice(COMMANDS.length), kind, COMMANDS.length);
  const [writing, reading, running] = [typical(0), typical(1), typical(2)];
  const figures = {
    'first step ever': ms(steps[0] ?? 0),
    'first of a later session': ms(later.steps[0] ?? 0),
    'a writing step': ms(writing),
    'what it adds to a reading one': ms(writing - reading),
    'a step that runs a program': ms(running),
    "the turn's end": ms(endingOf(first)),
    'the same after a long answer': ms(endingOf(later)),
    '`tarn undo`': ms(undoing),
    'peak memory': mb(first.peak),
  };
  return [`${files} files: ${Object.keys(figures).join(', ')}`, ...Object.values(figures)];
}

async function resuming(steps: number): Promise<Row> {
  const project = newProject();
  await longSession(project, steps);
  // So large a window that nothing is compacted first.
  project.configure({ model_info: { 'claude-sonnet-5-6': { context_window: 1e8 } } });
  const typical = await warmMedians(3, () => timeRun(project, ['ok'], ['-c', '-p', 'more']));
  project.remove();
  return [`Resuming ${steps} steps with \`-p\`: first request`, ms(typical('first'))];
}

export const safety: Suite = async function* () {
  for (const files of [50, 10_000, 50_000, 300_000]) yield await stepsAmong(files);
  yield* largeTree();
  for (const steps of [1000, 10_000]) yield await resuming(steps);
};
