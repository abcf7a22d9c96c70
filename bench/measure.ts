import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { call, type Files, type Json, ModelServer, Project, providerEnv, type Run, type Script } from '@tarn/testkit';

/** A row of the table. */
export type Row = [measure: string, ...figures: string[]];
export type Suite = () => AsyncGenerator<Row>;

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** The median of one kind of value, in a list that takes `kinds` kinds in turn. */
export const medianOfKind = (values: number[], kind: number, kinds: number): number =>
  median(values.filter((_, index) => index % kinds === kind));

/** Takes a measure once to warm the caches, and then `times` more. The result gives the median of any of its figures. */
export async function warmMedians<Figures>(times: number, measure: () => Promise<Figures>) {
  await measure();
  const runs: Figures[] = [];
  for (let n = 0; n < times; n++) runs.push(await measure());
  return (figure: keyof Figures): number => median(runs.map((run) => Number(run[figure])));
}

export const ms = (value: number): string => `${value.toFixed(value < 20 ? 1 : 0)} ms`;
export const mb = (value: number): string => `${value.toFixed(0)} MB`;

/** A field of /proc/PID/status in megabytes, or 0 once the process is gone. */
export function memoryOf(pid: number | undefined, field: 'VmHWM' | 'VmRSS'): number {
  try {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    const kilobytes = status.match(`${field}:\\s*(\\d+)`)?.[1] ?? 0;
    return Number(kilobytes) / 1024;
  } catch {
    return 0;
  }
}

export const newProject = (files?: Files): Project => new Project(resolve('bin/tarn.js'), files);

export function commitAll(project: Project): void {
  project.sh('git init -q; git add -A; git -c gc.auto=0 commit -qm one');
}

/** How many steps came before this request of Anthropic's format, for a server that several sessions share. */
export const stepOf = ({ messages }: Json): number => (messages.length - 1) / 2;

export async function serve(project: Project, script: Script, provider = 'anthropic'): Promise<ModelServer> {
  const server = await new ModelServer(script, { service: provider, unchecked: true }).listen();
  Object.assign(project.env, providerEnv(provider, server.url));
  return server;
}

/** A step is the time from one request to the next. */
export const gapsOf = ({ requests }: ModelServer): number[] =>
  requests.slice(1).map(({ at }, i) => at - (requests[i]?.at ?? 0));

function requireSuccess({ code, stderr }: Run): void {
  if (code !== 0) throw new Error(`Tarn exited with ${code}: ${stderr.slice(-500)}`);
}

/** The time of one of Tarn's commands that needs no model. */
export async function timeCommand(project: Project, args: string[]): Promise<number> {
  const started = performance.now();
  requireSuccess(await project.run(args));
  return performance.now() - started;
}

/** Runs Tarn to its end. */
export async function timeRun(project: Project, script: Script, args = ['-p', 'go'], provider = 'anthropic') {
  const server = await serve(project, script, provider);
  const started = performance.now();
  const child = project.start(['--provider', provider, '--max-steps', '100000', ...args]);
  let peak = 0;
  const sampler = setInterval(() => (peak = Math.max(peak, memoryOf(child.pid, 'VmHWM'))), 5);
  const run = await child.done;
  const exit = performance.now() - started;
  clearInterval(sampler);
  server.close();
  requireSuccess(run);
  return { first: (server.requests[0]?.at ?? 0) - started, exit, peak, steps: gapsOf(server), server };
}

/** A stored session of any length, made by repeating the steps of a short real one. */
export async function longSession(project: Project, steps: number): Promise<void> {
  project.write({ f: 'some line of text\n'.repeat(40) });
  const step = (n: number) => ({
    text: `Looking at \`file${n}\`.`,
    ...call('read_file', { path: 'f', offset: n + 1, limit: 20 }),
  });
  const server = await serve(project, (n) => (n < 10 ? step(n) : 'Finished.'));
  await project.run(['-p', 'needle in hay']);
  server.close();
  project.stretchJournal(steps / 10);
}
