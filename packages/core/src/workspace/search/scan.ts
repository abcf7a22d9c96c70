import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findProgram } from '../../base/find-program.ts';
import { findRepository } from '../../base/git.ts';
import { isUnder, realPath } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import type { Workspace } from '../workspace.ts';
import { readRecords } from './records.ts';
import { rg } from './rg.ts';
import type { Area } from './scope.ts';

/** A repository's settings could otherwise make git run a program. */
const GIT_OPTIONS = ['-c', 'core.fsmonitor=false', '-c', 'safe.directory=*'];
const FILE_LIMIT = 1_000_000;
const LIST_IGNORED = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];

/** The checked-out submodules in or under a folder. */
function submodulesUnder(folder: string, top: string): string[] {
  const paths = [...smallText(join(top, '.gitmodules')).matchAll(/^\s*path\s*=\s*(.*\S)/gm)];
  const folders = paths.map(([, path = '']) => resolve(top, path));
  return folders.filter((each) => each !== folder && isUnder(each, folder) && existsSync(join(each, '.git')));
}

/** The absolute paths in a folder that git tracks although an ignore file covers them. */
async function ignoredInIndex(program: string, folder: string, signal: AbortSignal): Promise<string[]> {
  const repository = findRepository(folder);
  if (!repository || realPath(folder) !== folder) return [];
  const files: string[] = [];
  await readRecords({ program, args: [...GIT_OPTIONS, ...LIST_IGNORED], cwd: folder, signal }, '\0', (name) => {
    files.push(join(folder, name.toString()));
    return true;
  });
  const inner = await Promise.all(
    submodulesUnder(folder, repository.top).map((each) => ignoredInIndex(program, each, signal)),
  );
  return files.concat(...inner);
}

/** ripgrep knows nothing of git's index, and would skip these. */
async function trackedButIgnored(workspace: Workspace, area: Area, signal: AbortSignal): Promise<string[]> {
  const folder = resolve(workspace.root, area.root);
  const program = findProgram('git', process.env, workspace.root);
  if (!program || area.withIgnored || !statSync(folder).isDirectory()) return [];
  // ripgrep would follow a link that it is given, to a place that the policy has not seen.
  const isPlainFile = (path: string) => existsSync(path) && statSync(path).isFile() && realPath(path) === path;
  const paths = await ignoredInIndex(program, folder, signal);
  const inside = paths.filter((path) => isUnder(path, folder) && isPlainFile(path));
  return inside.map((path) => workspace.display(path)).filter(area.wants);
}

/** Runs ripgrep over the areas, with arguments that make it print one record for each file. Gives those by file. */
export async function scan(
  workspace: Workspace,
  areas: Area[],
  args: string[],
  signal: AbortSignal,
): Promise<Map<string, string>> {
  const records = new Map<string, string>();
  for (const area of areas) {
    const take = (file: string, rest: Buffer) => {
      if (area.wants(file)) records.set(file, rest.length ? rest.toString() : '');
      return records.size < FILE_LIMIT;
    };
    const walkArgs = [...area.flags, ...(area.withIgnored ? ['--no-ignore'] : []), ...args];
    const [tracked] = await Promise.all([
      trackedButIgnored(workspace, area, signal),
      rg(workspace, { targets: [area.root], args: walkArgs, signal }, take),
    ]);
    await rg(workspace, { targets: tracked, args, signal }, take);
  }
  return records;
}

export async function filesIn(workspace: Workspace, areas: Area[], signal: AbortSignal): Promise<string[]> {
  const records = await scan(workspace, areas, ['--files'], signal);
  return [...records.keys()];
}

export const isCapped = (files: string[]): boolean => files.length >= FILE_LIMIT;
