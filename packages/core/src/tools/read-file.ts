import * as z from 'zod';
import { PATH, renamed, unquoted } from './synonyms.ts';
import { defineTool, type Fields } from './tool.ts';

/** The first and the last of the lines or pages that are wanted. */
function rangeOf(range: unknown): unknown[] {
  const pages = /^(\d+)(?:-(\d+))?$/.exec(String(range));
  if (pages) return [Number(pages[1]), Number(pages[2] ?? pages[1])];
  const pair = unquoted(range);
  if (Array.isArray(pair) && pair.length === 2) return pair;
  throw new Error('give the first line or page as offset, and their number as limit.');
}

function translate(given: Fields): Fields {
  const { range, end_line, ...fields } = renamed(given, {
    path: PATH,
    offset: ['start_line', 'line_start'],
    limit: ['max_lines', 'n_lines'],
    end_line: ['line_end'],
    range: ['view_range', 'pages', 'page'],
  });
  if (range === undefined && end_line === undefined) return fields;
  if (fields.limit !== undefined) throw new Error('the end is given twice. Send only offset and limit.');
  const [first, last] = range === undefined ? [fields.offset ?? 1, end_line] : rangeOf(range);
  const offset = Math.max(1, Number(first));
  if (Number(last) === -1) return { ...fields, offset };
  if (Number(last) < offset) throw new Error('the last line comes before the first.');
  return { ...fields, offset, limit: Number(last) - offset + 1 };
}

export const readFile = defineTool({
  name: 'read_file',
  otherNames: ['read', 'view_file', 'open_file', 'view_image'],
  description:
    'Read a text file as numbered lines, up to 2000 lines or 50 KB a call. Also shows images, PDFs and notebooks; offset and limit then count pages or cells.',
  input: z.object({
    path: z.string(),
    offset: z.int().min(0).optional().describe('First line, counting from 1'),
    limit: z.int().min(1).optional().describe('Number of lines'),
  }),
  translate,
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
