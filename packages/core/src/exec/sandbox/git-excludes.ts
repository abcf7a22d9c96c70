import { writeFileSync } from 'node:fs';
import type { Env } from '../../base/env.ts';
import { findRepository } from '../../base/git.ts';
import { isUnder } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const TAKES_UNTRACKED_FILES = /\bgit\b.*\b(add|stash|clean)\b/s;

function usersExcludes(workspace: Workspace): string {
  const config = smallText(`${workspace.home}/.gitconfig`);
  const named = /^\s*excludesfile\s*=\s*"?([^"\n]+)/im.exec(config)?.[1]?.trim();
  return smallText(workspace.absolute(named ?? '~/.config/git/ignore'));
}

interface Exclusion {
  command: string;
  hiddenFiles: string[];
  workspace: Workspace;
  env: Env;
  scratch: string;
}

/**
 * Variables that make git pass over the hidden files. Otherwise it would commit their stand-ins, and a later checkout
 * would overwrite the true files. Other commands go without, so that `git status` shows what the user sees.
 */
export function excludingVariables({
  command,
  hiddenFiles,
  workspace,
  env,
  scratch,
}: Exclusion): Record<string, string> {
  if (!TAKES_UNTRACKED_FILES.test(command)) return {};
  const top = findRepository(workspace.root)?.top ?? workspace.root;
  const patterns = hiddenFiles
    .filter((path) => isUnder(path, top))
    .map((path) => path.slice(top.length).replace(/[*?[\\ ]/g, '\\$&'));
  if (!patterns.length) return {};

  const file = `${scratch}/excludes`;
  writeFileSync(file, [usersExcludes(workspace), ...patterns].join('\n'));
  const count = Number(env.GIT_CONFIG_COUNT ?? 0);
  return {
    GIT_CONFIG_COUNT: `${count + 1}`,
    [`GIT_CONFIG_KEY_${count}`]: 'core.excludesFile',
    [`GIT_CONFIG_VALUE_${count}`]: file,
  };
}
