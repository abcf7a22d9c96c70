import * as z from 'zod';
import { PATH, renamed } from './synonyms.ts';
import { defineTool } from './tool.ts';

export const writeFile = defineTool({
  name: 'write_file',
  otherNames: ['write', 'create_file', 'write_to_file'],
  description:
    'Create a file and its folders, or overwrite one that you have read. To change part of a file, use edit_file.',
  input: z.object({ path: z.string(), content: z.string() }),
  translate: (given) => renamed(given, { path: PATH, content: ['contents', 'file_text', 'text'] }),
  kind: () => 'edit',
  replayable: true,
  subject: ({ path }) => path,
  access: ({ path }) => [{ kind: 'write', path }],
  async run({ path, content }, context) {
    return (await import('../workspace/file-engine.ts')).writeFile(context, path, content);
  },
});
