// What in a workspace the sandbox must hide or protect.

import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { findRepository, type Repository } from '../../base/git.ts';
import { isUnder } from '../../base/paths.ts';
import { isSecretFile } from '../../workspace/secrets.ts';
import { REGENERATED, walk } from '../../workspace/walk.ts';
import type { Workspace } from '../../workspace/workspace.ts';

export const STAND_IN =
  '# Tarn\'s sandbox hides this file. A command that must read it can ask with needs: "secrets".\n';
const ENTRY_LIMIT = 300_000;

export interface Survey {
  /** Likely secrets, and files that a rule forbids reading. */
  secrets: string[];
  /** What a rule forbids reading, and writing. */
  unreadable: string[];
  unwritable: string[];
  repositories: Repository[];
}

/** Gives the test for the paths that the user's rules forbid reading or writing. */
export type DeniedPaths = (kind: 'read' | 'write') => (path: string) => boolean;

export function surveyWorkspace({ root: workspace, home, isHomeOrRoot }: Workspace, denied: DeniedPaths): Survey {
  const own = findRepository(workspace);
  // The rest of the repository can be read too.
  const root = own && !isUnder(home, own.top) ? own.top : workspace;
  const found: Survey = { secrets: [], unreadable: [], unwritable: [], repositories: own ? [own] : [] };
  const ruled = [
    { list: found.unreadable, denies: denied('read') },
    { list: found.unwritable, denies: denied('write') },
  ];
  const ignored = new Map<string, number>();
  // Ignored folders can hold secrets, as `certs` does, but also millions of files: only small ones are entered.
  const enter = (path: string, isIgnored: boolean) => {
    if (isHomeOrRoot || found.unreadable.includes(`${root}/${path}`)) return false;
    const depth = (ignored.get(dirname(path)) ?? 0) + 1;
    if (isIgnored && (depth > 3 || (depth > 1 && ignored.size > 500))) return false;
    if (isIgnored) ignored.set(path, depth);
    return (
      !isIgnored ||
      (!REGENERATED.test(path) && (statSync(`${root}/${path}`, { throwIfNoEntry: false })?.size ?? 0) < 2 ** 16)
    );
  };
  let seen = 0;
  for (const { path, entries } of walk(root, enter)) {
    for (const entry of entries) {
      const file = `${root}/${path}${entry.name}`;
      const nested = path && entry.name === '.git' && findRepository(dirname(file));
      if (nested) found.repositories.push(nested);
      for (const { list, denies } of ruled) if (denies(file) && !denies(dirname(file))) list.push(file);
      if (!entry.isDirectory() && isSecretFile(file, entry.name)) found.secrets.push(file);
    }
    seen += entries.length;
    if (seen > ENTRY_LIMIT) break;
  }
  return { ...found, secrets: [...new Set([...found.secrets, ...found.unreadable])] };
}
