import * as z from 'zod';
import { within } from '../base/within.ts';
import type { Job } from '../exec/shell/job.ts';
import type { ToolOutput } from '../protocol/index.ts';
import { NEEDS } from '../protocol/names.ts';
import { defineTool, type ToolContext } from './tool.ts';

const TIMEOUT_S = 120;
const LONGEST_S = 3600;
const PROGRESS_MS = 100;

const Input = z.object({
  command: z.string().default(''),
  timeout: z.number().positive().optional().describe(`Seconds; default ${TIMEOUT_S}, at most ${LONGEST_S}`),
  background: z.boolean().optional().describe('Return at once and keep it running as a job, as for a server'),
  tty: z.boolean().optional().describe('Run on a terminal; it becomes a job if it waits for input'),
  needs: z
    .enum(NEEDS)
    .optional()
    .describe('Asks the user to lift part of the sandbox; use the least, and only when it is required'),
  restart: z.boolean().optional().describe('First stop all jobs and reset the shell'),
});
type Input = z.output<typeof Input>;

/** Waits as long as this kind of call should, and says so if the command had to be stopped. */
async function attend(job: Job, { timeout = TIMEOUT_S, background, tty }: Input, signal: AbortSignal) {
  const seconds = Math.min(timeout, LONGEST_S);
  // A moment is enough to catch a command that fails at once.
  if (background) return void (await within(300, job.process.exited, signal));
  if (tty) await job.settle(1500, Math.min(seconds, 10) * 1000, signal);
  else await within(seconds * 1000, job.process.exited, signal);
  if (job.exitCode !== undefined || (tty && !signal.aborted)) return undefined;
  await job.stop();
  return signal.aborted
    ? { headline: 'interrupted', remark: 'Interrupted by the user.' }
    : { headline: 'timed out', remark: `Stopped after ${seconds} s. Raise timeout, or run it in the background.` };
}

async function run(input: Input, { shell: openShell, signal, progress, sandbox }: ToolContext): Promise<ToolOutput> {
  const shell = await openShell();
  if (input.restart) await shell.restart();
  if (!input.command.trim()) {
    if (input.restart) return { text: 'The shell was restarted.', headline: 'restarted' };
    throw new Error('command is required.');
  }
  const { job, conclude } = await shell.start(input.command, { ...input, sandbox });
  let shown = 0;
  const watcher = setInterval(() => {
    if (job.output.total > shown) progress(job.output.tail());
    shown = job.output.total;
  }, PROGRESS_MS);
  const cut = await attend(job, input, signal).finally(() => clearInterval(watcher));

  const remarks = await conclude();
  const { exitCode, number } = job;
  const group = job.process.group();
  if (cut) remarks.unshift(cut.remark);
  else if (exitCode) remarks.unshift(`Exit code ${exitCode}.`);
  if (number) {
    const what = exitCode === undefined ? 'Running' : 'It left processes running';
    remarks.push(`${what} as job ${number}${group ? ` (process group ${group})` : ''}.`);
  }
  const output = job.output.take(!number);
  const hint = sandbox?.conclude?.(output, Boolean(exitCode));
  const text = [output, ...[...remarks, hint].map((remark) => remark && `[${remark}]`)].filter(Boolean).join('\n');
  const headline = cut?.headline ?? (exitCode === undefined ? `job ${number}` : `exit ${exitCode}`);
  return { text, headline, exitCode, isError: Boolean(cut || exitCode) };
}

const DESCRIPTION =
  'Run a bash command. The working folder, exported variables and functions persist between calls; other variables and shell options do not. There is no stdin. It may run in a sandbox, with no network and with writes only in the workspace and /tmp. Output over 30 KB comes back as its start and end, with the path of a file that holds the rest.';

const subject = ({ command }: Input) => command || 'restart';

export const bash = defineTool({
  name: 'bash',
  description: DESCRIPTION,
  input: Input,
  subject,
  access: ({ command, needs }) => [{ kind: 'run', command, needs }],
  run,
});

/** For profiles without the `job` tool. */
export const plainBash = defineTool({
  ...bash,
  description: `${DESCRIPTION} Start a server with & and its output redirected to a file.`,
  input: Input.omit({ background: true, tty: true }),
});
