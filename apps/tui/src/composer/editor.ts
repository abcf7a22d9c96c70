import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { printable } from '@tarn/core';

/** Editors that take a line as FILE:LINE, with the flags that they need for it. The others take +LINE. */
const LINE_AFTER_COLON: [editors: RegExp, flags: string[]][] = [
  [/^(code|code-insiders|codium|cursor|windsurf)$/, ['--goto']],
  [/^(subl|zed|hx|helix)$/, []],
];

function placeArguments(editor: string, file: string, line: number): string[] {
  const program = basename(editor.split(' ')[0] ?? '');
  const [, flags] = LINE_AFTER_COLON.find(([editors]) => editors.test(program)) ?? [];
  return flags ? [...flags, `${file}:${line}`] : [`+${line}`, file];
}

/** Waits for the user's editor, and throws if it fails. `file` is absolute, so that it is never taken for a flag. */
export function openInEditor(file: string, line?: number): void {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  const args = line ? placeArguments(editor, file, line) : [file];
  // As in git, the variable is a command line, such as "code --wait".
  const { status } = spawnSync('sh', ['-c', `${editor} "$@"`, 'sh', ...args], { stdio: 'inherit' });
  if (status !== 0) throw new Error(`${editor} did not finish well.`);
}

/** Has the user's editor change `text`. */
export function editElsewhere(text: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'tarn-draft-'));
  const file = join(folder, 'message.md');
  try {
    writeFileSync(file, text);
    openInEditor(file);
    return printable(new TextDecoder().decode(readFileSync(file))).trimEnd();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
