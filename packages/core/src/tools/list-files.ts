import * as z from 'zod';
import { foldersNamed } from '../workspace/search/globs.ts';
import { FOLDER, renamed, withGlobApart } from './synonyms.ts';
import { defineTool, type Fields } from './tool.ts';

function translate(given: Fields): Fields {
  // Every listing is recursive.
  const { recursive: _, ...fields } = renamed(given, { path: FOLDER, glob: ['pattern', 'glob_pattern', 'include'] });
  return withGlobApart(fields);
}

export const listFiles = defineTool({
  name: 'list_files',
  otherNames: ['glob', 'ls', 'list', 'list_dir', 'list_directory'],
  description:
    'List the files under a folder, skipping what git ignores unless you name it. Past 400 entries, deeper folders appear as counts.',
  input: z.object({
    path: z.string().default('.'),
    glob: z.string().optional().describe('Such as *.ts or src/**/*.py'),
    depth: z.int().min(1).optional(),
  }),
  unlisted: ['depth'],
  translate,
  kind: () => 'search',
  replayable: true,
  subagents: 'all',
  activity: 'Listing files',
  subject: ({ path, glob }) => (glob ? `${glob} in ${path}` : path),
  access: ({ path, glob }) => foldersNamed(path, glob).map((folder) => ({ kind: 'read', path: folder })),
  async run({ path, glob, depth }, context) {
    const { signal } = context;
    return (await import('../workspace/file-engine.ts')).listFiles(context, { path, glob, signal }, depth);
  },
});
