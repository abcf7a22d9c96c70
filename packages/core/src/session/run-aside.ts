import type { Gate } from '../policy/gate.ts';
import type { Needs } from '../protocol/names.ts';
import type { ToolContext } from '../tools/tool.ts';

const DEFAULT_TIMEOUT_S = 600;

interface Aside {
  name: 'hook' | 'check';
  /** The command as the user wrote it. */
  subject: string;
  command: string;
  needs?: Needs;
  timeout?: number;
}

export interface AsideResult {
  passed: boolean;
  output: string;
  /** Undefined if it had to be stopped. */
  exitCode?: number;
}

/**
 * Runs a hook or a check of the user's in the workspace's root, apart from the model's shell. It is confined, since it
 * may run code that the agent wrote.
 */
export async function runAside(
  { name, subject, command, needs, timeout }: Aside,
  gate: Gate,
  context: Pick<ToolContext, 'shell' | 'signal'>,
): Promise<AsideResult> {
  const shell = await context.shell();
  const asker = { callId: name, name, origin: 'job', kind: 'run', subject } as const;
  const sandbox = await gate.sandboxFor(needs, { asker, command, mayConnect: true });
  const { job, conclude } = await shell.start(command, { sandbox, stateless: true });
  const seconds = timeout || DEFAULT_TIMEOUT_S;
  const ended = await job.waitForExit(seconds * 1000, context.signal);
  await job.stop();
  await conclude();
  const printed = job.output.take(true);
  job.sandbox.conclude?.(printed, false);
  await gate.secrecy.redactSecretsIn(printed, context.signal);
  const remarks = job.exitCode === 0 ? [] : await shell.explainNetwork(job, printed);
  const output = [printed, ...remarks.map((remark) => `[${remark}]`)].filter(Boolean).join('\n');
  if (!ended) return { passed: false, output: `${output}\n[Stopped after ${seconds} s.]` };
  return { passed: job.exitCode === 0, output, exitCode: job.exitCode };
}
