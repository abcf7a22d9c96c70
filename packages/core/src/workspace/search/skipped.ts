// What a search has passed over, so that an empty result is never taken for proof of absence.
import { type Dirent, existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isUnder, realPath } from '../../base/paths.ts';
import type { Workspace } from '../workspace.ts';
import { rg } from './rg.ts';
import type { Area } from './scope.ts';

/** Ignored folders can be vast, and this is only for a remark. */
const PROBE_MS = 1000;

interface Skipped {
  /** Files and folders. */
  ignored: string[];
  links: string[];
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** What stands beside the `visible` files under `root`, or in the folders above them. */
function skippedUnder(workspace: Workspace, root: string, visible: string[]): Skipped {
  const folders = new Set([root]);
  for (const file of visible.filter((each) => each !== root)) {
    for (let folder = dirname(file); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  }
  const files = new Set(visible);
  const skipped: Skipped = { ignored: [], links: [] };
  for (const folder of folders) {
    const prefix = folder === '.' ? '' : join(folder, '/');
    for (const entry of entriesOf(resolve(workspace.root, folder))) {
      const path = prefix + entry.name;
      if (entry.name === '.git' || files.has(path) || folders.has(path)) continue;
      if (entry.isSymbolicLink()) skipped.links.push(path);
      else if (entry.isFile() || entry.isDirectory()) skipped.ignored.push(path);
    }
  }
  return skipped;
}

/** Whether a link can lead to something wanted that the search has not met under its own name. */
function hidesSomething(workspace: Workspace, area: Area, link: string): boolean {
  const path = resolve(workspace.root, link);
  if (!existsSync(path)) return false;
  const target = realPath(path);
  const wasMet = isUnder(target, resolve(workspace.root, area.root)) && area.wants(workspace.display(target));
  return !wasMet && (statSync(target).isDirectory() || area.wants(link));
}

/** The files that a walk of the area meets, whatever the glob, and what it passes over. */
export async function survey(workspace: Workspace, area: Area, signal: AbortSignal) {
  const visible: string[] = [];
  const args = area.withIgnored ? ['--files', '--no-ignore'] : ['--files'];
  await rg(workspace, { targets: [area.root], args, signal }, (file) => {
    visible.push(file);
    return true;
  });
  const { ignored, links } = skippedUnder(workspace, area.root, visible);
  return { visible, ignored, links: links.filter((link) => hidesSomething(workspace, area, link)) };
}

/** Runs ripgrep briefly over ignored places, with `args` that make it count. Gives the counts by file. */
export async function probe(
  workspace: Workspace,
  area: Area,
  { targets, args, signal }: { targets: string[]; args: string[]; signal: AbortSignal },
): Promise<{ found: Map<string, number>; complete: boolean }> {
  const found = new Map<string, number>();
  const timeout = AbortSignal.timeout(PROBE_MS);
  const brief = AbortSignal.any([signal, timeout]);
  try {
    await rg(workspace, { targets, args: [...area.flags, '--no-ignore', ...args], signal: brief }, (file, rest) => {
      if (area.wants(file)) found.set(file, Number(rest.toString()));
      return true;
    });
  } catch (error) {
    if (signal.aborted || !timeout.aborted) throw error;
  }
  return { found, complete: !timeout.aborted };
}
