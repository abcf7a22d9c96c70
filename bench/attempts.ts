// Many agents, many tasks, long records and the tokens that a long task costs.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { bash, call, type Json, ModelServer, providerEnv } from '@tarn/testkit';
import { longSession, mb, ms, newProject, type Suite, serve, timeRun } from './measure.ts';
import { tree } from './tools.ts';

const stepOf = ({ messages }: Json) => (messages.length - 1) / 2;

async function* embedded(): ReturnType<Suite> {
  const { createAgent }: typeof import('@tarn/core') = createRequire(import.meta.url)(resolve('dist/core.cjs'));
  const name = (body: Json) => body.messages[0].content[0].text;
  const script = (_: number, body: Json) =>
    stepOf(body) < 20 ? bash(`echo ${name(body)} ${stepOf(body)} >> log`) : 'ok';
  const server = await new ModelServer(script, { unchecked: true }).listen();
  const projects = Array.from({ length: 50 }, () => newProject());
  const before = process.memoryUsage.rss();
  const started = performance.now();
  const agents = await Promise.all(
    projects.map(({ cwd, env }) => createAgent({ cwd, env: { ...env, ...providerEnv('anthropic', server.url) } })),
  );
  await Promise.all(agents.map((agent, n) => agent.prompt(`agent${n}`)));
  const figures = [ms(performance.now() - started), mb((process.memoryUsage.rss() - before) / 50 / 2 ** 20)];
  const own = (n: number) => Array.from({ length: 20 }, (_, step) => `agent${n} ${step}\n`).join('');
  const crossed = projects.filter((project, n) => project.read('log') !== own(n)).length;
  await Promise.all(agents.map((agent) => agent.close()));
  for (const project of projects) project.remove();
  server.close();
  yield [
    '50 embedded agents, 20 writing steps each: time, memory for each, crossed logs',
    [...figures, crossed].join(', '),
  ];
}

const attemptsArguments = (count: string) => ['run', 'go', '--attempts', count, '--verify', 'true', '-t', '../t.json'];

async function largeAttempts(): Promise<string> {
  const project = newProject();
  const steps = [bash('head -c 50000000 /dev/urandom > data.bin'), bash('ls'), call('task_done')];
  const script = (_: number, body: Json) => (body.tools.length > 4 ? '{"patch": 1}' : (steps[stepOf(body)] ?? ''));
  const { exit, peak } = await timeRun(project, script, attemptsArguments('4'));
  project.remove();
  return `${ms(exit)}, ${mb(peak)}`;
}

async function* attemptsAndBatches(): ReturnType<Suite> {
  const work = (n: number, body: Json, delayMs: number) => ({
    ...(stepOf(body) < 5 ? bash(`echo ${n} >> f`) : stepOf(body) < 6 ? bash('cat f') : call('task_done')),
    delayMs,
  });
  const project = newProject(tree(200));
  project.sh('git init -q; git add -A; git commit -qm one');
  const times: number[] = [];
  const peaks: string[] = [];
  for (const count of ['1', '8']) {
    const script = (n: number, body: Json) =>
      body.tools.length > 4 ? { text: '{"patch": 1}', delayMs: 2000 } : work(n, body, 2000);
    const { exit, peak } = await timeRun(project, script, attemptsArguments(count));
    times.push(exit);
    peaks.push(mb(peak));
  }
  const [one = 0, eight = 0] = times;
  yield [
    '1 and 8 attempts of 7 steps at 2 s a reply, with the selector',
    `${ms(one)}, ${ms(eight)} (${(eight / one).toFixed(2)} times)`,
  ];
  yield ['The same: peak memory', peaks.join(', ')];
  yield ['4 attempts that each add 50 MB of binary data: time, peak memory', await largeAttempts()];
  for (const tasks of [20, 200]) {
    project.write({
      '../tasks.jsonl': Array.from({ length: tasks }, (_, id) =>
        JSON.stringify({ id, prompt: 'go', repo: project.cwd, verify: 'true' }),
      ).join('\n'),
    });
    const { exit, peak } = await timeRun(project, (n, body) => work(n, body, 0), [
      'batch',
      '../tasks.jsonl',
      '--out',
      `../out${tasks}`,
    ]);
    yield [`A batch of ${tasks} tasks: time for each, peak memory`, `${ms(exit / tasks)}, ${mb(peak)}`];
  }
  project.remove();
}

async function* records(): ReturnType<Suite> {
  for (const steps of [1000, 5000, 10_000]) {
    const project = newProject();
    await longSession(project, steps);
    const figures: string[] = [];
    for (const args of [
      ...['trae', 'atif', 'markdown'].map((format) => ['export', '--format', format, '-o', '../out']),
      ['replay'],
    ]) {
      const started = performance.now();
      const { code, stderr } = await project.run(args);
      if (code) throw new Error(stderr.slice(-500));
      figures.push(ms(performance.now() - started));
    }
    project.remove();
    yield [`${steps} steps: export as Trae, ATIF and Markdown; replay`, figures.join(', ')];
  }
}

async function* tokens(): ReturnType<Suite> {
  const project = newProject(tree(300));
  const file = (n: number) => `pkg${n % 40}/src/part${n}/file${n}.ts`;
  const calls = (n: number) => [
    call('ripgrep', { pattern: `value${n % 20} `, path: `pkg${n % 40}` }),
    call('read_file', { path: file(n) }),
    call('edit_file', { path: file(n), old_str: 'value3 ', new_str: 'renamed ' }),
    bash(`seq ${n} ${n + 900}`),
  ];
  let previous = '';
  let sent = 0;
  let repeated = 0;
  const server = await serve(project, (n, body) => {
    const text = JSON.stringify(body);
    let shared = 0;
    while (shared < previous.length && text[shared] === previous[shared]) shared++;
    previous = text;
    sent += text.length;
    repeated += shared;
    return n < 200 ? { thinking: 'A few words on what to do next, and why.', ...calls(n)[n % 4] } : 'ok';
  });
  await project.run(['-p', 'go', '--max-steps', '300']);
  const figures = [
    `${((server.requests[0]?.bytes ?? 0) / 1000).toFixed(1)} KB`,
    mb(sent / 2 ** 20),
    `${((100 * repeated) / sent).toFixed(1)}%`,
  ];
  server.close();
  project.remove();
  yield ['A 200-step task: first request, all requests, share that repeats the last prefix', figures.join(', ')];
}

export const many: Suite = async function* () {
  for (const part of [tokens, records, attemptsAndBatches, embedded]) yield* part();
};
