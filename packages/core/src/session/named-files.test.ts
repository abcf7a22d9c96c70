import { symlinkSync } from 'node:fs';
import { start } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const attachedPaths = (events) =>
  events.flatMap(({ type, attachments = [] }) => (type === 'user' ? attachments.map(({ path }) => path) : []));

test('a small file that the prompt names is attached, once', async () => {
  const { agent, server, project, events } = await start(['One.', 'Two.']);
  project.write({ 'src/sum.js': 'const named = 1;', 'other.js': 'const unnamed = 1;' });
  await agent.prompt('Fix the bug in `src/sum.js`.');
  await agent.prompt('Look at src/sum.js again.');
  expect(attachedPaths(events)).toEqual(['src/sum.js']);
  expect(JSON.stringify(server.requests[0].body.messages)).toContain('const named = 1;');
});

test.each([
  ['large', 'large.txt'],
  ['secret', '.env.local'],
  ['a link to a secret', 'link.txt'],
  ['ignored by git', 'local/notes.txt'],
  ['outside the workspace', '../home/notes.txt'],
])('a file that is %s is not attached, and nobody is asked', async (_kind, name) => {
  const { agent, project, events } = await start(['Done.']);
  project.write({
    'large.txt': 'word '.repeat(2000),
    '.env.local': 'KEY=1',
    '.gitignore': 'local/',
    'local/notes.txt': 'notes',
    '../home/notes.txt': 'notes',
  });
  symlinkSync('.env.local', project.path('link.txt'));
  expect(await agent.prompt(`Explain ${name}`)).toMatchObject({ status: 'done', denied: [] });
  expect(attachedPaths(events)).toEqual([]);
  expect(events.filter(({ type }) => type === 'approval_request')).toEqual([]);
});

test('a profile that cannot read files learns nothing of them', async () => {
  const { agent, project, events } = await start(['Done.'], { options: { profile: 'research' } });
  project.write({ 'notes.txt': 'notes' });
  await agent.prompt('Explain notes.txt');
  expect(attachedPaths(events)).toEqual([]);
});

test('a name in a long paste attaches nothing', async () => {
  const { agent, project, events } = await start(['Done.']);
  project.write({ 'notes.txt': 'notes' });
  await agent.prompt('error in notes.txt\n'.repeat(200));
  expect(attachedPaths(events)).toEqual([]);
});
