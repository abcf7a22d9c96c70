import * as z from 'zod';
import { clip, count } from '../base/wording.ts';
import { defineTool } from './tool.ts';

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
  subject: ({ action, id }) => (id ? `${action} ${id}` : action),
  // What is typed into a shell or an interpreter runs.
  access: ({ action, id, text = '' }) => (action === 'write' ? [{ kind: 'run', command: text, job: id || -1 }] : []),
  serial: true,
  async run({ action, id = 0, text, wait }, { shell, signal, memory }) {
    const { jobs } = await shell();
    if (action === 'list') {
      const rows = await Promise.all(
        jobs.map(async (j) => `${j.number}\t${await j.status()}\t${clip(j.command, 200)}`),
      );
      return { text: rows.join('\n') || 'No jobs.', headline: count(rows.length, 'job') };
    }
    const target = jobs[id - 1];
    if (!target) throw new Error(`There is no job ${id || 'without an id'}. Use list to see them.`);
    if (action === 'write') {
      if (text === undefined) throw new Error('write needs text.');
      if (!(await target.isRunning())) throw new Error(`Job ${id} has ended, so nothing can be typed into it.`);
      target.process.write(text);
    }
    if (action === 'stop') await target.stop();
    else await target.settle(300, 1000 * Math.min(wait ?? (action === 'write' ? 2 : 0), 600), signal);

    const [running, status] = [await target.isRunning(), await target.status()];
    if (!running && target.exitCode === 0) memory.unverified = false;
    return { text: `${target.output.take(!running) || '(no new output)'}\n[Job ${id}: ${status}.]`, headline: status };
  },
});
