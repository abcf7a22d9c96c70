// The small project and the scripted fix that the README's pictures show.
import { bash, call, type Reply } from '@tarn/testkit';
import { newProject, serve } from './measure.ts';

const FILES = {
  'package.json': { type: 'module', scripts: { test: 'node --test --test-reporter=spec' } },
  'src/csv.js': `/** The fields of one row. */
export function splitRow(row, sep = ',') {
  const fields = [];
  const parts = row.split(sep);
  for (let i = 0; i < parts.length - 1; i++) {
    fields.push(parts[i].trim());
  }
  return fields;
}

export function parse(text) {
  const lines = text.split('\\n').filter(Boolean);
  return lines.map((line) => splitRow(line));
}

/** The reverse of splitRow. */
export function joinRow(fields, sep = ',') {
  return fields.join(sep);
}
`,
  'README.md': '# csv\n\n`splitRow(row, sep)` gives the fields of a row.\n',
  'csv.test.js': `import assert from 'node:assert';
import { test } from 'node:test';
import { splitRow } from './src/csv.js';
test('keeps the last field', () => assert.equal(splitRow('a,b').length, 2));
`,
};

const REPLIES: Reply[] = [
  { text: 'I will run the test first.', ...bash('npm test') },
  call('ripgrep', { pattern: 'splitRow' }),
  {
    text: 'The loop stops one short.',
    ...call('edit_file', { path: 'src/csv.js', old_str: 'parts.length - 1;', new_str: 'parts.length;' }),
  },
  bash("sed -i 's/\\bsep\\b/separator/g' src/csv.js README.md"),
  bash('npm test'),
  { text: 'Fixed: `splitRow` now keeps the last field, and `sep` is `separator`.' },
];

export async function setScene() {
  const project = newProject(FILES);
  project.sh('git init -qb main');
  const server = await serve(project, (n) => ({
    ...REPLIES[n],
    usage: { input: 240, output: 90, cacheRead: 2200 + 400 * n },
  }));
  project.configure({ enable_lakeview: false });
  function remove() {
    server.close();
    project.remove();
  }
  return { project, remove };
}
