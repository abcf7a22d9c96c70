import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { printable } from '@tarn/core';

/** Has the user's editor change `text`. Throws if the editor fails. */
export function editElsewhere(text: string): string {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  const folder = mkdtempSync(join(tmpdir(), 'tarn-draft-'));
  const file = join(folder, 'message.md');
  try {
    writeFileSync(file, text);
    // As in git, the variable is a command line, such as "code --wait".
    const { status } = spawnSync('sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit' });
    if (status !== 0) throw new Error(`${editor} did not finish well, so the draft is as it was.`);
    return printable(new TextDecoder().decode(readFileSync(file))).trimEnd();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
