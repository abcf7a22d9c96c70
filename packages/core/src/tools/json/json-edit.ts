import * as z from 'zod';
import { defineTool } from '../tool.ts';

const isExact = (value: unknown): boolean =>
  typeof value === 'object' && value
    ? Object.values(value).every(isExact)
    : !Number.isInteger(value) || Number.isSafeInteger(value) || /e/.test(String(value));

export const jsonEdit = defineTool({
  name: 'json_edit_tool',
  description: `View or edit a JSON file by JSONPath, such as $.users[0].name or $..price. Its layout and comments are kept.
view: show the matches, or the whole file.
set: replace every match with value.
add: set a key of an object, or insert into an array at an index (past the end appends).
remove: delete every match.`,
  input: z.object({
    operation: z.enum(['view', 'set', 'add', 'remove']),
    file_path: z.string(),
    json_path: z.string().max(2000).optional(),
    value: z
      .unknown()
      .refine(isExact, 'a number in it is too long to be kept exactly; write it with another tool')
      .optional()
      .describe('Any JSON value, null included'),
    pretty_print: z.boolean().default(true).describe('False writes the new value on one line'),
  }),
  kind: ({ operation }) => (operation === 'view' ? 'read' : 'edit'),
  replayable: true,
  subject: ({ operation, file_path, json_path = '' }) => `${operation} ${file_path} ${json_path}`.trim(),
  access: ({ operation, file_path: path }) => [{ kind: operation === 'view' ? 'read' : 'write', path }],
  async run(input, context) {
    return (await import('./edit.ts')).editJson(context, input);
  },
});
