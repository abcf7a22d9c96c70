import { bash, call, start } from '@tarn/testkit/vitest';
import { expect, test, vi } from 'vitest';
import { replaceInFile, syntaxWarnings } from '../file-engine.ts';
import { open } from '../test-context.ts';

async function warningsAfter(name: string, before: string, old: string, next: string): Promise<string> {
  const { context, project } = open({ [name]: before });
  const edits = [];
  replaceInFile({ ...context, onEdit: (edit) => edits.push(edit) }, name, old, next);
  return (await syntaxWarnings(edits, context.workspace, project.env)).join('\n');
}

test.each([
  ['a.js', 'if (a) {\n  return <b />;\n}\n', '{', '', '(3:0)'],
  ['a.ts', '@tag class A<T> {\n  b = <T>c;\n}\n', 'c;', 'c d;', '(2:10)'],
  ['package.json', '{\n"a": 1\n}', '1', '1,', 'line 3'],
  ['tsconfig.json', '{\n"a": 1, // why\n"b": 2\n}', '1,', '1', 'line 3'],
  ['a.yml', 'a:\n  b: 1\n  c: 2\n', '  c', ' c', 'line 3'],
  ['a.py', 'def a():\n    return 1\n', '    return', 'return', 'line 2'],
  ['a.sh', 'if a; then\n  b\nfi\n', 'then', '', 'line 3'],
])('an edit that breaks %s says where', async (name, before, old, next, place) => {
  const warning = await warningsAfter(name, before, old, next);
  expect(warning).toContain(`${name} was saved, but now has a syntax error`);
  expect(warning).toContain(place);
});

test.each([
  ['a.ts', 'const a = 1;\n', '1', '1 satisfies number'],
  ['a.d.ts', '', '', 'export const a: number;\n'],
  ['tsconfig.json', '{}', '{', '{ // why\n'],
  ['chart.yaml', '', '', 'a: {{ .Values.a }}\n{{- end }}\n'],
  ['broken.js', 'a(((\n', 'a', 'b'],
])('an edit that does not break %s gets no remark', async (name, before, old, next) => {
  expect(await warningsAfter(name, before, old, next)).toBe('');
});

test('the model is told in the result of the edit', async () => {
  const { agent, server } = await start([call('write_file', { path: 'a.js', content: 'f(\n' }), 'ok']);
  await agent.prompt('go');
  expect(server.toolResults[0]).toMatch(/^Created a\.js.*\n\[a\.js was saved, but now has a syntax error/);
});

test('node --watch sees each of three edits', async () => {
  const source = (n: number) => `require('fs').appendFileSync('runs', '${n}');`;
  const { agent, project } = await start(
    async (n) => {
      if (n === 0) return bash(`${process.execPath} --watch app.js > watch.log`, { background: true });
      // Node watches a file only once it has run it.
      const hasRun = () => expect(project.read('watch.log').split('Completed').length).toBeGreaterThan(n);
      await vi.waitFor(hasRun, { timeout: 20_000 });
      return n <= 3 ? call('edit_file', { path: 'app.js', old_str: source(n - 1), new_str: source(n) }) : 'ok';
    },
    { files: { 'app.js': source(0) } },
  );
  await agent.prompt('go');
  expect(project.read('runs')).toMatch(/^0+1+2+3+$/);
});
