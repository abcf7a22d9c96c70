// Settings that keep git away from the files that the sandbox hides.
import { writeFileSync } from 'node:fs';
import type { Env } from '../../base/env.ts';
import { findRepository } from '../../base/git.ts';
import { isUnder } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const RUNS_GIT = /\bgit\b/;
const TAKES_UNTRACKED_FILES = /\bgit\b.*\b(add|stash|clean)\b/s;

/** A file of patterns that git reads from the user's home folder, and that a setting can move. */
interface PatternFile {
  setting: string;
  usualName: string;
  linesFor(pattern: string): string[];
}

/** Otherwise git would commit the stand-ins, and a later checkout would overwrite the true files. */
const EXCLUDES: PatternFile = { setting: 'excludesFile', usualName: 'ignore', linesFor: (pattern) => [pattern] };

/** Otherwise an archive would hold a hidden file's committed content, and a diff would show it as deleted lines. */
const ATTRIBUTES: PatternFile = {
  setting: 'attributesFile',
  usualName: 'attributes',
  linesFor: (pattern) => [pattern, `${pattern}/**`].map((each) => `${each} -diff export-ignore`),
};

function usersOwnLines(workspace: Workspace, { setting, usualName }: PatternFile): string {
  const config = smallText(`${workspace.home}/.gitconfig`);
  const named = new RegExp(String.raw`^\s*${setting}\s*=\s*"?([^"\n]+)`, 'im').exec(config)?.[1]?.trim();
  return smallText(workspace.absolute(named ?? `~/.config/git/${usualName}`));
}

/** In a file of attributes, even an escaped space ends the pattern. */
const asPattern = (path: string) => path.replace(/[*?[\\]/g, '\\$&').replaceAll(' ', '[[:space:]]');

interface Exclusion {
  command: string;
  hiddenFiles: string[];
  workspace: Workspace;
  env: Env;
  scratch: string;
}

/** Variables that make git pass over the hidden files. `git status` still lists them, as it does for the user. */
export function excludingVariables({
  command,
  hiddenFiles,
  workspace,
  env,
  scratch,
}: Exclusion): Record<string, string> {
  if (!RUNS_GIT.test(command)) return {};
  const tops = workspace.folders.map((folder) => findRepository(folder)?.top ?? folder);
  const patterns = tops.flatMap((top) =>
    hiddenFiles.filter((path) => isUnder(path, top)).map((path) => asPattern(path.slice(top.length))),
  );
  if (!patterns.length) return {};

  const variables: Record<string, string> = {};
  let count = Number(env.GIT_CONFIG_COUNT ?? 0);
  for (const file of TAKES_UNTRACKED_FILES.test(command) ? [ATTRIBUTES, EXCLUDES] : [ATTRIBUTES]) {
    const path = `${scratch}/git-${file.usualName}`;
    writeFileSync(path, [usersOwnLines(workspace, file), ...patterns.flatMap(file.linesFor)].join('\n'));
    variables[`GIT_CONFIG_KEY_${count}`] = `core.${file.setting}`;
    variables[`GIT_CONFIG_VALUE_${count}`] = path;
    count++;
  }
  return { ...variables, GIT_CONFIG_COUNT: `${count}` };
}
