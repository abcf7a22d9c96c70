import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { bash, ctrl, KEYS, type ModelServer, type Project, TerminalApp } from '@tarn/testkit';
import { longSession, mb, median, memoryOf, ms, newProject, type Suite, serve } from './measure.ts';
import { tree } from './tools.ts';

const SECTION = (i: number) =>
  `### Part ${i}\n\nA paragraph on \`thing${i}\` that has **weight** and runs on for long enough to be wrapped at least once on a terminal of the usual width.\n\n1. one\n2. two\n\n\`\`\`python\ndef f${i}(x):\n    return x + ${i}\n\`\`\`\n\n`;

/** 2,000 lines of Markdown in 10 s. */
export const LONG_REPLY = {
  text: `${Array.from({ length: 170 }, (_, i) => SECTION(i)).join('')}THE END`,
  overMs: 10_000,
};

/** User and system time, which Linux counts in hundredths of a second. */
function cpuMs({ pty }: TerminalApp): number {
  const fields = readFileSync(`/proc/${pty.pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
  return 10 * (Number(fields[11]) + Number(fields[12]));
}

async function open(project: Project, args: string[] = []) {
  const started = performance.now();
  const app = new TerminalApp(project, ['--max-steps', '100000', ...args], { columns: 120, rows: 40 });
  await app.type('zq');
  await app.see('> zq');
  const echo = performance.now() - started;
  await app.see('cache');
  return { app, echo, ready: performance.now() - started };
}

/** From doing something until the screen shows `shown`, or else until it changes at all. */
async function timed(app: TerminalApp, act: string | (() => void), shown?: string): Promise<number> {
  await sleep(60);
  const started = performance.now();
  const before = app.output.length;
  if (typeof act === 'string') app.pty.write(act);
  else act();
  await (shown ? app.see(shown) : app.until(() => app.output.length > before));
  return performance.now() - started;
}

async function repeated(times: number, measure: (n: number) => Promise<number>): Promise<string> {
  const values: number[] = [];
  for (let n = 0; n < times; n++) values.push(await measure(n));
  return ms(median(values));
}

/** From the server's sending a reply's last words until the screen shows them, in replies of 200 deltas a second. */
export async function lastWordsDelay(app: TerminalApp, server: ModelServer): Promise<number> {
  const delays: number[] = [];
  for (let n = 0; n < 11; n++) {
    // The replies' ends fall at different points within a frame.
    server.script = () => ({ text: `${SECTION(n).repeat(10)}The end of reply ${n}.`, overMs: 500 + 9 * n });
    await app.type('more');
    // Some agents take an Enter that follows at once for part of a paste.
    await sleep(200);
    await app.type(KEYS.enter);
    await app.see(`reply ${n}.`);
    delays.push(performance.now() - (server.requests.at(-1)?.answeredAt ?? Number.NaN));
    await sleep(200);
  }
  return median(delays);
}

async function leave(app: TerminalApp): Promise<void> {
  app.pty.kill('SIGTERM');
  await app.exited;
}

async function* startAndStream(): ReturnType<Suite> {
  const project = newProject();
  const server = await serve(project, () => LONG_REPLY);
  const echo = await repeated(9, async () => {
    const { app, echo } = await open(project);
    await leave(app);
    return echo;
  });
  const { app } = await open(project);
  await sleep(2000);
  const before = cpuMs(app);
  await sleep(5000);
  const idle = cpuMs(app);
  yield [
    'Chat: start to echo, idle memory, CPU in 5 idle seconds',
    echo,
    mb(memoryOf(app.pty.pid, 'VmRSS')),
    ms(idle - before),
  ];

  const written = app.output.length;
  const frames = new Set<string>();
  await app.type(KEYS.enter);
  await app.until(() => {
    // The last rows hold the composer and the footer, which are no part of the stream.
    frames.add(app.lines.slice(0, -4).join());
    return app.screen.includes('THE END');
  }, 30_000);
  const figures = [
    ms(cpuMs(app) - idle),
    `${Math.round(frames.size / 10)} a second`,
    `${Math.round((app.output.length - written) / 1000)} KB`,
  ];
  yield ['Chat, 2,000 lines streamed in 10 s: CPU, frames, output', ...figures];
  yield ["Chat: from a stream's end to its last words on screen", ms(await lastWordsDelay(app, server))];
  await leave(app);
  server.close();
  project.remove();
}

/** The chat after a turn whose one command has made these changes. */
async function afterCommand(project: Project, command: string) {
  const server = await serve(project, [bash(command), 'All changed.']);
  const { app } = await open(project);
  await app.type(KEYS.enter);
  await app.see(/All changed.*Ask for anything/s, 60_000);
  await sleep(1000);
  const close = async () => {
    await leave(app);
    server.close();
    project.remove();
  };
  return { app, close };
}

async function* review(): ReturnType<Suite> {
  const source = (n: number) => `export const value${n} = compute(${n}, 'old');\n`;
  const files = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`src/file${n}.ts`, source(n)]));
  const many = await afterCommand(newProject(files), 'sed -i s/old/new/ src/*.ts');
  const opening = [
    ms(await timed(many.app, ctrl('x'), '› 1 - export')),
    await repeated(9, (n) => timed(many.app, 'l', `file ${n + 2} of 1000`)),
  ];
  yield ['Review of 1,000 changed files: open, next file', ...opening];
  await many.close();

  const lines = Array.from({ length: 10_000 }, (_, n) => source(n)).join('');
  const long = await afterCommand(newProject({ 'long.ts': lines }), 'sed -i s/old/new/ long.ts');
  const scrolling = [
    ms(await timed(long.app, ctrl('x'), '›     1 - export')),
    await repeated(19, () => timed(long.app, KEYS.down)),
    ms(await timed(long.app, '\x1b[F', 'value9999')),
    await repeated(19, () => timed(long.app, KEYS.pageUp)),
  ];
  yield ['Review of a 20,000-line diff: open, a line, to the end, a page', ...scrolling];
  await long.close();
}

export const chat: Suite = async function* () {
  yield* startAndStream();
  yield* review();
  for (const steps of [10, 1000, 10_000]) {
    const project = newProject();
    await longSession(project, steps);
    await leave((await open(project, ['-c'])).app);
    const { app, ready } = await open(project, ['-c']);
    const figures = [
      ms(ready),
      await repeated(40, () => timed(app, 'a')),
      await repeated(9, (n) => timed(app, n % 2 ? KEYS.ctrlEnd : KEYS.pageUp)),
      await repeated(9, (n) => timed(app, () => app.resize(130 + n, 15))),
    ];
    await app.type(ctrl('u'), ctrl('f'));
    figures.push(ms(await timed(app, 'needle', 'needle in hay')));
    await app.type(KEYS.esc);
    figures.push(ms(await timed(app, ctrl('t'), 'Trajectory')));
    yield [`Chat at ${steps} steps: resume, key, scroll, resize, search, trajectory`, ...figures];
    await leave(app);
    project.remove();
  }
  for (const files of [10_000, 100_000]) {
    const project = newProject(tree(files));
    const server = await serve(project, []);
    const { app } = await open(project);
    const figures = [await timed(app, ' @', '› pkg'), await timed(app, 'fl9871', '/file9871.ts')];
    yield [`Chat, @ among ${files} files: first list, narrowed`, ...figures.map(ms)];
    await leave(app);
    server.close();
    project.remove();
  }
};
