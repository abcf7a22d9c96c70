import type { Files } from './project.ts';
import { bash, call, type Script } from './script.ts';

/** A project with one bug, and the replies of a model that fixes it. */
export const FAILING_TEST: { files: Files; script: Script } = {
  files: {
    'package.json': { type: 'module', scripts: { test: 'node --test' } },
    'src/sum.js': 'export function sum(list) {\n  return list.reduce((a, b) => a - b, 0);\n}\n',
    'sum.test.js': `import assert from 'node:assert';
import { test } from 'node:test';
import { sum } from './src/sum.js';
test('adds', () => assert.equal(sum([1, 2]), 3));
`,
  },
  script: [
    { thinking: 'See it fail first.', text: 'I will run the test.', ...bash('node --test') },
    { thinking: 'Find the function.', ...call('ripgrep', { pattern: 'function sum' }) },
    call('read_file', { path: 'src/sum.js' }),
    { text: 'It subtracts.', ...call('edit_file', { path: 'src/sum.js', old_str: 'a - b', new_str: 'a + b' }) },
    bash('node --test'),
    'Fixed: `sum` subtracted instead of adding.',
  ],
};
