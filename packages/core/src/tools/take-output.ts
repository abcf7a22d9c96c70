import type { Focus } from '../exec/shell/excerpt.ts';
import type { Job } from '../exec/shell/job.ts';
import type { Shell } from '../exec/shell/shell.ts';

async function focusFor({ command, exitCode, stopped }: Job): Promise<Focus> {
  const { purposeOf } = await import('../policy/purpose.ts');
  const purpose = purposeOf(command);
  const isRunning = exitCode === undefined && !stopped;
  if (isRunning || purpose === 'showing') return 'everything';
  if (purpose === 'both') return 'all but passes';
  return exitCode === 0 ? 'summary' : 'failures';
}

/** As much of a command's new output as the model needs, and what the sandbox and the network have to say about it. */
export async function takeOutput(
  shell: Shell,
  job: Job,
  { ended, verbose }: { ended: boolean; verbose?: boolean },
): Promise<{ output: string; hints: string[] }> {
  const focus = verbose || job.output.isShort ? 'everything' : await focusFor(job);
  const whole = job.output.evidence();
  const output = job.output.take(ended, focus);
  const onSandbox = job.sandbox.conclude?.(whole, Boolean(job.exitCode));
  const onNetwork = await shell.explainNetwork(job, whole);
  return { output, hints: onSandbox ? [onSandbox, ...onNetwork] : onNetwork };
}

export function withRemarks(output: string, remarks: string[]): string {
  return [output, ...remarks.map((remark) => `[${remark}]`)].filter(Boolean).join('\n');
}
