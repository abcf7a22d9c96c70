import * as z from 'zod';
import { foldersNamed } from '../workspace/search/globs.ts';
import { FOLDER, renamed, reworded, unquoted, withGlobApart } from './synonyms.ts';
import { defineTool, type Fields } from './tool.ts';

const OUTPUTS = { content: 'lines', files_with_matches: 'files' };

function translate(given: Fields): Fields {
  const {
    ignore_case,
    line_numbers: _,
    ...fields
  } = renamed(given, {
    pattern: ['query', 'regex'],
    path: FOLDER,
    glob: ['include', 'include_pattern', 'file_pattern', 'glob_pattern'],
    caseSensitive: [],
    context: ['-C', 'context_lines'],
    output: ['output_mode'],
    limit: ['head_limit', 'max_results', 'total_max_matches'],
    literal: ['-F', 'fixed_strings'],
    before: ['-B', 'before_context'],
    after: ['-A', 'after_context'],
    ignore_case: ['-i', 'case_insensitive'],
    line_numbers: ['-n'],
  });
  if (ignore_case !== undefined) fields.caseSensitive ??= unquoted(ignore_case) === false;
  if (Array.isArray(fields.glob)) fields.glob = fields.glob.join(',');
  // To other agents a limit of 0 means none.
  return { ...withGlobApart(fields), output: reworded(fields.output, OUTPUTS), limit: fields.limit || undefined };
}

export const ripgrep = defineTool({
  name: 'ripgrep',
  otherNames: ['grep', 'rg', 'grep_search', 'grep_files', 'search_file_content'],
  description:
    'Search file contents with a regular expression, skipping what git ignores unless path or glob names it. Ignores case unless caseSensitive is set. Gives up to 200 matching lines.',
  input: z.object({
    pattern: z.string().min(1),
    path: z.string().default('.'),
    glob: z.string().optional(),
    caseSensitive: z.boolean().optional(),
    context: z.int().min(0).optional().describe('Lines on each side of a match'),
    output: z.enum(['lines', 'files', 'count']).optional(),
    before: z.int().min(0).optional(),
    after: z.int().min(0).optional(),
    limit: z.int().min(1).optional(),
    literal: z.boolean().optional(),
    multiline: z.boolean().optional(),
    type: z.string().optional(),
  }),
  unlisted: ['before', 'after', 'limit', 'literal', 'multiline', 'type'],
  translate,
  kind: () => 'search',
  replayable: true,
  subagents: 'all',
  subject: ({ pattern, path }) => (path === '.' ? pattern : `${pattern} in ${path}`),
  access: ({ path, glob }) => foldersNamed(path, glob).map((folder) => ({ kind: 'read', path: folder })),
  async run(query, context) {
    const { searchFiles } = await import('../workspace/file-engine.ts');
    return searchFiles(context, { ...query, signal: context.signal });
  },
});
