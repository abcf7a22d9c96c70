import * as z from 'zod';
import { within } from '../base/within.ts';
import type { Job } from '../exec/shell/job.ts';
import type { ToolOutput } from '../protocol/index.ts';
import { NEEDS } from '../protocol/names.ts';
import { patchIn, translate } from './bash-habits.ts';
import { takeOutput, withRemarks } from './take-output.ts';
import { defineTool, type ToolContext } from './tool.ts';

const TIMEOUT_S = 120;
const LONGEST_S = 3600;
const PROGRESS_MS = 100;

const Input = z.object({
  command: z.string().default(''),
  timeout: z.number().positive().optional().describe(`Seconds; default ${TIMEOUT_S}, at most ${LONGEST_S}`),
  background: z
    .boolean()
    .optional()
    .describe('Return at once and keep it running as a job, as for a server, whose port the user can then open'),
  tty: z.boolean().optional().describe('Run on a terminal; it becomes a job if it waits for input'),
  needs: z
    .enum(NEEDS)
    .optional()
    .describe('Asks the user to lift part of the sandbox; use the least, and only when it is required'),
  writable: z.array(z.string()).optional().describe('Asks the user to unlock paths reported as too large for undo'),
  restart: z.boolean().optional().describe('First stop all jobs and reset the shell'),
  /** Hidden paths that it asks to read. A remark on a result tells the model of this when it would help. */
  readable: z.array(z.string()).optional(),
  /** For the user's own commands, whose output is for them to read. */
  verbose: z.boolean().optional(),
});
type Input = z.output<typeof Input>;

/** Why a command was stopped before it ended. */
interface Cutoff {
  outcome: 'interrupted' | 'timed_out';
  headline: string;
  remark: string;
}

/** Waits as long as this kind of call should, and stops a command that may not run on. */
async function waitFor(job: Job, input: Input, signal: AbortSignal): Promise<Cutoff | undefined> {
  const { timeout = TIMEOUT_S, background, tty } = input;
  const seconds = Math.min(timeout, LONGEST_S);
  if (background) {
    // A moment is enough to catch a command that fails at once.
    await within(300, job.process.exited, signal);
    return undefined;
  }
  if (tty) await job.waitForQuiet(1500, Math.min(seconds, 10) * 1000, signal);
  else await job.waitForExit(seconds * 1000, signal);
  if (job.exitCode !== undefined || (tty && !signal.aborted)) return undefined;
  await job.stop();
  if (signal.aborted) return { outcome: 'interrupted', headline: 'interrupted', remark: 'Interrupted by the user.' };
  const remark = `Stopped after ${seconds} s. Raise timeout, or run it in the background.`;
  return { outcome: 'timed_out', headline: 'timed out', remark };
}

async function run(input: Input, { shell: openShell, signal, progress, sandbox }: ToolContext): Promise<ToolOutput> {
  const shell = await openShell();
  if (input.restart) await shell.restart();
  if (!input.command.trim()) {
    if (input.restart) return { text: 'The shell was restarted.', headline: 'restarted' };
    throw new Error('command is required.');
  }
  const cwdBefore = shell.cwd;
  const { job, conclude } = await shell.start(input.command, { ...input, sandbox });
  let bytesShown = 0;
  const watcher = setInterval(() => {
    if (job.output.total > bytesShown) progress(job.output.tail());
    bytesShown = job.output.total;
  }, PROGRESS_MS);
  const cutoff = await waitFor(job, input, signal).finally(() => clearInterval(watcher));

  const remarks = await conclude();
  const { exitCode, number } = job;
  if (cutoff) remarks.unshift(cutoff.remark);
  else if (exitCode) remarks.unshift(`Exit code ${exitCode}.`);
  if (number) {
    const what = exitCode === undefined ? 'Running' : 'It left processes running';
    const group = job.process.group();
    remarks.push(`${what} as job ${number}${group ? ` (process group ${group})` : ''}.`);
  }
  if ((input.timeout ?? 0) > LONGEST_S) remarks.push(`timeout is in seconds, so its limit of ${LONGEST_S} applied.`);
  const { output, hints } = await takeOutput(shell, job, { ended: !number, verbose: input.verbose });
  return {
    text: withRemarks(output, [...remarks, ...hints]),
    headline: cutoff?.headline ?? (exitCode === undefined ? `job ${number}` : `exit ${exitCode}`),
    outcome: cutoff?.outcome ?? (exitCode ? 'failed' : 'ok'),
    exitCode,
    cwd: shell.cwd === cwdBefore ? undefined : shell.cwd,
    job: number ? { id: number, state: 'running', exitCode } : undefined,
  };
}

const DESCRIPTION =
  'Run a bash command. The working folder, variables and functions persist between calls. There is no stdin. Long output is cut to its start, its end and any failures, with the path of a file that holds all of it, so it needs no head or tail.';

const subject = ({ command }: Input) => command || 'restart';

export const bash = defineTool({
  name: 'bash',
  otherNames: ['shell', 'shell_command', 'exec_command', 'run_shell_command', 'run_command', 'execute_bash'],
  description: DESCRIPTION,
  input: Input,
  unlisted: ['readable', 'verbose'],
  translate,
  amountsTo: ({ command }, cwd) => patchIn(command, cwd),
  kind: () => 'run',
  replayable: true,
  subject,
  access: ({ command, needs, readable, writable }) => [{ kind: 'run', command, needs, readable, writable }],
  run,
});

/** For profiles without the `job` tool. */
export const plainBash = defineTool({
  ...bash,
  description: `${DESCRIPTION} Start a server with & and its output redirected to a file.`,
  input: Input.omit({ background: true, tty: true }),
});
