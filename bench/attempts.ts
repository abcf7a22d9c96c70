import { bash, call, type Json, type Project, type Reply } from '@tarn/testkit';
import { commitAll, mb, ms, newProject, type Row, type Suite, stepOf, timeRun } from './measure.ts';
import { tree } from './tools.ts';

const REPLY_MS = 2000;

/** An attempt has Trae's four tools, and the selector has more. */
const isFromSelector = (body: Json) => body.tools.length > 4;
const FIRST_PATCH = { text: '{"patch": 1}' };

/** Five steps that write, one that reads, and the end. The request's number makes each attempt's patch its own. */
function sevenSteps(request: number, body: Json): Reply {
  if (stepOf(body) < 5) return bash(`echo ${request} >> f`);
  return stepOf(body) === 5 ? bash('cat f') : call('task_done');
}

function timeAttempts(project: Project, count: number, work: typeof sevenSteps, delayMs = 0) {
  const script = (n: number, body: Json) => ({ ...(isFromSelector(body) ? FIRST_PATCH : work(n, body)), delayMs });
  return timeRun(project, script, ['run', 'go', '--attempts', `${count}`, '--verify', 'true', '-t', '../t.json']);
}

async function largeAttempts(): Promise<Row> {
  const project = newProject();
  const steps = [bash('head -c 50000000 /dev/urandom > data.bin'), bash('ls')];
  const { exit, peak } = await timeAttempts(project, 4, (_, body) => steps[stepOf(body)] ?? call('task_done'));
  project.remove();
  return ['4 attempts that each add 50 MB of binary data: time, peak memory', ms(exit), mb(peak)];
}

async function batch(project: Project, tasks: number): Promise<Row> {
  const line = (id: number) => JSON.stringify({ id, prompt: 'go', repo: project.cwd, verify: 'true' });
  project.write({ '../tasks.jsonl': Array.from({ length: tasks }, (_, id) => line(id)).join('\n') });
  const { exit, peak } = await timeRun(project, sevenSteps, ['batch', '../tasks.jsonl', '--out', `../out${tasks}`]);
  return [`A batch of ${tasks} tasks: time for each, peak memory`, ms(exit / tasks), mb(peak)];
}

export const attemptsAndBatches: Suite = async function* () {
  const project = newProject(tree(200));
  commitAll(project);
  const one = await timeAttempts(project, 1, sevenSteps, REPLY_MS);
  const eight = await timeAttempts(project, 8, sevenSteps, REPLY_MS);
  yield [
    '1 and 8 attempts of 7 steps at 2 s a reply, with the selector',
    ms(one.exit),
    `${ms(eight.exit)} (${(eight.exit / one.exit).toFixed(2)} times)`,
  ];
  yield ['The same: peak memory', mb(one.peak), mb(eight.peak)];
  yield await largeAttempts();
  for (const tasks of [20, 200]) yield await batch(project, tasks);
  project.remove();
};
