import { scratchProject, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { mentionsIn } from './mentions.ts';

const FILES = { 'a.py': '', 'b.py': '', 'app/(shop)/page.tsx': '', 'my notes.md': '', '说明.md': '' };

test.each([
  ['@a.py，然后', ['a.py']],
  ['看@a.py和@说明.md。', ['a.py', '说明.md']],
  ["@a.py's (@b.py).", ['a.py', 'b.py']],
  ['@a.py#L1-2 @b.py:3:4', ['a.py', 'b.py']],
  ['@a.py,@b.py...', ['a.py', 'b.py']],
  ['@app/(shop)/page.tsx, and @"my notes.md"', ['app/(shop)/page.tsx', 'my notes.md']],
  ['me@a.py @a.py.bak @app/(other)/x.tsx @app.route("/") @property', []],
])('%s names its files', (text, paths) => {
  expect(mentionsIn(text, scratchProject(FILES).cwd).paths).toEqual(paths);
});

test('-p attaches what the prompt mentions, however large', async () => {
  const { project, server } = await setup(['ok'], { files: { 'a.txt': 'a long file\n'.repeat(1000) } });
  await project.run(['-p', 'explain @a.txt']);
  expect(JSON.stringify(server.requests[0].body.messages)).toContain('a long file');
});
