import { within } from '../base/within.ts';
import type { Gate } from '../policy/gate.ts';
import type { Needs } from '../protocol/names.ts';
import type { ToolContext } from '../tools/tool.ts';

const DEFAULT_TIMEOUT_S = 600;

/**
 * Runs a hook or a check of the user's in the workspace's root, apart from the model's shell. It is confined, since it
 * may run code that the agent wrote.
 */
export async function runAside(
  { command, needs, timeout }: { command: string; needs?: Needs; timeout?: number },
  gate: Gate,
  context: Pick<ToolContext, 'shell' | 'signal'>,
): Promise<{ passed: boolean; output: string }> {
  const shell = await context.shell();
  const sandbox = await gate.sandboxFor(needs);
  const { job, conclude } = await shell.start(command, { sandbox, stateless: true });
  const seconds = timeout || DEFAULT_TIMEOUT_S;
  const ended = await within(seconds * 1000, job.process.exited, context.signal);
  await job.stop();
  await conclude();
  const output = job.output.take(true);
  job.sandbox.conclude?.(output, false);
  if (!ended) return { passed: false, output: `${output}\n[Stopped after ${seconds} s.]` };
  return { passed: job.exitCode === 0, output };
}
