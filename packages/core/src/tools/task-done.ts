import * as z from 'zod';
import { defineTool } from './tool.ts';

export const taskDone = defineTool({
  name: 'task_done',
  description: 'End the task, once the work is finished and you have checked it by running something.',
  input: z.object({ summary: z.string().optional().describe('What you did, and how you checked it') }),
  subject: () => '',
  access: () => [],
  serial: true,
  async run({ summary = '' }, { memory }) {
    if (memory.failedBeside) {
      return {
        text: 'Not yet: another call in this reply failed. Look at its result first.',
        headline: 'sent back',
        isError: true,
      };
    }
    if (memory.unverified && !memory.askedToVerify) {
      memory.askedToVerify = true;
      const text =
        'Not yet: no command has succeeded since your last edit. Verify the change by running the tests or the program, then call task_done again. If it cannot be verified, say why in the summary.';
      return { text, headline: 'asked to verify', isError: true };
    }
    memory.summary = summary;
    return { text: 'Task done.', headline: 'done' };
  },
});
