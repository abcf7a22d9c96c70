import { existsSync } from 'node:fs';
import { findRepository } from '../../base/git.ts';
import type { Workspace } from '../workspace.ts';
import { type Launch, readRecords } from './records.ts';

/** Only git decides what is ignored, since a file such as `.ignore` could hide what git tracks. */
const ALWAYS = ['--no-config', '--no-messages', '--no-ignore-dot', '--hidden', '--null'];
const FAILED = 2;
/** Well below what any system allows a command's arguments. */
const TARGET_CHARS = 100_000;

/** Outside a repository, and in one that holds a home folder's dotfiles, only the workspace's own ignore files count. */
function ignoreFlags({ root, home }: Workspace): string[] {
  const top = findRepository(root)?.top;
  if (top && (top !== home || root === home)) return [];
  return [
    '--no-require-git',
    '--no-ignore-parent',
    ...(existsSync(`${root}/.gitignore`) ? ['--ignore-file=.gitignore'] : []),
  ];
}

function inBatches(targets: string[]): string[][] {
  const batches: string[][] = [];
  let chars = TARGET_CHARS;
  for (const target of targets) {
    if (chars >= TARGET_CHARS) {
      batches.push([]);
      chars = 0;
    }
    // A lone dash would stand for the standard input.
    batches.at(-1)?.push(target === '-' ? './-' : target);
    chars += target.length + 1;
  }
  return batches;
}

/**
 * Runs ripgrep over `targets`, which are paths as the workspace displays them. `take` gets each line of output, split
 * into the file's path and the rest, and returns false to stop early.
 */
export async function rg(
  workspace: Workspace,
  { targets, args, input, signal }: { targets: string[] } & Pick<Launch, 'args' | 'input' | 'signal'>,
  take: (file: string, rest: Buffer) => boolean,
): Promise<void> {
  const { rgPath } = await import('@vscode/ripgrep');
  const listsFiles = args.includes('--files');
  // `--no-ignore` does not undo an `--ignore-file`.
  const ignoring = args.includes('--no-ignore') ? [] : ignoreFlags(workspace);
  const flags = [...ALWAYS, ...ignoring, ...args, '--glob=!.git'];
  let startOfName = '';
  const takeRecord = (record: Buffer) => {
    const end = listsFiles ? record.length : record.indexOf(0);
    if (end < 0) {
      // This line break was part of a file's name.
      startOfName += `${record}\n`;
      return true;
    }
    const file = startOfName + record.toString('utf8', 0, end);
    startOfName = '';
    return take(file.startsWith('./') ? file.slice(2) : file, record.subarray(end + 1));
  };

  for (const batch of inBatches(targets)) {
    const launch = { program: rgPath, args: [...flags, '--', ...batch], cwd: workspace.root, input, signal };
    const ending = await readRecords(launch, listsFiles ? '\0' : '\n', takeRecord);
    if (!ending) return;
    if (ending.status === FAILED && ending.errors) throw new Error(ending.errors.trim());
  }
}
