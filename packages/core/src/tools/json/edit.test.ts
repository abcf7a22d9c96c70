import { readFileSync } from 'node:fs';
import { scratchProject } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { SeenFiles } from '../../workspace/seen-files.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { jsonEdit } from './json-edit.ts';

function editor() {
  const project = scratchProject();
  const workspace = new Workspace({ root: project.cwd, home: project.home, redact: (value) => value });
  const context = { workspace, seen: new SeenFiles() };
  return async (content, operation, json_path?, value?, more = {}) => {
    project.write({ 'a.json': content });
    const input = jsonEdit.input.parse({ operation, file_path: 'a.json', json_path, value, ...more });
    const output = await jsonEdit.run(input, context);
    return { ...output, saved: project.read('a.json'), bytes: readFileSync(project.path('a.json')) };
  };
}

test.each([
  ['{"a":  1.0, "id": 12345678901234567890}', 'set', '$.a', null, '{"a":  null, "id": 12345678901234567890}'],
  ['{\n\t"a": 1\n}\n', 'set', 'a', { b: 'é' }, '{\n\t"a": {\n\t\t"b": "é"\n\t}\n}\n'],
  ['{\n  "lib": ["a"]\n}', 'set', '$.lib', ['a', 'b'], '{\n  "lib": ["a", "b"]\n}'],
  ['{"a":{"a":1},"b":[{"a":2}]}', 'set', '$..a', 0, '{"a":0,"b":[{"a":0}]}'],
  ['[{"n":1},{"n":5}]', 'set', '$[?(@.n > 2)].n', 0, '[{"n":1},{"n":0}]'],
  ['{\n  "a": 1 // one\n}', 'add', '$.my-key', 2, '{\n  "a": 1, // one\n  "my-key": 2\n}'],
  ['{\n  "a": 1,\n}', 'add', "$['b.c']", 2, '{\n  "a": 1,\n  "b.c": 2,\n}'],
  ['{ "a": 1 }', 'add', '$.b', [1, 2], '{ "a": 1, "b": [1, 2] }'],
  ['{"a":1}', 'add', '$.a', 2, '{"a":2}'],
  ['{\n    "a": {}\n}', 'add', '$.a.b', 1, '{\n    "a": {\n        "b": 1\n    }\n}'],
  ['[1, 2]', 'add', '$[1]', 9, '[1, 9, 2]'],
  ['[1, 2]', 'add', '$[7]', 9, '[1, 2, 9]'],
  ['[\n  1\n]', 'add', '$[0]', 9, '[\n  9,\n  1\n]'],
  ['{\n  "a": 1, // one\n  "b": 2 // two\n}', 'remove', '$.b', undefined, '{\n  "a": 1 // one\n}'],
  ['{\n  // "x": 0,\n  "a": 1\n}', 'remove', '$.a', undefined, '{\n  // "x": 0,\n}'],
  ['[1, 2, 3, 4]', 'remove', '$[0,2,3]', undefined, '[2]'],
  ['{\n  "a": 1\n}', 'remove', '$.*', undefined, '{}'],
])('%j after %s %s', async (before, operation, path, value, after) => {
  const edit = editor();
  expect((await edit(before, operation, path, value)).saved).toBe(after);
  const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  expect((await edit(windows(before), operation, path, value)).saved).toBe(windows(after));
});

test('pretty_print false makes a change of one line', async () => {
  const { saved, change } = await editor()('{\n  "a": 1\n}', 'set', '$.a', { b: [1] }, { pretty_print: false });
  expect(saved).toBe('{\n  "a": {"b": [1]}\n}');
  expect(change).toMatchObject({ path: 'a.json', added: 1, removed: 1 });
});

test('a file that is not UTF-8 keeps its bytes', async () => {
  const { bytes } = await editor()(Buffer.from('{"é": 1, "b": 2}', 'latin1'), 'set', '$.b', 3);
  expect(bytes.toString('latin1')).toBe('{"é": 1, "b": 3}');
});

test('view shows the source', async () => {
  const [edit, text] = [editor(), '// ids\n{"ids": [12345678901234567890, 2]}'];
  expect((await edit(text, 'view')).text).toBe(text);
  expect((await edit(text, 'view', '$.ids[*]')).text).toBe('$["ids"][0]: 12345678901234567890\n$["ids"][1]: 2');
  expect((await edit(text, 'view', '$.x')).text).toBe('Nothing matches $.x.');
});

test.each([
  ['{\n"a" 1}', 'set', '$.a', 1, 'a.json:2: not valid JSON'],
  ['', 'view', '$', 1, 'it is empty'],
  ['{}', 'set', '$.a', 1, 'Use add'],
  ['{"a":1}', 'set', '$.a', undefined, 'needs value'],
  ['{}', 'remove', undefined, 1, 'needs json_path'],
  ['{}', 'remove', '$', 1, 'whole document'],
  ['{}', 'set', '$.a[', 1, 'not a JSONPath'],
  ['{}', 'add', '$..a', 1, 'one key or index'],
  ['{}', 'add', '$.a', [2 ** 64], 'too long to be kept exactly'],
  ['[]', 'add', '$.a', 1, 'only to an object'],
  ['{"a":1,"a":2}', 'remove', '$.a', 1, 'occurs twice'],
  ['['.repeat(50_000), 'view', '$', 1, 'nested too deeply'],
  [' '.repeat(17 * 2 ** 20), 'view', '$', 1, '16 MB limit'],
])('bad input is named (%#)', async (content, operation, path, value, cause) => {
  await expect(editor()(content, operation, path, value)).rejects.toThrow(cause);
});

test('in any layout, an edit means what it would on the parsed value', async () => {
  const edit = editor();
  const gap = fc.constantFrom('', ' ', '\n  ', '\r\n', ' /* , */ ', ' // ,]\n');
  const key = fc.oneof(fc.string(), fc.constantFrom("it's", 'a"\\b', '\n', 'é', '__proto__'));
  const value = fc
    .jsonValue({ maxDepth: 2 })
    .map((json) => JSON.parse(JSON.stringify(json)))
    .filter((json) => !/(?<![.\d])\d{16}/.test(JSON.stringify(json)));
  const entry = fc.record({ key, value, a: gap, b: gap, chosen: fc.boolean() });
  const entries = fc.uniqueArray(entry, { selector: (e) => e.key, minLength: 1, maxLength: 4 });
  const operation = fc.constantFrom('set', 'add', 'remove');
  await fc.assert(
    fc.asyncProperty(entries, operation, value, fc.boolean(), gap, async (all, op, next, trailing, end) => {
      const parts = all.map(({ key, value, a, b }) => `${a}${JSON.stringify(key)}:${JSON.stringify(value)}${b}`);
      const chosen = all.filter((e, i) => e.chosen || i === all.length - 1).map((e) => e.key);
      const keys = op === 'add' ? ['a key that is new'] : chosen;
      const expected = new Map(all.map((e) => [e.key, e.value]));
      for (const name of keys) op === 'remove' ? expected.delete(name) : expected.set(name, next);
      const { saved } = await edit(`{${parts}${trailing ? ',' : ''}${end}}`, op, `$${JSON.stringify(keys)}`, next);
      const errors = [];
      const reference = parse(JSON.stringify(Object.fromEntries(expected)));
      expect([parse(saved, errors, { allowTrailingComma: trailing }), errors]).toEqual([reference, []]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
