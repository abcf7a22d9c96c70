import { statSync } from 'node:fs';
import * as z from 'zod';
import { clip } from '../base/wording.ts';
import type { ToolOutput } from '../protocol/index.ts';
import { NEW_TEXT, OLD_TEXT, PATH, renamed } from './synonyms.ts';
import { defineTool } from './tool.ts';

function required<T>(value: T | undefined, name: string): T {
  if (value === undefined) throw new Error(`This command needs ${name}.`);
  return value;
}

/** Users of this tool expect to see an edit in its surroundings. */
const echoed = (output: ToolOutput): ToolOutput =>
  output.change ? { ...output, text: `${output.text}\n${clip(output.change.diff, 4000)}` } : output;

export const strReplaceEditor = defineTool({
  name: 'str_replace_based_edit_tool',
  otherNames: ['str_replace_editor'],
  description: `View and edit files.
view: numbered lines (up to 2000 a call), an image, or two levels of a folder.
create: write file_text to a file that does not exist yet.
str_replace: replace old_str, which must match exactly one place, with new_str.
insert: add new_str after line insert_line (0 is the top).`,
  input: z.object({
    command: z.enum(['view', 'create', 'str_replace', 'insert']),
    path: z.string(),
    file_text: z.string().optional(),
    old_str: z.string().optional(),
    new_str: z.string().optional(),
    insert_line: z.int().min(0).optional(),
    view_range: z.array(z.int()).length(2).optional().describe('First and last line; -1 is the end'),
  }),
  translate: (given) =>
    renamed(given, { path: PATH, old_str: OLD_TEXT, new_str: [...NEW_TEXT, 'insert_text'], file_text: ['content'] }),
  kind: ({ command }) => (command === 'view' ? 'read' : 'edit'),
  replayable: true,
  subject: ({ command, path }) => `${command} ${path}`,
  access: ({ command, path }) => [{ kind: command === 'view' ? 'read' : 'write', path }],
  async run({ command, path, file_text, old_str, new_str, insert_line, view_range }, context) {
    const { signal } = context;
    const files = await import('../workspace/file-engine.ts');
    switch (command) {
      case 'view': {
        if (statSync(context.workspace.resolve(path), { throwIfNoEntry: false })?.isDirectory()) {
          return files.listFiles(context, { path, glob: '!.*', signal }, 2);
        }
        const [first = 1, last = -1] = view_range ?? [];
        if (first < 1 || (last !== -1 && last < first))
          throw new Error('view_range must be [first, last], from line 1.');
        return files.viewFile(context, path, { first, limit: last === -1 ? undefined : last - first + 1, signal });
      }
      case 'create':
        return files.createFile(context, path, required(file_text, 'file_text'));
      case 'str_replace':
        return echoed(files.replaceInFile(context, path, required(old_str || undefined, 'old_str'), new_str ?? ''));
      case 'insert':
        return echoed(
          files.insertLines(context, path, required(insert_line, 'insert_line'), required(new_str, 'new_str')),
        );
    }
  },
});
