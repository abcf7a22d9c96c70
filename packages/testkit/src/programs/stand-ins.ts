// In place of each missing program, the PATH has a script that fails and notes that it was run.
// The folder's path is in a variable, since the runner and the tests need not share this module.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const missing = process.env.TESTKIT_MISSING?.split(' ').filter(Boolean) ?? [];

/** Undefined if nothing is missing. */
export const standInFolder = (): string | undefined => process.env.TESTKIT_STAND_INS;

export function makeStandIns(): void {
  if (!missing.length) return;
  const folder = mkdtempSync(join(tmpdir(), 'testkit-missing-'));
  const notes = join(folder, 'notes');
  mkdirSync(notes);
  // Tarn may run as another user.
  chmodSync(folder, 0o755);
  chmodSync(notes, 0o1777);
  for (const name of missing) {
    const script = `#!/bin/sh\necho '${name}: command not found' >&2\n: > '${notes}/${name}'\nexit 127\n`;
    writeFileSync(join(folder, name), script, { mode: 0o755 });
  }
  process.env.TESTKIT_STAND_INS = folder;
  process.env.PATH = `${folder}:${process.env.PATH}`;
}

export function removeStandIns(): void {
  const folder = standInFolder();
  if (folder) rmSync(folder, { recursive: true, force: true });
}

/** A sandbox hides the stand-ins, so for a command in one the shell's own complaint is the evidence. */
export function noteComplaints(toldToModel: unknown): void {
  const folder = standInFolder();
  if (!folder) return;
  const text = JSON.stringify(toldToModel);
  for (const name of missing) {
    if (new RegExp(`${name}: (command )?not found`).test(text)) writeFileSync(join(folder, 'notes', name), '');
  }
}

/** The missing programs that something has tried to run since the last call. */
export function takeNotes(): string[] {
  const folder = standInFolder();
  if (!folder || !existsSync(folder)) return [];
  const names = readdirSync(join(folder, 'notes'));
  for (const name of names) rmSync(join(folder, 'notes', name));
  return names;
}
