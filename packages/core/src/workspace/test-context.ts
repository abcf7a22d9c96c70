// For tests: the file engine in a scratch project.
// biome-ignore lint/style/noRestrictedImports: only tests import this file
import { scratchProject } from '@tarn/testkit/vitest';
import { redactor } from '../base/redact.ts';
import { listFiles, searchFiles, viewFile } from './file-engine.ts';
import { SeenFiles } from './seen-files.ts';
import { Workspace } from './workspace.ts';

const { signal } = new AbortController();

export function open(files: Parameters<typeof scratchProject>[0]) {
  const project = scratchProject(files);
  const workspace = new Workspace({ root: project.cwd, home: project.home, redact: redactor([]) });
  const context = { workspace, seen: new SeenFiles() };
  return {
    project,
    context,
    read: (path: string, page?: object) => viewFile(context, path, { signal, ...page }),
    async search(pattern: string, query?: object, caseSensitive = false) {
      const { text } = await searchFiles(context, { pattern, caseSensitive, path: '.', signal, ...query });
      return text;
    },
    async list(scope?: object) {
      const { text } = await listFiles(context, { path: '.', signal, ...scope });
      return text.split('\n');
    },
  };
}
