// The two small files of a project's store that are rewritten, and not appended to.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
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
    return NOTES[name].parse(JSON.parse(readText(join(folder, name))), { jitless: true }) as Note<Name>;
  } catch {
    return undefined;
  }
}

export function writeNote<Name extends keyof typeof NOTES>(folder: string, name: Name, note: Note<Name>): void {
  const draft = join(folder, `${name}.${Math.random().toString(36).slice(2)}`);
  writeFileSync(draft, JSON.stringify(note), { mode: 0o600 });
  renameSync(draft, join(folder, name));
}
