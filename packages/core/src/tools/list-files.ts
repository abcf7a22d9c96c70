import * as z from 'zod';
import { defineTool } from './tool.ts';

export const listFiles = defineTool({
  name: 'list_files',
  description:
    'List the files under a folder, skipping what git ignores. Past 400 entries, deeper folders appear as counts.',
  input: z.object({
    path: z.string().default('.'),
    glob: z.string().optional().describe('Such as *.ts or src/**/*.py'),
  }),
  kind: () => 'search',
  replayable: true,
  subagents: 'all',
  activity: 'Listing files',
  subject: ({ path, glob }) => (glob ? `${glob} in ${path}` : path),
  access: ({ path }) => [{ kind: 'read', path }],
  async run({ path, glob }, context) {
    const { signal } = context;
    return (await import('../workspace/file-engine.ts')).listFiles(context, { path, glob, signal });
  },
});
