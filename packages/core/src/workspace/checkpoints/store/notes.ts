// The small files of the store that are rewritten, and not appended to.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { readText } from '../../../base/read-text.ts';

const NOTES = {
  /** The last snapshot that any session took, from which the next one need read only what has changed. */
  latest: z.string(),
  /** What it takes to undo and redo the project's newest turn. */
  held: z.object({ root: z.string(), turn: z.string(), paths: z.array(z.string()) }),
};

type Note<Name extends keyof typeof NOTES> = z.infer<(typeof NOTES)[Name]>;

/** Undefined if it is missing or damaged. */
export function readNote<Name extends keyof typeof NOTES>(folder: string, name: Name): Note<Name> | undefined {
  try {
    return NOTES[name].parse(JSON.parse(readText(join(folder, 'notes', name))), { jitless: true }) as Note<Name>;
  } catch {
    return undefined;
  }
}

export function writeNote<Name extends keyof typeof NOTES>(folder: string, name: Name, note: Note<Name>): void {
  mkdirSync(join(folder, 'notes'), { recursive: true, mode: 0o700 });
  const draft = join(folder, 'notes', `${name}.${Math.random().toString(36).slice(2)}`);
  writeFileSync(draft, JSON.stringify(note), { mode: 0o600 });
  renameSync(draft, join(folder, 'notes', name));
}

/** The folder for what concerns all projects, given the folder of one. */
export const sharedFolder = (folder: string): string => join(dirname(folder), 'shared', 'notes');
