import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findProgram } from '../../base/find-program.ts';
import { findRepository } from '../../base/git.ts';
import { realPath } from '../../base/paths.ts';
import type { Workspace } from '../workspace.ts';
import { readRecords } from './records.ts';
import { rg } from './rg.ts';
import type { Area } from './scope.ts';

/** A repository's settings could otherwise make git run a program. */
const GIT_OPTIONS = ['-c', 'core.fsmonitor=false', '-c', 'safe.directory=*'];
const FILE_LIMIT = 1_000_000;

/** The files that git tracks although an ignore file covers them. ripgrep knows nothing of the index. */
async function trackedButIgnored(workspace: Workspace, area: Area, signal: AbortSignal): Promise<string[]> {
  const cwd = resolve(workspace.root, area.root);
  if (area.withIgnored || !statSync(cwd).isDirectory()) return [];
  const repository = findRepository(cwd);
  const program = repository && findProgram('git', process.env, workspace.root);
  if (!program) return [];
  const args = [
    ...GIT_OPTIONS,
    'ls-files',
    '-z',
    '--cached',
    '--ignored',
    '--exclude-standard',
    '--recurse-submodules',
  ];
  const files: string[] = [];
  await readRecords({ program, args, cwd, signal }, '\0', (name) => {
    files.push(join(area.root, name.toString()));
    return true;
  });
  // ripgrep would follow a link that it is given, to a place that the policy has not seen.
  const isPlainFile = (path: string) => existsSync(path) && statSync(path).isFile() && realPath(path) === path;
  return files.filter((file) => area.wants(file) && isPlainFile(resolve(workspace.root, file)));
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

export const includingIgnored = (areas: Area[]): Area[] => areas.map((area) => ({ ...area, withIgnored: true }));
