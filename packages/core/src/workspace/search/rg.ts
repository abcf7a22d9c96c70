import { spawn } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { findRepository } from '../../base/git.ts';
import { clip } from '../../base/wording.ts';
import type { Workspace } from '../workspace.ts';

export interface Scope {
  path: string;
  glob?: string;
  signal: AbortSignal;
}

const ALWAYS = ['--no-config', '--no-messages', '--hidden', '--glob=!.git', '--null'];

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

/** rg's own `--glob` overrides ignore files. So names are filtered there, as a file type, and whole paths here. */
async function globFilter(glob: string | undefined, base: string): Promise<[string[], (path: string) => boolean]> {
  if (!glob) return [[], () => true];
  if (glob.startsWith('!')) return [[`--glob=${glob}`], () => true];
  const name = glob.slice(glob.lastIndexOf('/') + 1);
  const slashInBraces = /\{[^}]*\//.test(glob);
  const isType = name && !slashInBraces && !/:|\*\*/.test(name);
  const flags = isType ? [`--type-add=wanted:${name}`, '--type=wanted'] : [];
  if (isType && name === glob) return [flags, () => true];
  const matches = (await import('picomatch')).default(glob.replace(/\/$/, '/**'), { dot: true });
  return [flags, (path) => matches(path) || matches(path.slice(base.length + 1))];
}

/**
 * Runs ripgrep over the files in scope that git does not ignore. `take` gets each record, split into the file's path
 * and the rest, and returns false to stop early.
 */
export async function rg(
  workspace: Workspace,
  { path, glob, signal }: Scope,
  args: string[],
  take: (file: string, rest: string) => boolean,
): Promise<void> {
  const real = workspace.resolve(path);
  const stats = statSync(real, { throwIfNoEntry: false });
  if (!stats) throw new Error(`${path} does not exist. Relative paths start at the workspace root.`);
  if (!stats.isFile() && !stats.isDirectory()) throw new Error(`${path} is neither a file nor a folder.`);
  const base = workspace.display(real);
  const [{ rgPath }, [flags, wanted]] = await Promise.all([import('@vscode/ripgrep'), globFilter(glob, base)]);
  const child = spawn(
    rgPath,
    [...ALWAYS, ...ignoreFlags(workspace), ...flags, ...args, '--', base === '-' ? './-' : base],
    {
      cwd: workspace.root,
      env: { HOME: process.env.HOME, XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME }, // for git's global ignore file
      stdio: ['ignore', 'pipe', 'pipe'],
      signal,
    },
  );
  const failure = new Promise<string>((resolve) => {
    let errors = '';
    child.stderr.on('data', (data) => (errors = clip(errors + data, 2000)));
    child.on('error', (error) => resolve(error.message)).on('close', (code) => resolve(code === 2 ? errors : ''));
  });

  const separator = args.includes('--files') ? '\0' : '\n';
  let partial = '';
  for await (const chunk of child.stdout.setEncoding('utf8')) {
    const records = (partial + chunk).split(separator);
    partial = records.pop() ?? '';
    for (const record of records) {
      const cut = record.indexOf('\0');
      const file = (cut < 0 ? record : record.slice(0, cut)).replace(/^\.\//, '');
      if (wanted(file) && !take(file, cut < 0 ? '' : record.slice(cut + 1))) return void child.kill();
    }
  }
  const message = await failure;
  signal.throwIfAborted();
  if (message) throw new Error(message.trim());
}
