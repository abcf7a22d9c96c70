import { oneLine } from '../../base/wording.ts';
import { suspectsIn } from '../../workspace/secrets/suspects.ts';
import type { Job } from './job.ts';

export const nameOf = (job: Job): string => `Job ${job.number} (${oneLine(job.command, 100)})`;

/** Of a command that left processes behind, only its own exit code is known, and that was reported long ago. */
export const howItEnded = (job: Job): string => (job.ranOn ? `exited with ${job.exitCode}` : 'has ended');

/** For the model, which has not seen the job end. */
export function endNews(job: Job): string {
  // Finding out whether it is a secret takes a search, which is made when the model reads the output with a tool.
  const mayShowSecret = suspectsIn(job.output.evidence()).length > 0;
  const tail = mayShowSecret ? '' : job.output.tail();
  const lastLines = tail ? ` Its last lines, of the output that you can still read:\n${tail}` : '';
  return `${nameOf(job)} ${howItEnded(job)}.${lastLines}`;
}
