import * as z from 'zod';
import { defineTool } from './tool.ts';

export const readFile = defineTool({
  name: 'read_file',
  description:
    'Read a text file as numbered lines, up to 2000 lines or 50 KB a call, or look at a PNG, JPEG, GIF or WebP image.',
  input: z.object({
    path: z.string(),
    offset: z.int().min(0).optional().describe('First line, counting from 1'),
    limit: z.int().min(1).optional().describe('Number of lines'),
  }),
  kind: () => 'read',
  replayable: true,
  subagents: 'all',
  subject: ({ path }) => path,
  access: ({ path }) => [{ kind: 'read', path }],
  async run({ path, offset, limit }, context) {
    const { signal } = context;
    const { viewFile } = await import('../workspace/file-engine.ts');
    return viewFile(context, path, { first: offset || 1, limit, signal });
  },
});
