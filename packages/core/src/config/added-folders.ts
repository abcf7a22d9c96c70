// The folders in which the agent works beside its workspace.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { findInAnyCase } from '../base/any-case.ts';
import { isUnder, outermost, realPath } from '../base/paths.ts';
import { UsageError } from '../protocol/failure.ts';
import type { Layer } from './layers.ts';
import { FLAG, type Ledger } from './ledger.ts';

interface Places {
  root: string;
  home: string;
  /** The user's TMPDIR. */
  temporary: string | undefined;
  /** What the paths on the command line are relative to. Those in a file are relative to the root. */
  launchDir: string;
}

function whyUnusable(
  path: string,
  { root, home, temporary = '/tmp' }: Places,
  isFromFile: boolean,
): string | undefined {
  if (!existsSync(path) || !statSync(path).isDirectory()) return 'there is no such folder';
  const real = realpathSync(path);
  if (isUnder(home, real)) return 'undo cannot cover a whole home folder, so name a folder inside it';
  if (['/tmp', temporary].some((folder) => isUnder(realPath(folder), real))) {
    return 'commands have a temporary folder of their own, so name a folder inside this one';
  }
  // The agent can change a link in the workspace, and would so choose the folder for the next session.
  const leavesByLink = isUnder(path, root) && !isUnder(real, root);
  return isFromFile && leavesByLink ? `it is reached by a link in the workspace, so name ${real} instead` : undefined;
}

/** Their true paths. A folder that cannot be used is an error on the command line, and a warning in a file. */
export function addedFolders(layers: Layer[], places: Places, ledger: Ledger): string[] {
  const folders: string[] = [];
  for (const layer of layers) {
    const isFromFile = layer.source !== FLAG;
    for (const written of layer.config.add_dirs ?? []) {
      const expanded = written.replace(/^~(?=\/|$)/, () => places.home);
      const path = resolve(isFromFile ? places.root : places.launchDir, expanded);
      const problem = whyUnusable(path, places, isFromFile);
      if (problem && !isFromFile) throw new UsageError(`Cannot add the folder ${path}: ${problem}.`);
      if (problem) {
        ledger.warnings.push(`${layer.source}: skipped the added folder ${path}: ${problem}.`);
        continue;
      }
      folders.push(realpathSync(path));
      ledger.take(`add_dirs.${folders.length}`, { layer, value: path }, undefined);
    }
  }
  const added = outermost(folders).filter((folder) => !isUnder(folder, places.root));
  for (const folder of added.filter((each) => !isUnder(places.root, each))) {
    const settings = findInAnyCase(folder, '.claude/settings.json');
    if (settings)
      ledger.warnings.push(`Tarn does not read ${settings}, which is in an added folder. Its rules do not hold.`);
  }
  return added;
}
