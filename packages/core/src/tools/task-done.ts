import * as z from 'zod';
import { defineTool, type EarlierCall } from './tool.ts';

const NAME = 'task_done';
const VERIFY_FIRST =
  'Not yet: no command has succeeded since your last edit. Verify the change by running the tests or the program, then call task_done again. If it cannot be verified, say why in the summary.';

const isPassedCommand = ({ exitCode, job }: EarlierCall) =>
  exitCode === 0 || (job !== undefined && job.state !== 'running' && job.exitCode === 0);

/** The model is asked once in a turn, since some changes cannot be verified. */
function shouldAskToVerify(earlierCalls: readonly EarlierCall[]): boolean {
  const wasAsked = earlierCalls.some(({ call, outcome }) => call.name === NAME && outcome === 'failed');
  const lastEditOrCheck = earlierCalls.findLast((earlier) => earlier.edited || isPassedCommand(earlier));
  return !wasAsked && Boolean(lastEditOrCheck?.edited);
}

export const taskDone = defineTool({
  name: NAME,
  description: 'End the task, once the work is finished and you have checked it by running something.',
  input: z.object({ summary: z.string().optional().describe('What you did, and how you checked it') }),
  kind: () => 'report',
  replayable: false,
  subagents: 'none',
  subject: () => '',
  access: () => [],
  serial: () => true,
  endsTurnWith: ({ summary = '' }) => summary,
  async run(_input, { earlierCalls }) {
    if (shouldAskToVerify(earlierCalls)) return { text: VERIFY_FIRST, headline: 'asked to verify', outcome: 'failed' };
    return { text: 'Task done.', headline: 'done' };
  },
});
