import * as z from 'zod';
import { pathsInPatch } from '../workspace/edit/patch-headers.ts';
import { renamed } from './synonyms.ts';
import { defineTool } from './tool.ts';

/** OpenAI's models from GPT-4.1 on are trained to edit with this format. A router may put a prefix before the name. */
export const prefersPatches = (model: string): boolean =>
  /(^|[/.:])(gpt-(4\.1|[5-9]|oss)|o[34](-|$)|codex)/i.test(model);

export const applyPatch = defineTool({
  name: 'apply_patch',
  description: `Create, edit, move and delete files, all or none. Paths start at the workspace root.
*** Begin Patch
*** Add File: new.txt
+each line
*** Update File: src/a.py
*** Move to: src/b.py (only to rename it)
@@ def enclosing_function():
 about three unchanged lines on each side
-old line
+new line
*** Delete File: old.txt
*** End Patch`,
  input: z.object({ input: z.string().describe('The whole patch') }),
  translate: (given) => renamed(given, { input: ['patch', 'patch_text'] }),
  suits: prefersPatches,
  kind: () => 'edit',
  replayable: true,
  subject: ({ input }) => pathsInPatch(input).join(', '),
  access: ({ input }) => pathsInPatch(input).map((path) => ({ kind: 'write', path })),
  async run({ input }, context) {
    return (await import('../workspace/file-engine.ts')).applyPatch(context, input);
  },
});
