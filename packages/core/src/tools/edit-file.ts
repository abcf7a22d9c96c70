import * as z from 'zod';
import { defineTool } from './tool.ts';

export const editFile = defineTool({
  name: 'edit_file',
  description:
    'Replace old_str with new_str in a file. old_str must match in exactly one place, unless replace_all is set: copy it from the file, indentation included, without line numbers. Line endings are kept for you. An empty old_str creates a new file.',
  input: z.object({ path: z.string(), old_str: z.string(), new_str: z.string(), replace_all: z.boolean().optional() }),
  kind: () => 'edit',
  replayable: true,
  subject: ({ path }) => path,
  access: ({ path }) => [{ kind: 'write', path }],
  async run({ path, old_str, new_str, replace_all }, context) {
    return (await import('../workspace/file-engine.ts')).replaceInFile(context, path, old_str, new_str, replace_all);
  },
});
