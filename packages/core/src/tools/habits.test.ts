import { bash, call, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { History } from '../journal/fold-history.ts';
import { planCall } from '../loop/plan-call.ts';
import { TOOLS } from './profiles.ts';

function plan(name: string, input: object) {
  const written = { type: 'call', id: '1', name, arguments: JSON.stringify(input) } as const;
  return planCall(written, 'end', { tools: TOOLS.default, history: new History() });
}

const EDIT = { old_str: 'a', new_str: 'b' };
const OTHER = { old_str: 'c', new_str: 'd', replace_all: true };
const PLAN = { items: [{ text: 'x', status: 'done' }] };

describe("another agent's call is understood", () => {
  test.each([
    ['Read', { file_path: 'f', offset: '3' }, 'read_file', { path: 'f', offset: 3 }],
    ['read_file', { filePath: 'f', startLine: 3, endLine: 7 }, 'read_file', { path: 'f', offset: 3, limit: 5 }],
    ['read_file', { path: 'f', pages: '2-3' }, 'read_file', { offset: 2, limit: 2 }],
    [
      'Edit',
      { file_path: 'f', old_string: 'a', new_string: 'b', replaceAll: 'true' },
      'edit_file',
      { ...EDIT, replace_all: true },
    ],
    ['MultiEdit', { path: 'f', edits: [{ oldText: 'a', newText: 'b' }] }, 'edit_file', { ...EDIT, edits: [] }],
    ['edit_file', { path: 'f', edits: '[{"old_string":"a","new_string":"b"}]' }, 'edit_file', { ...EDIT, edits: [] }],
    ['edit_file', { path: 'f', old_str: '', new_str: '', edits: [EDIT] }, 'edit_file', { ...EDIT, edits: [] }],
    ['edit_file', { path: 'f', ...EDIT, edits: [EDIT] }, 'edit_file', { ...EDIT, edits: [] }],
    ['edit_file', { path: 'f', edits: [EDIT, OTHER] }, 'edit_file', { ...EDIT, edits: [OTHER] }],
    ['edit_file', { path: 'f', ...EDIT, edits: [OTHER] }, 'edit_file', { ...EDIT, edits: [OTHER] }],
    ['Write', { file_path: 'f', content: '1' }, 'write_file', { path: 'f', content: '1' }],
    [
      'Grep',
      { pattern: 'x', '-C': 2, '-n': true, '-i': false, output_mode: 'content' },
      'ripgrep',
      { context: 2, caseSensitive: true, output: 'lines' },
    ],
    [
      'ripgrep',
      { query: 'x', '-A': 4, '-B': 1, include: '*.ts', head_limit: 5 },
      'ripgrep',
      { after: 4, before: 1, glob: '*.ts', limit: 5 },
    ],
    ['ripgrep', { pattern: 'x', path: 'src/*.ts' }, 'ripgrep', { path: '.', glob: 'src/*.ts' }],
    ['Glob', { pattern: '**/*.ts' }, 'list_files', { glob: '**/*.ts' }],
    ['TodoWrite', { todos: [{ content: 'x', status: 'completed', activeForm: 'Doing x' }] }, 'todo', PLAN],
    ['update_plan', { explanation: 'why', plan: [{ step: 'x', status: 'completed' }] }, 'todo', PLAN],
    ['shell', { command: ['bash', '-lc', 'ls | wc'], timeout_ms: 5000 }, 'bash', { command: 'ls | wc', timeout: 5 }],
    ['bash', { cmd: ['echo', '$a b'], run_in_background: true }, 'bash', { command: "echo '$a b'", background: true }],
  ])('%s %j', (name, given, tool, input) => {
    expect(plan(name, given)).toMatchObject({ tool: { name: tool }, input });
  });

  test('a command that only reads needs no approval in another folder either', async () => {
    const script = [bash('cat f', { workdir: 'a' }), 'ok'];
    const { agent, server } = await start(script, { files: { 'a/f': 'text' }, options: { mode: 'ask' } });
    await agent.prompt('go');
    expect(server.toolResults).toEqual(['text']);
  });

  test('workdir holds for that command alone', async () => {
    const script = [bash('ls # here', { workdir: 'a b' }), bash('ls'), bash('ls', { workdir: 'absent' }), 'ok'];
    const { agent, server } = await start(script, { files: { 'a b/f': '' } });
    await agent.prompt('go');
    expect(server.toolResults).toEqual(['f', 'a b', expect.stringMatching(/absent: No such file.*\n\[Exit code 1/)]);
  });
});

test.each([
  ['read_file', { path: 'a', file_path: 'b' }, 'path and file_path mean the same here, and they differ.'],
  ['read_file', { path: 'a', limit: 3, end_line: 9 }, 'the end is given twice.'],
  ['read_file', { path: 'a', limit: 0 }, 'limit must be at least 1.'],
  ['read_file', { path: 'a', limit: 'ten' }, 'limit must be a number, not "ten".'],
  ['edit_file', { path: 'f', old_str: 'a' }, 'new_str is missing.'],
  ['edit_file', { path: 'f', ...OTHER, edits: [{ old_str: 'a' }] }, 'edits[0].new_str is missing.'],
  ['edit_file', { path: 'f', ...OTHER, edits: [{ ...EDIT, path: 'g' }] }, 'edits[0] has no path.'],
  [
    'todo',
    { items: [{ text: 'x', status: 'later' }] },
    'items[0].status must be one of pending, in_progress, done, not "later".',
  ],
  [
    'ripgrep',
    { pattern: 'x', '-v': true },
    'ripgrep has no -v. ripgrep takes: pattern, path, glob, caseSensitive, context, output.',
  ],
])('%s %j is refused in plain words', (name, given, words) => {
  expect(plan(name, given).output.text).toContain(`Not run: ${words}`);
});

test('rg works in the shell of a machine that lacks it', async () => {
  const script = [bash('PATH=/absent'), bash('rg -n needle f'), 'ok'];
  const { agent, server } = await start(script, { files: { f: 'needle' } });
  await agent.prompt('go');
  expect(server.toolResults[1]).toBe('1:needle');
});

test('a timeout in milliseconds is answered with the limit that applies', async () => {
  const { agent, server } = await start([bash('echo hi', { timeout: 120_000 }), 'ok']);
  await agent.prompt('go');
  expect(server.toolResults).toEqual(['hi\n[timeout is in seconds, so its limit of 3600 applied.]']);
});

test.each(['anthropic', 'openai'])(
  'the first request to %s is under 8 KB, and advertises no synonym',
  async (provider) => {
    const { agent, server } = await start([call('list_files'), 'ok'], { provider });
    await agent.prompt('go');
    expect(server.requests[0].bytes).toBeLessThan(8000);
    expect(JSON.stringify(server.requests[0].body.tools)).not.toMatch(/file_path|old_string|verbose|multiline/);
  },
);
