import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { AgentOptions, ScriptedReply } from '@tarn/core';
import { runHeadless } from './headless.ts';
import { say } from './streams.ts';

const FILES = {
  'csv.mjs': `export function splitRow(row) {
  const parts = row.split(',');
  const fields = [];
  for (let i = 0; i < parts.length - 1; i++) {
    fields.push(parts[i].trim());
  }
  return fields;
}
`,
  'csv.test.mjs': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { splitRow } from './csv.mjs';

test('keeps every field', () => {
  assert.deepEqual(splitRow('a, b, c'), ['a', 'b', 'c']);
});
`,
};

const step = (text: string, name: string, input: Record<string, unknown>) => ({ text, calls: [{ name, input }] });

const SCRIPT: ScriptedReply[] = [
  step('First I will see how the test fails.', 'bash', { command: 'node --test' }),
  step('The last field is missing. Where is a row split?', 'ripgrep', { pattern: 'splitRow' }),
  step('', 'read_file', { path: 'csv.mjs' }),
  step('The loop stops one field early.', 'edit_file', {
    path: 'csv.mjs',
    old_str: 'parts.length - 1',
    new_str: 'parts.length',
  }),
  step('Now the test again.', 'bash', { command: 'node --test' }),
  {
    text: '`splitRow` dropped the last field, because its loop stopped one short. I fixed the bound in csv.mjs, and the test passes.',
  },
];

/** A project with a bug and a script that fixes it. It reads none of the user's configuration, and goes at exit. */
export function demoProject(): { options: AgentOptions; prompt: string; label: string } {
  const root = mkdtempSync(join(tmpdir(), 'tarn-demo-'));
  process.on('exit', () => rmSync(root, { recursive: true, force: true }));
  const cwd = join(root, 'project');
  mkdirSync(cwd);
  for (const [name, content] of Object.entries(FILES)) writeFileSync(join(cwd, name), content);
  const env = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: join(root, 'home') };
  mkdirSync(env.HOME);
  return {
    options: { cwd, env, script: SCRIPT, allow: ['run(node --test)'] },
    prompt: 'fix the failing test',
    label:
      'This is a demo: the model is a fixed script, not an AI. The tools are real, and work in a temporary project.',
  };
}

export function demo(): Promise<number> {
  const { options, prompt, label } = demoProject();
  say(`${label}\n\n> ${prompt}\n`);
  return runHeadless(prompt, options, { output: 'text' });
}
