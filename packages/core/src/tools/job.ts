import * as z from 'zod';
import { clip, count } from '../base/wording.ts';
import type { Job } from '../protocol/index.ts';
import { renamed } from './synonyms.ts';
import { takeOutput, withRemarks } from './take-output.ts';
import { defineTool } from './tool.ts';

function rowOf({ id, status, command, ports }: Job): string {
  const addresses = ports.map(({ port, state }) =>
    state === 'open' ? `localhost:${port}` : `port ${port}, taken for the user`,
  );
  return [id, status, clip(command, 200), ...addresses].join('\t');
}

export const job = defineTool({
  name: 'job',
  description:
    'Manage commands that are still running. list: all jobs. read: new output. write: type text into one (end with \\n for Enter; \\u0004 is Ctrl+D, and on a tty \\u0003 is Ctrl+C). stop: end it and its children.',
  input: z.object({
    action: z.enum(['list', 'read', 'write', 'stop']),
    id: z.int().optional(),
    text: z.string().optional(),
    wait: z.number().min(0).optional().describe('Seconds to wait for new output or the end, at most 600'),
  }),
  translate: (given) => renamed(given, { id: ['job', 'job_id'], text: ['input', 'chars'] }),
  kind: () => 'run',
  replayable: true,
  activity: 'Tending a job',
  subject: ({ action, id }) => (id ? `${action} ${id}` : action),
  // What is typed into a shell or an interpreter runs.
  access: ({ action, id, text = '' }) => (action === 'write' ? [{ kind: 'run', command: text, job: id || -1 }] : []),
  serial: () => true,
  async run({ action, id = 0, text, wait }, { shell: openShell, signal }) {
    const shell = await openShell();
    if (action === 'list') {
      const rows = (await shell.reportJobs()).map(rowOf);
      return { text: rows.join('\n') || 'No jobs.', headline: count(rows.length, 'job') };
    }
    const target = shell.jobs[id - 1];
    if (!target) throw new Error(`There is no job ${id || 'without an id'}. Use list to see them.`);
    if (action === 'write') {
      if (text === undefined) throw new Error('write needs text.');
      if (!(await target.isRunning())) throw new Error(`Job ${id} has ended, so nothing can be typed into it.`);
      target.process.write(text);
    }
    if (action === 'stop') {
      await target.stop();
    } else {
      const seconds = Math.min(wait ?? (action === 'write' ? 2 : 0), 600);
      await target.waitForQuiet(300, 1000 * seconds, signal);
    }

    const { state, status, exitCode } = await target.report();
    const ended = state !== 'running';
    target.endIsKnown ||= ended;
    const { output, hints } = await takeOutput(shell, target, { ended });
    const report = withRemarks(output || '(no new output)', [`Job ${id}: ${status}.`, ...hints]);
    return { text: report, headline: status, job: { id, state, exitCode } };
  },
});
