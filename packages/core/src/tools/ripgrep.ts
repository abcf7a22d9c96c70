import * as z from 'zod';
import { defineTool } from './tool.ts';

export const ripgrep = defineTool({
  name: 'ripgrep',
  description:
    'Search file contents with a regular expression, skipping what git ignores. Ignores case unless caseSensitive is set. Gives up to 200 matching lines; narrow it with path or glob.',
  input: z.object({
    pattern: z.string().min(1),
    path: z.string().default('.'),
    glob: z.string().optional(),
    caseSensitive: z.boolean().optional(),
  }),
  kind: () => 'search',
  replayable: true,
  subagents: 'all',
  subject: ({ pattern, path }) => (path === '.' ? pattern : `${pattern} in ${path}`),
  access: ({ path }) => [{ kind: 'read', path }],
  async run({ pattern, path, glob, caseSensitive = false }, context) {
    const { signal } = context;
    return (await import('../workspace/file-engine.ts')).searchFiles(context, pattern, caseSensitive, {
      path,
      glob,
      signal,
    });
  },
});
